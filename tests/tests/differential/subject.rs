//! Generated matchers behind one interface, so that the comparison is compiled once and not once for each.

use matchregex::{Error, Explanation, Stats};
use matchregex_tests::reference::{Event, Row};

pub struct Case {
    pub name: &'static str,
    /// What the macro was given.
    pub text: &'static str,
    pub explain: fn() -> Explanation,
    pub build: fn(Limits) -> Box<dyn Subject>,
}

impl Case {
    pub fn is_random(&self) -> bool {
        self.name.starts_with("random")
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub runs: Option<usize>,
    pub partitions: Option<usize>,
}

pub type Emit<'a> = &'a mut dyn FnMut(Row);

pub trait Subject {
    fn push(&mut self, event: &Event, emit: Emit) -> Result<(), Error>;
    fn push_all(&mut self, events: &[Event], emit: Emit) -> Result<(), Error>;
    /// Does nothing if the matcher has no time.
    fn advance_to(&mut self, time: i64, emit: Emit) -> Result<(), Error>;
    fn punctuate(&mut self, emit: Emit) -> Result<(), Error>;
    fn finish(&mut self, emit: Emit) -> Result<(), Error>;
    fn clear_partition(&mut self, event: &Event);
    fn next_deadline(&self) -> Option<i64>;
    fn stats(&self) -> Stats;
}

pub struct Wrapped<M>(pub M);

/// Defines `CASE` for the matcher `M` in scope.
macro_rules! case {
    ($name:ident, $text:literal, $new:expr, $timing:ident, |$event:ident| $key:expr) => {
        pub const CASE: Case = Case {
            name: stringify!($name),
            text: $text,
            explain: M::explain,
            build: |limits| {
                let mut matcher = $new;
                if let Some(limit) = limits.runs {
                    matcher = matcher.with_max_runs(limit);
                }
                if let Some(limit) = limits.partitions {
                    matcher = matcher.with_max_partitions(limit);
                }
                Box::new(Wrapped(matcher))
            },
        };

        impl Subject for Wrapped<M> {
            fn push(&mut self, event: &Event, emit: Emit) -> Result<(), Error> {
                self.0.push(&Form::of(event), as_rows(emit))
            }

            fn push_all(&mut self, events: &[Event], emit: Emit) -> Result<(), Error> {
                self.0.push_all(&Form::of_all(events), as_rows(emit))
            }

            fn punctuate(&mut self, emit: Emit) -> Result<(), Error> {
                self.0.punctuate(as_rows(emit))
            }

            fn finish(&mut self, emit: Emit) -> Result<(), Error> {
                self.0.finish(as_rows(emit))
            }

            fn clear_partition(&mut self, $event: &Event) {
                self.0.clear_partition($key);
            }

            fn stats(&self) -> Stats {
                self.0.stats()
            }

            case!($timing);
        }
    };
    (timed) => {
        fn advance_to(&mut self, time: i64, emit: Emit) -> Result<(), Error> {
            self.0.advance_to(time, as_rows(emit))
        }

        fn next_deadline(&self) -> Option<i64> {
            self.0.next_deadline()
        }
    };
    (untimed) => {
        fn advance_to(&mut self, _: i64, _: Emit) -> Result<(), Error> {
            Ok(())
        }

        fn next_deadline(&self) -> Option<i64> {
            None
        }
    };
}

pub(crate) use case;
