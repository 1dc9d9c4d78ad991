//! A program's edges: its arguments, its input file and its standard output.

use anyhow::{Context, Result, bail};
use lexopt::Arg::{Long, Short, Value};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(Default)]
pub struct Arguments {
    file: Option<PathBuf>,
    /// The value of `--plot`.
    pub plot: Option<PathBuf>,
    /// Whether `--rows` was given.
    pub rows: bool,
}

impl Arguments {
    /// Gives `read` the text of the file, or of the sample if there is no file, and a list for notes on what it left
    /// out. Those go to standard error. They and an error name the file.
    pub fn read<T>(
        &self,
        sample: impl FnOnce() -> String,
        read: impl FnOnce(&str, &mut Vec<String>) -> Result<T>,
    ) -> Result<T> {
        let (name, bytes) = match &self.file {
            Some(path) => {
                let name = path.display().to_string();
                let bytes = std::fs::read(path).with_context(|| format!("cannot read {name}"))?;
                (name, bytes)
            }
            None => ("the sample".to_owned(), sample().into_bytes()),
        };
        let mut notes = Vec::new();
        let result = read(&encoding_rs::UTF_8.decode(&bytes).0, &mut notes);
        let notes: String = notes.iter().map(|note| format!("note: {name}: {note}\n")).collect();
        write(&notes, io::stderr())?;
        result.context(name)
    }
}

/// Runs a program that takes `[FILE]`, and `--plot` and `--rows` if its `usage` says so, and prints the text that it returns.
pub fn run(usage: &str, program: impl FnOnce(Arguments) -> Result<String>) -> ExitCode {
    print(match parse(usage, lexopt::Parser::from_env()) {
        Ok(Some(arguments)) => program(arguments),
        Ok(None) => Ok(format!("usage: {usage}\n")),
        Err(error) => Err(anyhow::anyhow!("{error}\nusage: {usage}")),
    })
}

/// `None` asks for help.
fn parse(usage: &str, mut parser: lexopt::Parser) -> Result<Option<Arguments>> {
    let mut arguments = Arguments::default();
    while let Some(argument) = parser.next()? {
        match argument {
            Short('h') | Long("help") => return Ok(None),
            Long("plot") if usage.contains("--plot") => arguments.plot = Some(parser.value()?.into()),
            Long("rows") if usage.contains("--rows") => arguments.rows = true,
            Value(file) if arguments.file.is_none() => arguments.file = Some(file.into()),
            other => bail!(other.unexpected()),
        }
    }
    Ok(Some(arguments))
}

/// Prints a program's text, or its error.
pub fn print(result: Result<String>) -> ExitCode {
    match result.and_then(|text| write(&text, io::stdout())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // If standard error is closed too, the exit code is all that is left.
            let _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn write(text: &str, mut output: impl Write) -> Result<()> {
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write the output"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(usage: &str, words: &[&str]) -> Result<Option<Arguments>> {
        parse(usage, lexopt::Parser::from_args(words))
    }

    #[test]
    fn a_closed_pipe_is_no_error_but_a_full_output_is() {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        write("text", writer).unwrap();
        assert_eq!(write("text", &mut [0_u8; 2][..]).unwrap_err().to_string(), "cannot write the output");
    }

    #[test]
    fn arguments_come_in_any_order() {
        let arguments = parsed("x [FILE] [--plot SVG]", &["--plot", "a.svg", "b.csv"]).unwrap().unwrap();
        assert_eq!((arguments.plot, arguments.file), (Some("a.svg".into()), Some("b.csv".into())));
        assert!(parsed("x [FILE] [--rows]", &["b.csv", "--rows"]).unwrap().unwrap().rows);
        assert!(parsed("x [FILE]", &["--help"]).unwrap().is_none());
    }

    #[test]
    fn stray_arguments_are_refused() {
        assert!(parsed("x [FILE]", &["--plot", "a.svg"]).is_err());
        assert!(parsed("x [FILE]", &["--rows"]).is_err());
        assert!(parsed("x [FILE]", &["a.csv", "b.csv"]).is_err());
        assert!(parsed("x [FILE] [--plot SVG]", &["--plot"]).is_err());
    }

    #[test]
    fn a_file_is_decoded_and_named_in_errors() {
        let path = std::env::temp_dir().join(format!("matchregex-utf16-{}.csv", std::process::id()));
        let arguments = Arguments { file: Some(path.clone()), ..Arguments::default() };
        let read = || arguments.read(String::new, |text, _| Ok(text.to_owned()));
        std::fs::write(&path, b"\xff\xfeo\0k\0").unwrap();
        assert_eq!(read().unwrap(), "ok");
        std::fs::remove_file(&path).unwrap();
        assert_eq!(read().unwrap_err().to_string(), format!("cannot read {}", path.display()));
    }
}
