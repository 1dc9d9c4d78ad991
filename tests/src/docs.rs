//! Runs the code blocks of the manual as doctests.

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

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

#[cfg(all(doctest, feature = "timely"))]
#[doc = include_str!("../../docs/scaling.md")]
struct Scaling;
