//! The command line.

use lexopt::prelude::*;
use std::path::PathBuf;

pub const USAGE: &str = "\
usage: detect [FILE | -] [OPTIONS]

  --follow          wait for more at the end of FILE, also after it is rotated
  --alerts FILE     append alerts here, in place of standard output
  --rejects FILE    append bad and late lines here, in place of standard error
  --state FILE      save the rules' state and the place in the input here, and go on from it
  --save-every N    save after N lines, as well as each second (default 100000)
  --metrics FILE    keep the counters here, in Prometheus's text format";

#[derive(Default)]
pub struct Options {
    pub input: Option<PathBuf>,
    pub follow: bool,
    pub alerts: Option<PathBuf>,
    pub rejects: Option<PathBuf>,
    pub state: Option<PathBuf>,
    pub save_every: u64,
    pub metrics: Option<PathBuf>,
}

impl Options {
    /// `None` asks for help.
    pub fn parse(mut parser: lexopt::Parser) -> Result<Option<Self>, lexopt::Error> {
        let mut options = Self { save_every: 100_000, ..Self::default() };
        while let Some(argument) = parser.next()? {
            match argument {
                Short('h') | Long("help") => return Ok(None),
                Long("follow") => options.follow = true,
                Long("alerts") => options.alerts = Some(parser.value()?.into()),
                Long("rejects") => options.rejects = Some(parser.value()?.into()),
                Long("state") => options.state = Some(parser.value()?.into()),
                Long("save-every") => options.save_every = parser.value()?.parse()?,
                Long("metrics") => options.metrics = Some(parser.value()?.into()),
                Value(file) if options.input.is_none() => options.input = Some(file.into()),
                other => return Err(other.unexpected()),
            }
        }
        if options.alerts.is_some() && options.alerts == options.rejects {
            return Err("`--alerts` and `--rejects` need different files".into());
        }
        Ok(Some(options))
    }
}
