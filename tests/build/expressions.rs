//! The expressions that random matchers draw from. `@` stands for a label, and `#` for a numeric attribute.

pub const NUMBERS: &[&str] = &["v", "v", "v", "x", "x", "byte", "signed", "word", "wide", "single"];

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
];

pub const OF_A_VARIANT: &[&str] = &["A", "B", "C", "A[v > 2]", "B[tag != \"on\"]", "A || C[x < 0.6]", "!B"];

/// These are allowed on a first step, though they read more than the event.
pub const OF_THE_PARTITION: &[&str] = &[
    "# > Prev(#)",
    "# <= Prev(#, 2)",
    "kind == 0 || tag == Prev(tag)",
    "kind != 1 && Recent().len() < 2",
    "(id + newest(Recent())) % 3 != 0",
];

pub const OF_THE_RUN: &[&str] = &[
    "# > First(#)",
    "# <= First(#)",
    "First(#) > #",
    "# == First(#)",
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
    "v >= First(v) + limit",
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
];

pub const OF_ANY_LABEL: &[&str] = &[
    "v > known(@.v, 3)",
    "v <= known(Max(@.v), 6)",
    "v != known(First(@.v), 0)",
    "x >= known_float(Min(@.x), 0.3)",
    "known(Delta(@.v), 1) >= 0",
    "Count(@) < 3",
    "Sum(@.v) < 12 && kind != 2",
    "CountDistinct(@.kind) < 2",
];

/// These compile only if the macro, too, finds the label guaranteed.
pub const OF_A_GUARANTEED_LABEL: &[&str] = &[
    "# > @.#",
    "# < @.#",
    "# >= First(@.#)",
    "# <= Max(@.#)",
    "# != Min(@.#)",
    "v >= @.v + 3",
    "tag == @.tag",
    "x > Average(@.x)",
];

pub const CONDITIONS: &[&str] = &[
    "halt: v == 0",
    "halt: kind == 3",
    "halt: v > Max(v) + 4",
    "halt: x < First(x)",
    "require: Count() <= 6",
    "require: x >= Min(x)",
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
