//! The expressions that random matchers draw from. `#` stands for a numeric attribute, `@` for any label, and `$` for
//! one that the run is sure to have, if there is one. The predicate `w` reads only the event.

pub const NUMBERS: &[&str] = &["v", "v", "v", "x", "x", "byte", "signed", "word", "wide", "single"];

pub const KEYS: &[&str] = &["key", "key", "key", "name", "name", "key, tag", "pid?", "pid | None"];

/// A matcher gets those that it mentions.
pub const LETS: [(&str, &str); 2] = [("twice", "i64 = v * 2"), ("load", "i64 = Over(5 ms, Sum(v))")];

pub const OF_THE_EVENT: &[&str] = &[
    "kind == 0",
    "kind == 1",
    "kind == 2",
    "kind != 2",
    "true",
    "v > 4",
    "v <= 4",
    "v < limit",
    "v % 2 == 0",
    "kind == 0 || v > 6",
    "kind == 1 && v < 8",
    "x > 0.45",
    "x <= 0.45",
    "!(x < 0.45)",
    "!x.is_nan()",
    "wide >= 9223372036854775808",
    "tag == \"on\"",
    "tag != \"off\"",
    "tag.len() > 2",
    "maybe < 6",
    "!(maybe >= 4)",
    "maybe != Some(3)",
    "maybe.is_none() || v > 5",
];

pub const OF_A_VARIANT: &[&str] = &["A", "B", "C", "A[v > 2]", "B[tag != \"on\"]", "A || C[x < 0.6]", "!B"];

pub const OF_EARLIER_EVENTS: &[&str] = &[
    "# > Prev(#)",
    "# <= Prev(#, 2)",
    "kind == 0 || tag == Prev(tag)",
    "v > 6 || v < Prev(v)",
    "!(v == Prev(v, 3) || kind == 2)",
    "!(# < Prev(#))",
    "maybe >= Prev(maybe)",
];

pub const OF_RECENT_MATCHES: &[&str] = &["kind != 1 && Recent().len() < 2", "(id + newest(Recent())) % 3 != 0"];

pub const OF_A_WINDOW: &[&str] = &[
    "Over(6 ms, Sum(v)) > 14",
    "Over(9 ms, Count(w)) < 2",
    "# >= Over(5, Max(#))",
    "# > Over(8 ms, Min(#))",
    "v < Over(12, Average(v))",
    "Over(15 ms, CountDistinct(tag)) > 2",
    "v > Over(2, Min(w.v))",
    "v != Over(3 ms, First(v))",
    "v <= Over(4, Max(maybe))",
    "load < 25",
];

/// These have a value even in a run that has taken nothing.
pub const OF_ANY_RUN: &[&str] = &[
    "Sum(v) + v < 20",
    "Count() <= 3",
    "CountDistinct(v) < 3",
    "Collect(v).len() < 4",
    "Fold::<Digest>(v) % 4 != 1",
    "Running(Max(v)) < 8",
    "# <= Running(Min(#))",
    "Running(Average(v)) >= 4",
    "Running(Sum(x)) < 1.9",
];

pub const JOINS: &[&str] = &[
    "v == First($.v)",
    "First($.v) == v",
    "v == Last($.v) && tag != \"\"",
    "v > 1 && v == First($.v)",
    "# == First($.#)",
    "x == Last($.x)",
    "v == First($.v) + 1",
    "v % 3 == Last($.v) % 3",
    "tag == First($.tag)",
    "v == First($.v) && tag == First($.tag)",
    "(v, tag.len()) == (First($.v), First($.tag).len())",
    "maybe == First($.maybe)",
    "v == First($.v) || v == 9",
    "v == First($.v) && id > Last(id) + 1",
    "v == known(First(@.v), 0)",
];

pub const THRESHOLDS: &[&str] = &[
    "v > First(v) + 3",
    "v >= First($.v) + limit",
    "First($.v) - 2 >= v",
    "v * 2 < Last($.v)",
    "# < First($.#)",
    "# >= Last($.#)",
    "x > First($.x) + 0.35",
    "x <= First($.x) * 0.5",
    "v > First(v) && v < First(v) + 4",
    "v > First(v) + 3 || v < First(v) - 3",
    "maybe > First($.maybe)",
    "v < Last($.maybe)",
    "tag > First($.tag)",
];

/// What reads only the event comes first, since a matcher may test that first.
pub const OVERFLOWS: &[&str] = &[
    "Sum(small) < 90",
    "v > 2 && Sum(small) > 0",
    "Delta(byte) < 4",
    "v < 3 || Delta(byte) > 1",
    "Running(Sum(small)) != 6",
];

