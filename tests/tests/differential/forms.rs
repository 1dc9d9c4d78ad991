//! The reference's event in each form that `input` takes, and each form of `output` as its row.

use crate::subject::Emit;
use matchregex::Aggregate;
use matchregex_tests::reference::{self, Column, Event, Row};

pub trait Form<'a>: Sized {
    fn of(event: &'a Event) -> Self;

    fn of_all(events: &'a [Event]) -> Vec<Self> {
        events.iter().map(Self::of).collect()
    }
}

impl Form<'_> for Event {
    fn of(event: &Event) -> Self {
        event.clone()
    }
}

#[allow(dead_code, reason = "which fields are read depends on the matchers drawn")]
pub struct Borrowed<'a> {
    pub id: i64,
    pub ts: i64,
    pub key: i64,
    pub pid: Option<i64>,
    pub name: &'a str,
    pub kind: u8,
    pub v: i64,
    pub x: f64,
    pub tag: &'a str,
    pub maybe: Option<i64>,
    pub small: i8,
    pub byte: u8,
    pub signed: i32,
    pub word: u32,
    pub wide: u64,
    pub single: f32,
}

impl<'a> Form<'a> for Borrowed<'a> {
    fn of(event: &'a Event) -> Self {
        let Event { id, ts, key, pid, ref name, kind, v, x, ref tag, maybe, small, byte, signed, word, wide, single } =
            *event;
        Self { id, ts, key, pid, name, kind, v, x, tag, maybe, small, byte, signed, word, wide, single }
    }
}

pub enum Tagged {
    A(Event),
    B(Event),
    C(Event),
    Unlisted,
}

impl Form<'_> for Tagged {
    fn of(event: &Event) -> Self {
        match event.kind {
            0 => Self::A(event.clone()),
            1 => Self::B(event.clone()),
            2 => Self::C(event.clone()),
            _ => Self::Unlisted,
        }
    }
}

/// The reference's digest as a user's aggregate.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Digest(reference::Digest);

impl Aggregate<i64> for Digest {
    type Output = i64;

    fn add(&mut self, value: &i64) {
        self.0.mix(*value);
    }

    fn value(&self) -> i64 {
        self.0.0
    }
}

pub trait IntoRow {
    fn into_row(self) -> Row;
}

impl IntoRow for Row {
    fn into_row(self) -> Row {
        self
    }
}

macro_rules! tuples {
    ($(($($type:ident $index:tt),*))*) => {$(
        impl<$($type: Column),*> IntoRow for ($($type),*) {
            fn into_row(self) -> Row {
                vec![$(self.$index.to_value()),*]
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5));

/// One closure type for all of a matcher's calls, so that its engine is compiled once.
pub fn as_rows<Output: IntoRow>(emit: Emit) -> impl FnMut(Output) {
    |output| emit(output.into_row())
}
