//! Times each workload beside a hand-written twin, and checks that their results agree.
#![deny(unsafe_code)]

mod allocator;
mod bench;
mod chart;
mod options;
mod report;
mod streams;
mod workloads;

use bench::Bench;
use options::Options;
use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let Some(options) = Options::from_arguments()? else { return Ok(()) };
    let mut bench = Bench::new(&options);

    workloads::reference(&mut bench);
    report::print_mean("reference workloads", &bench.rows);
    let reference_count = bench.rows.len();
    workloads::wide(&mut bench);
    if bench.rows.len() > reference_count {
        report::print_mean("all workloads", &bench.rows);
    }
    workloads::overheads(&mut bench);
    workloads::snapshots(&mut bench);
    if !bench.has_run() {
        return Err(
            format!("no workload is named {:?}; the names are: {}", options.names, bench.skipped.join(" ")).into()
        );
    }

    if options.chart {
        chart::draw(&bench.rows, &Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/performance.svg"))?;
    }
    if let Some(folder) = &options.export {
        report::export(folder, &bench.rows, &bench.truncated(streams::ticks()))?;
    }
    Ok(())
}
