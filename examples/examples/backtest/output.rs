//! The matches as CSV or Parquet.

use crate::search::Alert;
use anyhow::{Context, Result, bail, ensure};
use matchregex::arrow::Record;
use matchregex_examples::table;
use parquet::arrow::ArrowWriter;
use std::path::{Path, PathBuf};

pub struct Target {
    path: PathBuf,
    is_parquet: bool,
}

impl Target {
    pub fn new(path: PathBuf) -> Result<Self> {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "csv" || extension == "parquet" => {
                Ok(Self { is_parquet: extension == "parquet", path })
            }
            _ => bail!("{} must end in .csv or .parquet", path.display()),
        }
    }

    pub fn ensure_is_not(&self, input: &Path) -> Result<()> {
        let is_same =
            self.path.canonicalize().is_ok_and(|output| input.canonicalize().is_ok_and(|input| input == output));
        ensure!(!is_same, "the output would overwrite the input, {}", input.display());
        Ok(())
    }

    pub fn write(&self, alerts: &[Alert]) -> Result<()> {
        let bytes = if self.is_parquet { to_parquet(alerts)? } else { to_csv(alerts)?.into_bytes() };
        std::fs::write(&self.path, bytes).with_context(|| format!("cannot write {}", self.path.display()))
    }
}

fn to_parquet(alerts: &[Alert]) -> Result<Vec<u8>> {
    let batch = Alert::to_record_batch(alerts)?;
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None)?;
    writer.write(&batch)?;
    Ok(writer.into_inner()?)
}

/// Times are in UTC, and midnight is left out.
pub fn to_csv(alerts: &[Alert]) -> Result<String> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(["symbol", "start", "end", "days", "top"])?;
    for Alert { symbol, start, end, days, top } in alerts {
        let [start, end] = [start, end].map(|time| time.to_string().replace("T00:00:00Z", ""));
        csv.write_record([table::as_text_cell(symbol), start, end, days.to_string(), top.to_string()])?;
    }
    Ok(String::from_utf8(csv.into_inner()?)?)
}
