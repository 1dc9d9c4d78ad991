//! A user agent's browser, operating system and device, by the rules of uap-core.

use super::{Error, yaml_options};
use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use ua_parser::{Extractor, Regexes};

/// Where Debian and Ubuntu install the rules.
const SYSTEM_RULES: &str = "/usr/share/uap-core/regexes.yaml";

/// What uap-core calls anything that no rule fits.
const UNKNOWN: &str = "Other";

/// The compiled rules of a uap-core `regexes.yaml`. Loading is slow and cloning is cheap, so load them once.
#[derive(Clone)]
pub struct UserAgentRules(Arc<Extractor<'static>>);

/// A browser or an operating system.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Software {
    /// Such as `Firefox` or `Android`; `Other` if no rule fits.
    pub family: String,
    /// Such as `17.4.1`.
    pub version: Option<String>,
}

/// The hardware that a user agent runs on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Device {
    /// Such as `iPhone`, or `Spider` for a crawler; `Other` if no rule fits.
    pub family: String,
    /// Such as `Apple`.
    pub brand: Option<String>,
    /// Such as `SM-S918B`.
    pub model: Option<String>,
}

impl UserAgentRules {
    /// Loads a `regexes.yaml`.
    ///
    /// # Errors
    /// If the file cannot be read, does not hold uap-core's three lists, or has a rule that does not compile.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|cause| Error::file(path, cause))?;
        let rules: Regexes<'static> =
            serde_saphyr::from_reader_with_options(file, yaml_options()).map_err(|cause| Error::file(path, cause))?;
        Ok(Self(Arc::new(Extractor::try_from(rules).map_err(|cause| Error::file(path, cause))?)))
    }

    /// The rules of the system's `uap-core` package, loaded on the first call.
    ///
    /// # Errors
    /// If the package is not installed.
    pub fn system() -> Result<Self, Error> {
        static RULES: OnceLock<Result<UserAgentRules, Error>> = OnceLock::new();
        let load = || match Path::new(SYSTEM_RULES) {
            path if path.exists() => Self::open(path),
            path => Err(Error::file(path, "install the uap-core package, or name a file with `UserAgentRules::open`")),
        };
        RULES.get_or_init(load).clone()
    }

    /// The browser, or other client, that sent `user_agent`.
    pub fn browser(&self, user_agent: &str) -> Software {
        self.0.ua.extract(user_agent).map_or_else(Software::unknown, |found| {
            Software::new(found.family, [found.major, found.minor, found.patch, found.patch_minor])
        })
    }

    /// The operating system that it runs on.
    pub fn os(&self, user_agent: &str) -> Software {
        self.0.os.extract(user_agent).map_or_else(Software::unknown, |found| {
            let parts = [&found.major, &found.minor, &found.patch, &found.patch_minor];
            Software::new(found.os, parts.map(Option::as_deref))
        })
    }

    /// The device that it runs on.
    pub fn device(&self, user_agent: &str) -> Device {
        match self.0.dev.extract(user_agent).map(ua_parser::device::ValueRef::into_owned) {
            Some(found) => Device { family: found.device, brand: found.brand, model: found.model },
            None => Device { family: UNKNOWN.into(), brand: None, model: None },
        }
    }
}

impl fmt::Debug for UserAgentRules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UserAgentRules").finish_non_exhaustive()
    }
}

impl Software {
    fn new(family: Cow<'_, str>, version: [Option<&str>; 4]) -> Self {
        let parts: Vec<&str> = version.into_iter().map_while(|part| part).collect();
        Self { family: family.into_owned(), version: (!parts.is_empty()).then(|| parts.join(".")) }
    }

    fn unknown() -> Self {
        Self { family: UNKNOWN.into(), version: None }
    }
}
