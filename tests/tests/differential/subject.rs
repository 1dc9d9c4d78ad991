//! Generated matchers behind one interface, so that the comparison is compiled once and not once for each.

use matchregex::__private::Store;
use matchregex::{Error, Explanation, SnapshotError, Stats};
use matchregex_tests::reference::{Event, Row};

/// How far an event may leap, in milliseconds: more than the streams' leaps, and less than their outliers.
pub const MAX_JUMP: i64 = 1 << 36;

pub struct Case {
    pub name: &'static str,
    /// What the macro was given.
    pub text: &'static str,
    pub explain: fn() -> Explanation,
    pub build: fn(Setup) -> Box<dyn Matcher>,
    pub can_be_scanned: bool,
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

#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub store: Store,
    pub limits: Limits,
}

pub const STORES: [Store; 3] = [Store::Auto, Store::List, Store::Indexed];

pub type Emit<'a> = &'a mut dyn FnMut(Row);

/// A matcher or a chain.
pub trait Subject {
    fn push(&mut self, event: &Event, emit: Emit) -> Result<(), Error>;
    fn push_all(&mut self, events: &[Event], emit: Emit) -> Result<(), Error>;
    /// The same through `push_columns`, where that has been compiled.
    fn push_columns(&mut self, events: &[Event], emit: Emit) -> Result<(), Error> {
        self.push_all(events, emit)
    }
    /// Does nothing if the matcher has no time.
    fn advance_to(&mut self, time: i64, emit: Emit) -> Result<(), Error>;
    fn punctuate(&mut self, emit: Emit) -> Result<(), Error>;
    fn finish(&mut self, emit: Emit) -> Result<(), Error>;
    fn clear_partition(&mut self, event: &Event);
    fn next_deadline(&self) -> Option<i64>;
    fn save(&self) -> Vec<u8>;
    fn load(&mut self, snapshot: &[u8]) -> Result<(), SnapshotError>;
}

pub trait Matcher: Subject {
    fn stats(&self) -> Stats;
}

pub struct Wrapped<M>(pub M);

/// The methods of [`Subject`] that every operator has.
macro_rules! operate {
    (untimed) => {
        operate!();

        fn advance_to(&mut self, _: i64, _: Emit) -> Result<(), Error> {
            Ok(())
        }

        fn next_deadline(&self) -> Option<i64> {
            None
        }
    };
    (timed) => {
        operate!();

        fn advance_to(&mut self, time: i64, emit: Emit) -> Result<(), Error> {
            self.0.advance_to(time, as_rows(emit))
        }

        fn next_deadline(&self) -> Option<i64> {
            self.0.next_deadline()
        }
    };
    () => {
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

        fn save(&self) -> Vec<u8> {
            let mut snapshot = Vec::new();
            self.0.save(&mut snapshot).expect("every stored value can be serialized");
            snapshot
        }

        fn load(&mut self, snapshot: &[u8]) -> Result<(), matchregex::SnapshotError> {
            self.0.load(snapshot)
        }
    };
}

/// Defines `new` and `CASE` for the matcher `M` in scope.
macro_rules! case {
    ($name:ident, $text:literal, $new:expr, $timing:ident, |$event:ident| $key:expr $(, columns: $($column:ident)*)?) => {
        pub fn new(setup: Setup) -> M {
            let mut matcher = case!($timing, $new).__with_store(setup.store);
            if let Some(limit) = setup.limits.runs {
                matcher = matcher.with_max_runs(limit);
            }
            if let Some(limit) = setup.limits.partitions {
                matcher = matcher.with_max_partitions(limit);
            }
            matcher
        }

        pub const CASE: Case = Case {
            name: stringify!($name),
            text: $text,
            explain: M::explain,
            build: |setup| Box::new(Wrapped(new(setup))),
            can_be_scanned: <M as matchregex::__private::Scanned>::SCAN.is_some(),
        };

        impl Subject for Wrapped<M> {
            operate!($timing);

            fn clear_partition(&mut self, $event: &Event) {
                self.0.clear_partition($key);
            }

            $(fn push_columns(&mut self, events: &[Event], emit: Emit) -> Result<(), Error> {
                $(let $column: Vec<_> = events.iter().map(|event| event.$column.clone()).collect();)*
                self.0.push_columns(($(&$column,)*), as_rows(emit))
            })?
        }

        impl Matcher for Wrapped<M> {
            fn stats(&self) -> Stats {
                self.0.stats()
            }
        }
    };
    (timed, $new:expr) => {
        $new.with_max_jump(MAX_JUMP)
    };
    (untimed, $new:expr) => {
        $new
    };
}

pub(crate) use {case, operate};
