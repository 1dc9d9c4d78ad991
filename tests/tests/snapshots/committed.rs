//! Snapshots that earlier builds wrote, each with the outputs that must follow. They stand for users' files, so they
//! are never written again: if one fails, the library must change.

use crate::cases::{self, Case};
use crate::restarts::STORES;
use crate::stream::{Event, events};
use matchregex::__private::Store;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

/// How many events follow a snapshot.
const FOLLOWING: usize = 60;

fn path(case: &Case, extension: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/snapshots/v1").join(case.name).with_extension(extension)
}

fn stream() -> Vec<Event> {
    events(1, 400)
}

#[test]
fn every_committed_snapshot_loads_and_gives_its_outputs() {
    let events = stream();
    for case in cases::all() {
        let (bytes, expected) =
            (fs::read(path(case, "snapshot")).unwrap(), fs::read_to_string(path(case, "txt")).unwrap());
        for store in STORES {
            let mut subject = (case.new)(store);
            let offset = subject.load(&bytes).unwrap_or_else(|error| panic!("{}: {error}", case.name));
            let following = &events[offset..][..FOLLOWING];
            assert_eq!(subject.run_to_end(following), Vec::from_iter(expected.lines()), "{} in {store:?}", case.name);
            assert_ne!((case.new)(store).run_to_end(following), Vec::from_iter(expected.lines()), "{}", case.name);
        }
    }
    let files = fs::read_dir(path(cases::all().next().unwrap(), "").parent().unwrap()).unwrap();
    assert_eq!(files.count(), 2 * cases::all().count(), "a snapshot has lost its case");
}

/// Saves where the state decides the most outputs. The outputs are those of an operator that was never loaded.
#[test]
#[ignore = "writes the files of new cases"]
fn add_the_snapshots_of_new_cases() {
    let events = stream();
    for case in cases::all().filter(|case| !path(case, "snapshot").exists()) {
        let at = |offset: usize| {
            let (mut subject, following) = ((case.new)(Store::Auto), &events[offset..][..FOLLOWING]);
            subject.run(&events[..offset]);
            let (bytes, outputs) = (subject.save(offset), subject.run_to_end(following));
            let without = (case.new)(Store::Auto).run_to_end(following);
            let count = |of: &[String], not_in: &[String]| of.iter().filter(|it| !not_in.contains(it)).count();
            (count(&outputs, &without) + count(&without, &outputs), bytes, outputs.join("\n") + "\n")
        };
        let (_, bytes, outputs) = (100..300).map(at).max_by_key(|found| found.0).unwrap();
        File::create_new(path(case, "snapshot")).unwrap().write_all(&bytes).unwrap();
        File::create_new(path(case, "txt")).unwrap().write_all(outputs.as_bytes()).unwrap();
    }
}
