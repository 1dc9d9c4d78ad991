//! The event that all compared matchers read, and the names that their expressions may use besides its attributes.

use super::value::{Column, Row, Value};

macro_rules! event {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)*) => {
        #[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
        pub struct Event {
            $($(#[$doc])* pub $name: $type,)*
        }

        impl Event {
            /// The field's type, and how to read it.
            pub(super) fn field(name: &str) -> (&'static str, fn(&Event) -> Value) {
                match name {
                    $(stringify!($name) => (stringify!($type), |event| event.$name.to_value()),)*
                    _ => panic!("no attribute `{name}`"),
                }
            }
        }
    };
}

event! {
    id: i64,
    /// In milliseconds.
    ts: i64,
    key: i64,
    /// The key, but at times missing.
    pid: Option<i64>,
    /// A text key.
    name: String,
    /// As an enum, kinds 0 to 2 are the variants `A` to `C`, and the others a variant that no matcher lists.
    kind: u8,
    v: i64,
    /// At times NaN or infinite.
    x: f64,
    tag: String,
    /// `v`, but at times missing.
    maybe: Option<i64>,
    /// A multiple of `v`, so that a few of them overflow.
    small: i8,
    // Vector instructions differ by width and sign, so these rise and fall with `v` across their type's middle.
    byte: u8,
    signed: i32,
    word: u32,
    wide: u64,
    single: f32,
}

impl Event {
    /// An event whose other attributes follow from these.
    pub fn new(id: i64, ts: i64, key: i64, kind: u8, v: i64) -> Self {
        Self {
            id,
            ts,
            key,
            pid: Some(key),
            name: format!("{}{key}", if key % 2 == 0 { "" } else { "a name that is too long to be kept inline: " }),
            kind,
            v,
            x: v as f64 / 10.0,
            tag: "on".to_owned(),
            maybe: Some(v),
            small: (v * 12 - 30) as i8,
            byte: (123 + v).clamp(0, 255) as u8,
            signed: v as i32 - 5,
            word: ((1 << 31) - 5 + v) as u32,
            wide: (1_u64 << 63).wrapping_add_signed(v - 5),
            single: v as f32 / 4.0,
        }
    }
}

/// An event in its partition.
#[derive(Clone)]
pub(super) struct Arrival {
    pub event: Event,
    /// When it happened, which in a chain is not its `ts`.
    pub at: i64,
    /// Its place among the events of all partitions.
    pub serial: usize,
}

/// The value of the one param, `limit`.
pub const LIMIT: i64 = 5;

/// An aggregate that tells apart any two short sequences, by their order too.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Digest(pub i64);

impl Digest {
    pub fn mix(&mut self, value: i64) {
        self.0 = (self.0 * 31 + value + 1) % 1_000_003;
    }
}

/// A labelled aggregate or `default`, whether or not the pattern guarantees the label.
pub fn known(value: impl Into<Option<i64>>, default: i64) -> i64 {
    value.into().unwrap_or(default)
}

/// [`known`], for floats.
pub fn known_float(value: impl Into<Option<f64>>, default: f64) -> f64 {
    value.into().unwrap_or(default)
}

/// The first column of the newest of `Recent()`, or 0.
pub fn newest(recent: &[Row]) -> i64 {
    recent.first().map_or(0, |row| row[0].int())
}

/// One column of an output.
pub fn column(value: &(impl Column + ?Sized)) -> Value {
    value.to_value()
}
