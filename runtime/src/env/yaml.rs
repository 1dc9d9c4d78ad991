//! Settings in a YAML file. A scalar has no type until the caller names one: `1.10` may be a number or a version.

use super::{Error, yaml_options};
use serde::de::{self, Deserialize, DeserializeOwned, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

/// The settings in a YAML file, as it was when opened.
#[derive(Clone)]
pub struct YamlFile {
    path: PathBuf,
    source: Vec<u8>,
    root: Mapping,
}

impl YamlFile {
    /// Reads a file that holds one mapping, or nothing.
    ///
    /// # Errors
    /// If the file cannot be read, is not such YAML, or repeats a key.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let source = std::fs::read(path).map_err(|cause| Error::file(path, cause))?;
        let root: Option<Mapping> = serde_saphyr::from_reader_with_options(&source[..], yaml_options())
            .map_err(|cause| Error::file(path, cause))?;
        Ok(Self { path: path.to_owned(), source, root: root.unwrap_or_default() })
    }

    /// The value of `key`, or `default` if it is missing or null. Dots lead into mappings, as in `limits.price`.
    ///
    /// Each call that finds a value parses the file's text again.
    ///
    /// # Errors
    /// If the value is not a `T`, or the key leads into something that is not a mapping.
    pub fn get<T: DeserializeOwned>(&self, key: &str, default: T) -> Result<T, Error> {
        Ok(self.optional(key)?.unwrap_or(default))
    }

    /// The value of `key`, or `None` if it is missing or null.
    ///
    /// # Errors
    /// As for [`get`](Self::get).
    pub fn optional<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Error> {
        let wrong_type = |cause: &dyn Display| Error::wrong_type::<T>(key, self.path.display(), cause);
        let found = find(&self.root, key).map_err(|parent| wrong_type(&format_args!("`{parent}` is not a mapping")))?;
        let Some((keys, Shape::Mapping(_) | Shape::Other)) = found else { return Ok(None) };
        let mut options = yaml_options();
        // The file's other lines may hold secrets.
        options.with_snippet = false;
        serde_saphyr::with_deserializer_from_reader_with_options(&self.source[..], options, |document| {
            ValueAt { keys: &keys, value: PhantomData }.deserialize(document)
        })
        .map_err(|cause| wrong_type(&cause))
    }
}

impl fmt::Debug for YamlFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("YamlFile").field("path", &self.path).finish_non_exhaustive()
    }
}

type Mapping = BTreeMap<String, Shape>;

/// As much of a value as it takes to find a key.
#[derive(Clone)]
enum Shape {
    Null,
    Mapping(Mapping),
    Other,
}

/// The file's own keys that spell `key`, and what they lead to. They may have dots too, so each dot is tried as the end
/// of one. The error is a key that blocks the way.
fn find<'m, 'k>(mapping: &'m Mapping, key: &'k str) -> Result<Option<(Vec<&'k str>, &'m Shape)>, &'k str> {
    if let Some(shape) = mapping.get(key) {
        return Ok(Some((vec![key], shape)));
    }
    for (dot, _) in key.rmatch_indices('.') {
        let parent = &key[..dot];
        let found = match mapping.get(parent) {
            None | Some(Shape::Null) => None,
            Some(Shape::Mapping(inner)) => find(inner, &key[dot + 1..])?,
            Some(Shape::Other) => return Err(parent),
        };
        if let Some((mut keys, shape)) = found {
            keys.insert(0, parent);
            return Ok(Some((keys, shape)));
        }
    }
    Ok(None)
}

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShapeVisitor)
    }
}

struct ShapeVisitor;

macro_rules! visit_scalars {
    ($($method:ident: $scalar:ty),*) => {$(
        fn $method<E>(self, _: $scalar) -> Result<Shape, E> {
            Ok(Shape::Other)
        }
    )*};
}

impl<'de> Visitor<'de> for ShapeVisitor {
    type Value = Shape;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML value")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128);
    visit_scalars!(visit_f64: f64, visit_str: &str, visit_bytes: &[u8]);

    fn visit_unit<E>(self) -> Result<Shape, E> {
        Ok(Shape::Null)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Shape, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| Shape::Other)
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Shape, A::Error> {
        Mapping::deserialize(de::value::MapAccessDeserializer::new(entries)).map(Shape::Mapping)
    }
}

/// Reads what the keys lead to as a `T`, and passes over the rest of the document.
struct ValueAt<'a, T> {
    keys: &'a [&'a str],
    value: PhantomData<T>,
}

impl<'de, T: Deserialize<'de>> DeserializeSeed<'de> for ValueAt<'_, T> {
    type Value = Option<T>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Option<T>, D::Error> {
        if self.keys.is_empty() { T::deserialize(deserializer).map(Some) } else { deserializer.deserialize_map(self) }
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for ValueAt<'_, T> {
    type Value = Option<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a mapping")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Option<T>, A::Error> {
        let mut found = None;
        while let Some(key) = entries.next_key::<String>()? {
            if key == self.keys[0] {
                found = entries.next_value_seed(ValueAt { keys: &self.keys[1..], value: PhantomData })?;
            } else {
                entries.next_value::<IgnoredAny>()?;
            }
        }
        Ok(found)
    }
}
