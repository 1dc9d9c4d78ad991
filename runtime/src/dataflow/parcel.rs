//! What one worker sends to another.

use super::ending::Sent;
use crate::snapshot::values;
use serde::de::{DeserializeOwned, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use std::fmt;
use std::marker::PhantomData;

#[derive(Serialize, Deserialize)]
#[serde(bound(serialize = "T: Serialize, E: Serialize", deserialize = "T: DeserializeOwned, E: DeserializeOwned"))]
pub(super) struct Parcel<T, E> {
    pub receiver: usize,
    pub sender: usize,
    pub sent: Sent<T>,
    /// With their positions, sorted.
    #[serde(serialize_with = "pack", deserialize_with = "unpack")]
    pub events: Vec<(T, E)>,
}

/// Between processes timely uses bincode, which does not describe what it writes, and so cannot read back a tagged enum
/// or a flattened or skipped field. The events travel inside it as MessagePack, which does.
fn pack<V: Serialize, S: Serializer>(events: &V, serializer: S) -> Result<S::Ok, S::Error> {
    let mut bytes = Vec::new();
    values::write(events, &mut bytes).map_err(ser::Error::custom)?;
    serializer.serialize_bytes(&bytes)
}

fn unpack<'de, V: DeserializeOwned, D: Deserializer<'de>>(deserializer: D) -> Result<V, D::Error> {
    struct Unpacker<V>(PhantomData<V>);

    impl<V: DeserializeOwned> Visitor<'_> for Unpacker<V> {
        type Value = V;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("events as MessagePack")
        }

        fn visit_bytes<Failure: de::Error>(self, bytes: &[u8]) -> Result<V, Failure> {
            values::read(bytes).map_err(Failure::custom)
        }
    }

    deserializer.deserialize_bytes(Unpacker(PhantomData))
}
