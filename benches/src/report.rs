//! The main table, as text and as files.

use crate::streams::Tick;
use std::path::Path;
use std::{fmt, fs, io};

pub const HEADING: &str = "\
ns for each event, and speed relative to by hand: above 1x is faster
workload               plan         outputs   by hand             push         push_all         iterator";

/// One workload's times, in ns for each event.
pub struct Row {
    pub name: &'static str,
    pub plan: String,
    pub outputs: u64,
    pub by_hand: f64,
    pub push: f64,
    pub push_all: f64,
    pub iterator: f64,
}

impl Row {
    fn times(&self) -> [f64; 3] {
        [self.push, self.push_all, self.iterator]
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:22} {:10} {:9} {:9.2}", self.name, self.plan, self.outputs, self.by_hand)?;
        self.times().iter().try_for_each(|time| write!(f, " {time:9.2} {:5.2}x", self.by_hand / time))
    }
}

pub fn print_mean(of: &str, rows: &[Row]) {
    if rows.len() < 2 {
        return;
    }
    print!("{:53}", format!("  geometric mean of {of} ({})", rows.len()));
    for way in 0..3 {
        let sum_of_logs: f64 = rows.iter().map(|row| (row.by_hand / row.times()[way]).ln()).sum();
        print!(" {:15.2}x", (sum_of_logs / rows.len() as f64).exp());
    }
    println!();
}

/// Writes `results.csv`, and `events.bin`: each event's key, price and kind as little-endian 32-bit integers.
pub fn export(folder: &Path, rows: &[Row], events: &[Tick]) -> io::Result<()> {
    let lines = rows.iter().map(|row| format!("{},{},{},{}\n", row.name, row.outputs, row.push, row.push_all));
    let fields = events.iter().flat_map(|tick| [tick.key.cast_signed(), tick.price, tick.kind.into()]);
    fs::create_dir_all(folder)?;
    fs::write(folder.join("results.csv"), format!("workload,outputs,push,push_all\n{}", lines.collect::<String>()))?;
    fs::write(folder.join("events.bin"), fields.flat_map(i32::to_le_bytes).collect::<Vec<u8>>())
}
