//! The command line.

use lexopt::prelude::*;
use std::num::NonZeroUsize;
use std::path::PathBuf;

const USAGE: &str = "\
usage: cargo bench -- [OPTIONS] [NAME]...

  NAME          run only the workloads whose name contains this
  --exact       ... whose name is exactly this
  --rounds N    count the best of N rounds (default 5)
  --events N    cut each stream short after N events
  --chart       write docs/performance.svg
  --export DIR  write the standard stream and the results to DIR, for benches/peers";

pub struct Options {
    pub names: Vec<String>,
    exact: bool,
    pub rounds: usize,
    pub max_events: usize,
    pub chart: bool,
    pub export: Option<PathBuf>,
}

impl Options {
    /// `None` if there is nothing to time. Cargo passes `--bench` under `cargo bench`, and not under `cargo test`.
    pub fn from_arguments() -> Result<Option<Self>, lexopt::Error> {
        if std::env::args_os().all(|argument| argument != "--bench") {
            return Ok(None);
        }
        let mut options =
            Self { names: Vec::new(), exact: false, rounds: 5, max_events: usize::MAX, chart: false, export: None };
        let mut parser = lexopt::Parser::from_env();
        while let Some(argument) = parser.next()? {
            match argument {
                Value(name) => options.names.push(name.string()?),
                Long("exact") => options.exact = true,
                Long("rounds") => options.rounds = parser.value()?.parse::<NonZeroUsize>()?.get(),
                Long("events") => options.max_events = parser.value()?.parse::<NonZeroUsize>()?.get(),
                Long("chart") => options.chart = true,
                Long("export") => options.export = Some(parser.value()?.into()),
                Long("bench") => {}
                Long("help") | Short('h') => {
                    println!("{USAGE}");
                    return Ok(None);
                }
                _ => return Err(format!("{}\n{USAGE}", argument.unexpected()).into()),
            }
        }
        Ok(Some(options))
    }

    pub fn picks(&self, workload: &str) -> bool {
        let fits = |name: &String| if self.exact { workload == name } else { workload.contains(name) };
        self.names.is_empty() || self.names.iter().any(fits)
    }
}