pub const OF_THE_RUN: &[&str] = &[
    "# > First(#)",
    "# <= First(#)",
    "First(#) > #",
    "# != First(#)",
    "!(# < First(#))",
    "# >= Last(#)",
    "# < Last(#)",
    "# > Max(#)",
    "# < Max(#)",
    "# <= Min(#)",
    "# > Min(#)",
    "# >= Average(#)",
    "Max(#) > First(#)",
    "# > First(#) && # >= Last(#)",
    "# >= First(#) && # < Last(#)",
    "# < First(#) || kind == 2",
    "v > First(v) + 2",
    "x > First(x) * 1.5",
    "x - Min(x) < 0.35",
    "Sum(v) + v < 25",
    "Sum(x) + x <= 1.7",
    "Sum(signed) > signed",
    "Count() <= 4",
    "Count() >= 3",
    "Count() % 2 == 0",
    "Delta(v) > 0",
    "Delta(x) <= 0.2",
    "Delta(ts) < 6",
    "kind != Last(kind)",
    "tag == Last(tag)",
    "tag != First(tag)",
    "IsMatch() || v > 2",
    "CountDistinct(v) < 4",
    "CountDistinct(tag) < 3",
    "Collect(v).len() < 5",
    "Fold::<Digest>(v) % 3 != 0",
    "twice > Max(twice) - 4",
    "load >= Max(load)",
    "v > Last(v, 1)",
    "!(# < First(#, 2))",
    "maybe != Last(maybe)",
    "maybe >= Max(maybe)",
    "v > Average(maybe)",
    "CountDistinct(maybe) < 3",
];

pub const OF_ANY_LABEL: &[&str] = &[
    "v > known(Last(@.v), 3)",
    "v <= known(Max(@.v), 6)",
    "v != known(First(@.v), 0)",
    "x >= known_float(Min(@.x), 0.3)",
    "known(Delta(@.v), 1) >= 0",
    "Count(@) < 3",
    "Sum(@.v) < 12 && kind != 2",
    "CountDistinct(@.kind) < 2",
    "# > Last(@.#) || Count(@) < 2",
    "!(Max(@.v) >= v)",
    "maybe <= Last(@.v)",
    "maybe == Last(@.maybe)",
    "v > First(@.maybe)",
    "Running(Sum(@.v)) < 12",
    "!(Running(Max(@.v)) > 7)",
];

/// These compile only if the macro, too, finds the label guaranteed.
pub const OF_A_GUARANTEED_LABEL: &[&str] = &[
    "# > $.#",
    "# < $.#",
    "# >= First($.#)",
    "# <= Max($.#)",
    "# != Min($.#)",
    "v >= $.v + 3",
    "tag == $.tag",
    "x > Average($.x)",
];

pub const CONDITIONS: &[&str] = &[
    "halt: v == 0",
    "halt: kind == 3",
    "halt: v > Max(v) + 4",
    "halt: x < First(x)",
    "require: Count() <= 6",
    "require: x >= Min(x)",
    "require: Running(Sum(v)) < 30",
    "halt: v == First(v)",
    "halt: v > Max(@.v)",
    "require: tag != \"\"",
];

pub const COLUMNS: &[&str] = &[
    "Count()",
    "#",
    "First(#)",
    "Any(#)",
    "Last(#)",
    "Min(#)",
    "Max(#)",
    "Average(#)",
    "Sum(v)",
    "Sum(x)",
    "Sum(signed)",
    "Delta(ts)",
    "Delta(x)",
    "AsIs(v)",
    "Sum(twice)",
    "key",
    "name",
    "First(tag)",
    "Max(tag)",
    "CountDistinct(tag)",
    "Collect(id)",
    "Collect(tag)",
    "Fold::<Digest>(id)",
    "Sum(small)",
    "Delta(byte)",
    "Average(small)",
    "First(maybe)",
    "Min(maybe)",
    "Average(maybe)",
    "known(Sum(maybe), 0)",
    "CountDistinct(maybe)",
];

pub const LABEL_COLUMNS: &[&str] = &[
    "First(@.id)",
    "@.id",
    "@.tag",
    "Count(@)",
    "Sum(@.v)",
    "Min(@.#)",
    "Average(@.#)",
    "Delta(@.v)",
    "Collect(@.id)",
    "Fold::<Digest>(@.v)",
];

/// The sums of `single` are exact, so that rounding cannot differ.
pub const WINDOW_COLUMNS: &[&str] = &[
    "Over(7 ms, Count())",
    "Over(3, Min(#))",
    "Over(20 ms, First(w.id))",
    "Over(4, Last(w.tag))",
    "Over(4 ms, Collect(id))",
    "Over(6, Sum(single))",
    "Over(9 ms, Average(w.v))",
    "Over(5, CountDistinct(maybe))",
    "Over(3, Sum(small))",
    "Max(load)",
];

pub const ROW_COLUMNS: &[&str] = &[
    "Label()",
    "(Ending() as i64)",
    "Now()",
    "Running(Sum(v))",
    "Running(Count())",
    "Running(Min(#))",
    "Running(Max(@.v))",
    "Running(Count(@))",
    "Running(Collect(@.id))",
    "Running(CountDistinct(tag))",
    "Last(v, 1)",
    "First(tag, 1)",
    "First(@.id, 2)",
    "Last(@.#, 2)",
];
