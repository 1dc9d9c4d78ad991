//! Typed look-ups. A missing key gives the default, or `None`; a value of the wrong type never does.

use super::Error;
use std::collections::BTreeMap;
use std::env::VarError;
use std::fmt::Display;
use std::str::FromStr;
use std::sync::{PoisonError, RwLock};

/// The environment variable `name`, or `default` if it is not set.
///
/// # Errors
/// If the value does not parse as a `T`.
pub fn var<T: FromStr<Err: Display>>(name: &str, default: T) -> Result<T, Error> {
    Ok(optional_var(name)?.unwrap_or(default))
}

/// The environment variable `name`, or `None` if it is not set.
///
/// # Errors
/// If the value does not parse as a `T`.
pub fn optional_var<T: FromStr<Err: Display>>(name: &str) -> Result<Option<T>, Error> {
    const PLACE: &str = "the environment";
    match std::env::var(name) {
        Ok(text) => parse(name, PLACE, &text).map(Some),
        Err(VarError::NotPresent) => Ok(None),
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
    Ok(optional_property(key)?.unwrap_or(default))
}

/// The property `key`, or `None` if [`set_property`] has not set it.
///
/// # Errors
/// If the value does not parse as a `T`.
pub fn optional_property<T: FromStr<Err: Display>>(key: &str) -> Result<Option<T>, Error> {
    let properties = PROPERTIES.read().unwrap_or_else(PoisonError::into_inner);
    properties.get(key).map(|text| parse(key, "the properties", text)).transpose()
}

fn parse<T: FromStr<Err: Display>>(key: &str, place: &str, text: &str) -> Result<T, Error> {
    text.parse().map_err(|cause| Error::wrong_type::<T>(key, place, cause))
}
