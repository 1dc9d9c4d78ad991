//! A stream of JSON lines that can be cut back to where a checkpoint left it.

use anyhow::{Context, Result};
use serde::Serialize;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

pub struct Output {
    writer: BufWriter<Box<dyn Write>>,
    file: Option<File>,
}

impl Output {
    /// Appends to the file, after cutting off what came after `saved_length`: the input will give that again.
    pub fn open(path: Option<&Path>, saved_length: Option<u64>, otherwise: impl Write + 'static) -> Result<Self> {
        let Some(path) = path else { return Ok(Self { writer: BufWriter::new(Box::new(otherwise)), file: None }) };
        let open = || -> Result<Self> {
            let file = File::options().create(true).append(true).open(path)?;
            let metadata = file.metadata()?;
            if let Some(length) = saved_length.filter(|&length| metadata.len() > length) {
                File::options().write(true).open(path)?.set_len(length)?;
            }
            Ok(Self { writer: BufWriter::new(Box::new(file.try_clone()?)), file: metadata.is_file().then_some(file) })
        };
        open().with_context(|| format!("cannot write to {}", path.display()))
    }

    pub fn write(&mut self, record: &impl Serialize) -> Result<()> {
        serde_json::to_writer(&mut self.writer, record)?;
        Ok(self.writer.write_all(b"\n")?)
    }

    /// Makes all that was written durable. Gives the length, if this is a file.
    pub fn commit(&mut self) -> Result<Option<u64>> {
        self.writer.flush()?;
        let Some(file) = &self.file else { return Ok(None) };
        file.sync_data()?;
        Ok(Some(file.metadata()?.len()))
    }
}
