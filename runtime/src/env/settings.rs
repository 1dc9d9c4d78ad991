//! Typed look-ups with a default. A missing key gives the default; a value of the wrong type never does.

use super::{Error, read_yaml};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::env::VarError;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::{PoisonError, RwLock};

/// The environment variable `name`, or `default` if it is not set.
///
/// # Errors
/// If the value does not parse as a `T`.
pub fn var<T: FromStr<Err: Display>>(name: &str, default: T) -> Result<T, Error> {
    const PLACE: &str = "the environment";
    match std::env::var(name) {
        Ok(text) => parse(name, PLACE, &text),
        Err(VarError::NotPresent) => Ok(default),
        Err(VarError::NotUnicode(_)) => Err(Error::wrong_type::<T>(name, PLACE, "it is not Unicode")),
    }
}

static PROPERTIES: RwLock<BTreeMap<String, String>> = RwLock::new(BTreeMap::new());

/// Sets a property for the whole process. Unlike the environment, properties are safe to set while threads run.
pub fn set_property(key: impl Into<String>, value: impl Display) {
    let (key, value) = (key.into(), value.to_string());
    PROPERTIES.write().unwrap_or_else(PoisonError::into_inner).insert(key, value);
}

/// The property `key`, or `default` if [`set_property`] has not set it.
///
/// # Errors
/// If the value does not parse as a `T`.
pub fn property<T: FromStr<Err: Display>>(key: &str, default: T) -> Result<T, Error> {
    let properties = PROPERTIES.read().unwrap_or_else(PoisonError::into_inner);
    properties.get(key).map_or(Ok(default), |text| parse(key, "the properties", text))
}

fn parse<T: FromStr<Err: Display>>(key: &str, place: &str, text: &str) -> Result<T, Error> {
    text.parse().map_err(|cause| Error::wrong_type::<T>(key, place, cause))
}

/// The settings in a YAML file, read once.
#[derive(Clone, Debug)]
pub struct YamlFile {
    path: PathBuf,
    root: Map<String, Value>,
}

impl YamlFile {
    /// Reads a file that holds one mapping, or nothing.
    ///
    /// # Errors
    /// If the file cannot be read, is not such YAML, or repeats a key.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Ok(Self { path: path.to_owned(), root: read_yaml::<Option<_>>(path)?.unwrap_or_default() })
    }

    /// The value of `key`, or `default` if it is missing or null. Dots lead into mappings, as in `limits.price`.
    ///
    /// # Errors
    /// If the value is not a `T`, or the key leads into something that is not a mapping.
    pub fn get<T: DeserializeOwned>(&self, key: &str, default: T) -> Result<T, Error> {
        let wrong_type = |cause: &dyn Display| Error::wrong_type::<T>(key, self.path.display(), cause);
        match find(&self.root, key) {
            Ok(None | Some(Value::Null)) => Ok(default),
            Ok(Some(value)) => T::deserialize(value).map_err(|cause| wrong_type(&cause)),
            Err(parent) => Err(wrong_type(&format_args!("`{parent}` is not a mapping"))),
        }
    }
}

/// A file's own keys may have dots too, so each dot is tried as the end of one. The error is a key that blocks the way.
fn find<'v, 'k>(mapping: &'v Map<String, Value>, key: &'k str) -> Result<Option<&'v Value>, &'k str> {
    if let Some(value) = mapping.get(key) {
        return Ok(Some(value));
    }
    for (dot, _) in key.rmatch_indices('.') {
        let found = match mapping.get(&key[..dot]) {
            None | Some(Value::Null) => None,
            Some(Value::Object(inner)) => find(inner, &key[dot + 1..])?,
            Some(_) => return Err(&key[..dot]),
        };
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}
