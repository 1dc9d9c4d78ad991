//! Each file under `tests/ui` makes one mistake. `TRYBUILD=overwrite` writes the `.stderr` files afresh.

use std::fs;

#[test]
#[rustversion::attr(not(stable(1.95)), ignore = "the expected messages have the wording of Rust 1.95")]
fn messages() {
    trybuild::TestCases::new().compile_fail("tests/ui/*/*.rs");
}

#[test]
fn one_mistake_gives_one_message() {
    let kinds = fs::read_dir("tests/ui").unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let files = kinds.flat_map(|kind| fs::read_dir(kind).unwrap()).map(|entry| entry.unwrap().path());
    let cases: Vec<_> = files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect();
    assert!(!cases.is_empty());
    for case in cases {
        let expected = fs::read_to_string(case.with_extension("stderr")).unwrap();
        let messages = expected.lines().filter(|line| line.starts_with("error") || line.starts_with("warning"));
        assert_eq!(messages.count(), 1, "{}", case.display());
    }
}
