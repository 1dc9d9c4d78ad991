//! Facts from around the events, for `let`, `params` and predicates: a request's origin and user agent, and settings.

mod origin;
mod settings;
mod user_agent;
mod yaml;

pub use origin::origin_ip;
pub use settings::{optional_property, optional_var, property, set_property, var};
pub use user_agent::{Device, Software, UserAgentRules};
pub use yaml::YamlFile;

use serde_saphyr::options::NonFiniteFloatPolicy;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

/// Why a file could not be loaded or a setting could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// A file is missing, unreadable or malformed.
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A setting is there, but not of the type asked for.
    WrongType {
        /// The setting's name.
        key: String,
        /// Where it was looked up: the environment, the properties or a file.
        place: String,
        /// The type asked for.
        expected: &'static str,
        /// Why the value is not one.
        cause: String,
    },
}

impl Error {
    fn file(path: &Path, cause: impl Display) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }

    fn wrong_type<T>(key: &str, place: impl Display, cause: impl Display) -> Self {
        let expected = std::any::type_name::<T>();
        Self::WrongType { key: key.to_owned(), place: place.to_string(), expected, cause: cause.to_string() }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File { path, cause } => write!(f, "cannot load {}: {cause}", path.display()),
            Self::WrongType { key, place, expected, cause } => {
                write!(f, "`{key}` in {place} is not a valid `{expected}`: {cause}")
            }
        }
    }
}

impl std::error::Error for Error {}

fn yaml_options() -> serde_saphyr::Options {
    serde_saphyr::options! {
        // As in YAML 1.2, `no` and `on` are text, and `.inf` is a number.
        strict_booleans: true,
        non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
        // Otherwise even a value that is passed over must decode to UTF-8.
        ignore_binary_tag_for_string: true,
    }
}
