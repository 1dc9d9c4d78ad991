//! The user's own types, operators and times.

use crate::{feed, restarted, saved};
use matchregex::prelude::*;
use matchregex::snapshot::{Reader, Writer};
use matchregex::{Error, SnapshotError};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::{Duration, Instant};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Odd {
    Peer {
        address: IpAddr,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        port: Option<u16>,
        #[serde(flatten)]
        more: BTreeMap<String, Loose>,
    },
    Nested {
        inner: Option<Box<Odd>>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Loose {
    Number(i64),
    Text(String),
}

matchregex! {
    struct FirstOdd { input: odd: Odd; pattern: . .; output: Odd = First(odd); }
}

#[test]
fn a_stored_type_may_use_any_serde_attribute() {
    let more = [("a".to_owned(), Loose::Number(-1)), ("b".to_owned(), Loose::Text("x".to_owned()))].into();
    let (odd, mut matcher) = ([Odd::Peer { address: [10, 0, 0, 1].into(), port: None, more }], FirstOdd::new());
    feed(&mut matcher, &odd);
    assert_eq!(feed(&mut restarted(&matcher, FirstOdd::new()), &odd), odd);
}

#[test]
fn a_value_too_deep_to_load_is_refused_when_it_is_saved() {
    let deep = (0..200).fold(Odd::Nested { inner: None }, |odd, _| Odd::Nested { inner: Some(odd.into()) });
    let mut matcher = FirstOdd::new();
    feed(&mut matcher, &[deep]);
    assert_eq!(
        matcher.save(Vec::new()).unwrap_err().to_string(),
        "the state cannot be saved: in `First(odd)`, a value is nested more than 128 deep"
    );
}

#[test]
fn an_option_of_nothing_is_not_none() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "type")]
    enum Patch {
        Set { name: Option<Option<Option<u8>>>, flags: Vec<Option<()>> },
    }

    matchregex! {
        struct Patches { input: (patch: Patch, bare: Option<Option<u8>>); pattern: . .; output: (Patch, Option<Option<u8>>) = (First(patch), First(bare)); }
    }
    for name in [None, Some(None), Some(Some(None)), Some(Some(Some(1)))] {
        let (event, mut matcher) =
            ([(Patch::Set { name, flags: vec![Some(()), None] }, name.flatten())], Patches::new());
        feed(&mut matcher, &event);
        assert_eq!(feed(&mut restarted(&matcher, Patches::new()), &event), event);
    }
}

#[test]
fn a_matcher_whose_types_lack_serde_still_runs() {
    #[derive(Clone, Debug, PartialEq, Eq, Hash)]
    struct Opaque(u8);

    matchregex! {
        struct Rows { input: (key: Opaque, value: Opaque); partition_by: key; pattern: . .; rows: each; output: Opaque = First(value); }
    }
    assert_eq!(feed(&mut Rows::new(), &[(Opaque(0), Opaque(1)), (Opaque(0), Opaque(2))]), [Opaque(1), Opaque(1)]);
}

#[test]
fn a_time_needs_no_serde() {
    matchregex! {
        struct Quiet { input: at: Instant; time: at; pattern: any -> not any for 5 s; predicates: { any = true }; after_match: no_skip; output: Instant = Now(); }
    }
    let (start, mut matcher, mut outputs) = (Instant::now(), Quiet::new(), Vec::new());
    feed(&mut matcher, &[start]);
    restarted(&matcher, Quiet::new()).advance_to(start + Duration::from_secs(6), |at| outputs.push(at)).unwrap();
    assert_eq!(outputs, [start + Duration::from_secs(5)]);
}

#[derive(Default)]
struct Total(u32);

impl Operator for Total {
    type Input<'a> = u32;
    type Output = u32;
    type Time = matchregex::time::NoTime;

    fn push_to(&mut self, event: &u32, sink: &mut impl Sink<u32>) -> Result<(), Error> {
        self.0 += event;
        sink.emit(self.0);
        Ok(())
    }
}

impl Snapshot for Total {
    type Loaded = u32;

    fn write_state(&self, writer: &mut Writer) -> Result<(), SnapshotError> {
        writer.begin("total");
        writer.write(&self.0)
    }

    fn read_state(&self, reader: &mut Reader<'_>) -> Result<u32, SnapshotError> {
        reader.begin("total")?;
        reader.read()
    }

    fn set_state(&mut self, total: u32) {
        self.0 = total;
    }
}

matchregex! {
    struct Pairs { input: n: u32; pattern: . .; after_match: no_skip; output: u32 = Sum(n); }
    struct Later { input: n: u32; pattern: small -> large; predicates: { small = n < 10, large = n >= 10 }; after_match: no_skip; output: u32 = small.n; }
}

#[test]
fn an_operator_of_your_own_is_saved_in_a_chain() {
    let new = || Pairs::new().then(Total::default());
    let mut chain = new();
    feed(&mut chain, &[1, 2]);
    assert_eq!(feed(&mut restarted(&chain, new()), &[4]), [9]);
}

#[test]
fn an_iterator_tells_when_it_can_be_saved() {
    let mut outputs = [1, 2, 10, 3, 10].into_iter().matches(Later::new());
    assert_eq!((outputs.next(), outputs.is_caught_up()), (Some(Ok(1)), false));
    assert_eq!((outputs.next(), outputs.is_caught_up()), (Some(Ok(2)), true));
    let mut other = Later::new();
    feed(&mut other, &[7]);
    outputs.operator_mut().load(&saved(&other)[..]).unwrap();
    assert_eq!(Vec::from_iter(outputs), [Ok(7), Ok(3)]);
}

#[test]
fn snapshots_can_follow_each_other_in_one_stream() {
    let (mut matcher, mut bytes) = (Pairs::new(), Vec::new());
    for n in [1, 2] {
        feed(&mut matcher, &[n]);
        matcher.save_with(&mut bytes, &n).unwrap();
    }
    let mut reader = &bytes[..];
    for n in [1, 2] {
        assert_eq!(matcher.load_with::<u32>(&mut reader).unwrap(), n);
        assert_eq!(feed(&mut matcher, &[10]), [10 + n]);
    }
}
