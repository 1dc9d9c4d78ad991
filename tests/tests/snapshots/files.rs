//! Snapshots as files.

use crate::feed;
use matchregex::SnapshotError;
use matchregex::prelude::*;
use serde::{Serialize, Serializer, ser};
use std::fs;
use std::path::{Path, PathBuf};

matchregex! {
    struct Pairs { input: n: u32; pattern: . .; output: u32 = Sum(n); }
}

fn empty_directory(name: &str) -> PathBuf {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    _ = fs::remove_dir_all(&directory);
    fs::create_dir_all(&directory).unwrap();
    directory
}

#[test]
fn a_file_holds_the_state_and_the_offset() {
    let (path, mut matcher) = (empty_directory("offset").join("state"), Pairs::new());
    assert_eq!(matcher.load_from_file_with::<u64>(&path).unwrap(), None);
    feed(&mut matcher, &[1]);
    matcher.save_to_file(&path).unwrap();
    matcher.save_to_file_with(&path, &17_u64).unwrap();

    let mut matcher = Pairs::new();
    assert!(matches!(matcher.load_from_file_with::<String>(&path), Err(SnapshotError::Differs(_))));
    assert_eq!(matcher.stats().runs, 0);
    assert_eq!(matcher.load_from_file_with::<u64>(&path).unwrap(), Some(17));
    assert_eq!(feed(&mut matcher, &[2]), [3]);
}

#[test]
fn a_failed_save_leaves_the_old_file_and_no_other() {
    struct Refuses;

    impl Serialize for Refuses {
        fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
            Err(ser::Error::custom("no"))
        }
    }

    let directory = empty_directory("failed");
    let (path, matcher) = (directory.join("state"), Pairs::new());
    matcher.save_to_file(&path).unwrap();
    let old = fs::read(&path).unwrap();
    assert!(matches!(matcher.save_to_file_with(&path, &Refuses), Err(SnapshotError::Unsaveable(_))));
    assert_eq!((fs::read(&path).unwrap(), fs::read_dir(directory).unwrap().count()), (old, 1));
}

#[test]
fn a_missing_directory_is_an_error_that_names_the_file() {
    let path = empty_directory("missing").join("nowhere/state");
    for error in [Pairs::new().save_to_file(&path).unwrap_err(), Pairs::new().load_from_file(&path).unwrap_err()] {
        assert!(error.to_string().contains(path.to_str().unwrap()), "{error}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_and_the_permissions_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let directory = empty_directory("link");
    let (file, link) = (directory.join("file"), directory.join("link"));
    fs::write(&file, "").unwrap();
    fs::set_permissions(&file, PermissionsExt::from_mode(0o600)).unwrap();
    symlink(&file, &link).unwrap();
    Pairs::new().save_to_file(&link).unwrap();
    assert!(link.is_symlink() && Pairs::new().load_from_file(&file).unwrap());
    assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o600);
}
