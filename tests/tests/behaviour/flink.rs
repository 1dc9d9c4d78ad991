//! The table in `docs/coming-from.md`, where it is not word for word, with what Flink CEP 2.3.0 gave.

use crate::{spelled, spelling};

#[test]
fn a_repeat_goes_on_beside_the_step_after_it() {
    // times(2, 5)
    let matcher = spelling!(a b c; pattern: a -> b{2,5} -> not c ~> c; after_match: no_skip;);
    assert_eq!(spelled(&matcher, "abbcabc"), "0-1-2-3 0-1-2-5-6");

    // oneOrMore()
    let matcher = spelling!(a b c; pattern: a -> b+ -> not c ~> c; after_match: no_skip;);
    assert_eq!(spelled(&matcher, "abbcabc"), "0-1-2-3 0-1-2-5-6 0-1-3 4-5-6");

    // optional()
    let matcher = spelling!(a b c; pattern: a -> b? -> not c ~> c; after_match: no_skip;);
    assert_eq!(spelled(&matcher, "abbcabc"), "0-1-3 0-3 4-5-6 4-6");

    // oneOrMore().consecutive()
    let matcher = spelling!(a b c; pattern: a -> (b+) -> not c ~> c; after_match: no_skip;);
    assert_eq!(spelled(&matcher, "abbcabc"), "0-1-2-3 0-1-3 4-5-6");

    // oneOrMore().greedy()
    let matcher = spelling!(a b c; pattern: a -> b+ -> not (b | c) ~> c; after_match: no_skip;);
    assert_eq!(spelled(&matcher, "abbcabc"), "0-1-2-3 0-1-2-5-6 4-5-6");

    // oneOrMore().allowCombinations()
    let matcher = spelling!(a b c; pattern: a -> b ~> b* -> c; after_match: no_skip;);
    assert_eq!(spelled(&matcher, "abbcabc"), "0-1-2-3 0-1-2-5-6 0-1-3 0-1-5-6 4-5-6");
}
