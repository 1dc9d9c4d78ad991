//! Finds the double tops in a Parquet file of closing prices, on all cores.
//!
//! `cargo run --release --features parquet --example backtest -- [FILE.parquet] [--output FILE] [--threads N]`
//!
//! The file has the columns `Date`, `Close` and `Stock` (or `Symbol` or `Ticker`), and no other is read. Without one, the
//! program makes up a sample. If each stock's rows are in order of date, they stream through; otherwise they are sorted in
//! memory. The matches go to standard output as CSV, or to a file that ends in `.csv` or `.parquet`.

mod input;
mod output;
mod routing;
mod search;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result, bail};
use input::Source;
use lexopt::Arg::{Long, Short, Value};
use lexopt::ValueExt;
use matchregex_examples::program;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

const USAGE: &str = "usage: backtest [FILE.parquet] [--output FILE.csv|FILE.parquet] [--threads N]";

#[derive(Default)]
struct Options {
    file: Option<PathBuf>,
    output: Option<output::Target>,
    threads: Option<NonZero<u8>>,
}

/// `None` asks for help.
fn parse(mut parser: lexopt::Parser) -> Result<Option<Options>> {
    let mut options = Options::default();
    while let Some(argument) = parser.next()? {
        match argument {
            Short('h') | Long("help") => return Ok(None),
            Long("output") => options.output = Some(output::Target::new(parser.value()?.into())?),
            Long("threads") => options.threads = Some(parser.value()?.parse()?),
            Value(file) if options.file.is_none() => options.file = Some(file.into()),
            other => bail!(other.unexpected()),
        }
    }
    Ok(Some(options))
}

fn run(Options { file, output, threads }: Options) -> Result<String> {
    if let Some((file, output)) = file.as_ref().zip(output.as_ref()) {
        output.ensure_is_not(file)?;
    }
    let threads = threads.map(NonZero::from).or(std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let source = file.map_or(Source::Sample, Source::File);
    let alerts = search::find(&source, threads).with_context(|| source.to_string())?;
    output.map_or_else(|| output::to_csv(&alerts), |target| target.write(&alerts).map(|()| String::new()))
}

fn main() -> ExitCode {
    program::print(match parse(lexopt::Parser::from_env()) {
        Ok(Some(options)) => run(options),
        Ok(None) => Ok(format!("{USAGE}\n")),
        Err(error) => Err(anyhow::anyhow!("{error}\n{USAGE}")),
    })
}
