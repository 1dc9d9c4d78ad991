//! Runs the code blocks of the manual as doctests.

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../docs/tutorial.md")]
struct Tutorial;

#[cfg(doctest)]
#[doc = include_str!("../../docs/language.md")]
struct Language;

#[cfg(doctest)]
#[doc = include_str!("../../docs/cookbook.md")]
struct Cookbook;

#[cfg(doctest)]
#[doc = include_str!("../../docs/rule-sets.md")]
struct RuleSets;

#[cfg(doctest)]
#[doc = include_str!("../../docs/service.md")]
struct Service;

#[cfg(doctest)]
#[doc = include_str!("../../docs/traps.md")]
struct Traps;

#[cfg(doctest)]
#[doc = include_str!("../../docs/coming-from.md")]
struct ComingFrom;

#[cfg(all(doctest, feature = "tracing"))]
#[doc = include_str!("../../docs/debugging.md")]
struct Debugging;

#[cfg(doctest)]
#[doc = include_str!("../../docs/limits.md")]
struct Limits;

#[cfg(all(doctest, feature = "env"))]
#[doc = include_str!("../../docs/env.md")]
struct Env;

#[cfg(doctest)]
#[doc = include_str!("../../docs/temporal.md")]
struct Temporal;

#[cfg(doctest)]
#[doc = include_str!("../../docs/resource-groups.md")]
struct ResourceGroups;

#[cfg(all(doctest, feature = "tokio"))]
#[doc = include_str!("../../docs/operators.md")]
struct Operators;

#[cfg(doctest)]
#[doc = include_str!("../../docs/snapshots.md")]
struct Snapshots;

#[cfg(all(doctest, feature = "arrow"))]
#[doc = include_str!("../../docs/columns.md")]
struct Columns;

#[cfg(all(doctest, feature = "timely"))]
#[doc = include_str!("../../docs/scaling.md")]
struct Scaling;
