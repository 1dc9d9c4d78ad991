//! Files that are cut, damaged, foreign or newer.

use crate::cases;
use crate::restarts::STORES;
use crate::stream::{Event, Subject, events};
use fastrand::Rng;
use matchregex::__private::Store;
use matchregex::SnapshotError;
use std::panic::{AssertUnwindSafe, catch_unwind};

const HEADER: usize = 20;

fn body(snapshot: &[u8]) -> &[u8] {
    &snapshot[HEADER..snapshot.len() - 4]
}

/// A file as the manual specifies it.
fn sealed(version: u32, body: &[u8]) -> Vec<u8> {
    let file = [b"\x89MRXSNP\n", &version.to_le_bytes()[..], &(body.len() as u64).to_le_bytes(), body].concat();
    [&file[..], &crc32fast::hash(&file).to_le_bytes()].concat()
}

fn busy(name: &str) -> Box<dyn Subject> {
    let mut subject = (cases::all().find(|case| case.name == name).unwrap().new)(Store::Auto);
    subject.run(&events(7, 100));
    subject
}

#[test]
fn each_kind_of_bad_file_has_its_error() {
    let (good, mut subject) = (busy("next").save(0), busy("next"));
    assert_eq!(sealed(1, body(&good)), good);
    let mut message = |bytes: &[u8]| subject.load(bytes).unwrap_err().to_string();
    assert_eq!(message(b""), "the snapshot is damaged: it is empty");
    assert_eq!(message(b"{\"runs\": []}"), "this is not a matchregex snapshot");
    assert_eq!(
        message(&sealed(2, b"?")),
        "the snapshot has version 2 of the format, and this release of matchregex reads up to 1"
    );
    for len in 1..good.len() {
        assert_eq!(message(&good[..len]), "the snapshot is damaged: it is cut short");
    }
    for place in HEADER..good.len() {
        let mut bad = good.clone();
        bad[place] ^= 1 << (place % 8);
        assert_eq!(message(&bad), "the snapshot is damaged: its checksum is wrong");
    }
    assert_eq!(
        message(&busy("join").save(0)),
        "the snapshot is of another declaration: it holds `join` in the place of `matcher`"
    );
    assert_eq!(subject.save(0), good);
}

#[test]
fn a_false_length_allocates_nothing_for_it() {
    let (good, mut subject) = (busy("collected").save(0), busy("collected"));
    let mut load = |bytes: &[u8]| allocation_counter::measure(|| _ = subject.load(bytes)).bytes_max;
    let honest = load(&good);
    let mut endless = good.clone();
    endless[12..HEADER].fill(0xff);
    assert!(load(&endless) <= honest);
    // The heads of an array, a map, a string, bytes, and a count.
    for (place, head) in
        (0..body(&good).len()).flat_map(|place| [0xdd, 0xdf, 0xdb, 0xc6, 0xce].map(|head| (place, head)))
    {
        let mut body = body(&good).to_vec();
        body.splice(place..=place, [head, 0x0f, 0xff, 0xff, 0xff]);
        assert!(load(&sealed(1, &body)) <= 2 * honest, "{head:x} at {place}");
    }
}

/// Most changes keep the body well formed, so that they get past the decoder.
fn mutate(body: &mut Vec<u8>, rng: &mut Rng) {
    let extremes: [&[u8]; 7] = [
        b"\xcf\xff\xff\xff\xff\xff\xff\xff\xff",
        b"\xcf\x7f\xff\xff\xff\xff\xff\xff\xff",
        b"\xcf\x40\0\0\0\0\0\0\0",
        b"\xd3\x80\0\0\0\0\0\0\0",
        b"\xce\xff\xff\xff\xff",
        b"\xc7\0\0",
        b"\xc0",
    ];
    // The description comes first, and a change there is seldom interesting.
    let place = rng.usize(..body.len()).max(rng.usize(..body.len()));
    let end = body.len().min(place + rng.usize(1..12));
    match rng.u32(..12) {
        0..=2 => body[place] = body[place].wrapping_add(rng.u8(..5)).wrapping_sub(2),
        3..=4 => body[place] = rng.u8(..8),
        5 => body[place] = rng.u8(..),
        6..=8 => drop(body.splice(place..=place, extremes[rng.usize(..extremes.len())].iter().copied())),
        9 => drop(body.splice(place..end, extremes[5].iter().copied())),
        10 => drop(body.drain(place..end)),
        _ => drop(body.splice(place..place, body[place..end].to_vec())),
    }
}

/// `MATCHREGEX_MUTATIONS=20000` searches for longer.
#[test]
fn no_mutation_with_a_mended_checksum_brings_a_panic_or_a_hang() {
    let rounds = std::env::var("MATCHREGEX_MUTATIONS").map_or(250, |rounds| rounds.parse().unwrap());
    let (mut rng, events, mut accepted) = (Rng::with_seed(rounds), events(8, 130), 0);
    for case in cases::all() {
        let mut saved = (case.new)(Store::Auto);
        saved.run(&events[..90]);
        let (good, mut subjects) = (saved.save(0), STORES.map(case.new));
        for _ in 0..rounds {
            let (mut mutated, subject) = (body(&good).to_vec(), &mut subjects[rng.usize(..STORES.len())]);
            (0..rng.u32(1..=2)).for_each(|_| mutate(&mut mutated, &mut rng));
            let survives = catch_unwind(AssertUnwindSafe(|| {
                let before = subject.save(0);
                if let Err(error) = subject.load(&sealed(1, &mutated)) {
                    assert!(matches!(error, SnapshotError::Damaged(_) | SnapshotError::Differs(_)), "{error}");
                    return assert_eq!(subject.save(0), before);
                }
                // The stream goes on from the loaded clock. A repeating silence would fill any gap, as it should.
                let shift = subject.now().zip(saved.now()).map_or(0, |(now, was)| i128::from(now) - i128::from(was));
                let at = |event: &Event| (i128::from(event.at) + shift).clamp(i64::MIN.into(), i64::MAX.into()) as i64;
                subject.save(0);
                subject.run_to_end(&Vec::from_iter(
                    events[90..].iter().map(|event| Event { at: at(event), ..event.clone() }),
                ));
                accepted += 1;
            }));
            assert!(survives.is_ok(), "{}: {mutated:02x?}", case.name);
        }
    }
    assert!(accepted > rounds * cases::all().count() as u64 / 20, "only {accepted} mutations got past the checks");
}
