//! Lines from a file that may grow or be rotated, from standard input, or from the sample.

use crate::options::Options;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

pub const SAMPLE: &str = include_str!("sample.log");
/// Of a longer line, only this much is kept.
pub const MAX_LINE: usize = 64 << 10;
const HEAD: usize = 256;
const POLL: Duration = Duration::from_millis(100);

/// How far the input has been read.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Position {
    offset: u64,
    pub line: u64,
    /// The file's first bytes, which tell it from one that has taken its place.
    head: Vec<u8>,
}

impl Position {
    /// Whether this is a place in that file.
    fn is_in(&self, file: &mut File) -> io::Result<bool> {
        let mut head = Vec::new();
        file.take(self.head.len() as u64).read_to_end(&mut head)?;
        Ok(head == self.head && file.metadata()?.len() >= self.offset)
    }
}

#[derive(PartialEq)]
enum Kind {
    /// It ends.
    Finite,
    Followed(PathBuf),
    /// A read waits for more.
    Stream,
}

pub struct Input {
    reader: BufReader<Box<dyn AsyncRead + Unpin>>,
    kind: Kind,
    position: Position,
    /// The start of the next line, and the length of all that has been read of it.
    partial: (Vec<u8>, u64),
    is_drained: bool,
}

fn buffered(source: impl AsyncRead + Unpin + 'static) -> BufReader<Box<dyn AsyncRead + Unpin>> {
    BufReader::with_capacity(256 << 10, Box::new(source))
}

impl Input {
    /// A file is read from `saved` on, if it is still the same one. Standard input has no place to go back to.
    pub fn open(options: &Options, saved: &Position) -> Result<Self> {
        let (reader, kind, position) = match options.input.as_deref() {
            None => {
                let position = Some(saved.clone()).filter(|saved| SAMPLE.as_bytes().starts_with(&saved.head));
                let position = position.unwrap_or_default();
                let rest = SAMPLE.as_bytes().get(position.offset as usize..).unwrap_or_default();
                (buffered(rest), Kind::Finite, position)
            }
            Some(path) if path == Path::new("-") => (buffered(tokio::io::stdin()), Kind::Stream, Position::default()),
            Some(path) => {
                let (file, position) =
                    resume(path, saved).with_context(|| format!("cannot read {}", path.display()))?;
                let kind = if options.follow { Kind::Followed(path.into()) } else { Kind::Finite };
                (buffered(tokio::fs::File::from_std(file)), kind, position)
            }
        };
        Ok(Self { reader, kind, position, partial: Default::default(), is_drained: false })
    }

    pub fn position(&self) -> &Position {
        &self.position
    }

    /// Whether it has given all that there is for now.
    pub fn is_drained(&self) -> bool {
        self.is_drained
    }

    /// The next line. Cancelling this loses nothing.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>> {
        loop {
            let bytes = self.reader.fill_buf().await.context("cannot read the input")?;
            let end = bytes.iter().position(|&byte| byte == b'\n').map(|newline| newline + 1);
            let (length, (line, read)) = (end.unwrap_or(bytes.len()), &mut self.partial);
            line.extend(bytes[..length].iter().take(MAX_LINE + 1 - line.len()));
            *read += length as u64;
            self.reader.consume(length);
            self.is_drained = length == 0 || self.kind == Kind::Stream && self.reader.buffer().is_empty();
            match &self.kind {
                _ if end.is_some() => return Ok(self.end_line()),
                _ if length > 0 => {}
                Kind::Finite | Kind::Stream => return Ok(self.end_line()),
                Kind::Followed(path) => match successor(path, &self.position)? {
                    None => tokio::time::sleep(POLL).await,
                    Some(_) if self.partial.1 > 0 => return Ok(self.end_line()),
                    Some(file) => {
                        (self.reader, self.position) = (buffered(tokio::fs::File::from_std(file)), Position::default());
                    }
                },
            }
        }
    }

    fn end_line(&mut self) -> Option<Vec<u8>> {
        let (line, length) = Some(std::mem::take(&mut self.partial)).filter(|(_, length)| *length > 0)?;
        let Position { offset, line: number, head } = &mut self.position;
        head.extend(line.iter().take(HEAD - head.len()));
        (*offset, *number) = (*offset + length, *number + 1);
        Some(line)
    }
}

fn resume(path: &Path, saved: &Position) -> io::Result<(File, Position)> {
    let mut file = File::open(path)?;
    // A pipe cannot seek.
    if !file.metadata()?.is_file() {
        return Ok((file, Position::default()));
    }
    let position = if saved.is_in(&mut file)? { saved.clone() } else { Position::default() };
    file.seek(SeekFrom::Start(position.offset))?;
    Ok((file, position))
}

/// The file that is now at `path`, if it is another than the one being read.
fn successor(path: &Path, position: &Position) -> Result<Option<File>> {
    let mut file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened.with_context(|| format!("cannot read {}", path.display()))?,
    };
    // A writer stays with the old file until it has made a start on the new one.
    if file.metadata()?.len() == 0 || position.is_in(&mut file)? && position.offset > 0 {
        return Ok(None);
    }
    file.rewind()?;
    Ok(Some(file))
}
