//! A colour rule and a size rule judge each product, and a resource group puts their verdicts together.
//!
//! `cargo run --example product_defects`

use matchregex::groups::{Batch, ResourceBatch, ResourceGroup, Status};
use matchregex::prelude::*;
use matchregex_examples::program;
use std::process::ExitCode;
use std::time::Duration;

enum Reading {
    Camera { product: u32, at: Duration, hue: f64 },
    Gauge { product: u32, at: Duration, millimetres: f64 },
}

struct Verdict {
    product: u32,
    at: Duration,
    is_good: bool,
}

matchregex! {
    /// The hue is the same from both sides.
    struct ColourRule {
        input: Reading { Camera { product: u32, at: Duration, hue: f64 } };
        partition_by: product;
        pattern: . .;
        output: Verdict = Verdict { product, at, is_good: Max(hue) - Min(hue) <= 5.0 };
    }

    /// Two measurements average 50 mm, give or take half a millimetre.
    struct SizeRule {
        input: Reading { Gauge { product: u32, at: Duration, millimetres: f64 } };
        partition_by: product;
        pattern: . .;
        output: Verdict = Verdict { product, at, is_good: (Average(millimetres) - 50.0).abs() <= 0.5 };
    }
}

fn readings() -> Vec<Reading> {
    let camera = |second, product, hue| Reading::Camera { product, at: Duration::from_secs(second), hue };
    let gauge = |second, product, millimetres| Reading::Gauge { product, at: Duration::from_secs(second), millimetres };
    vec![
        camera(0, 1, 210.0),
        camera(1, 1, 212.0),
        camera(5, 2, 211.0),
        camera(6, 2, 240.0),
        gauge(8, 1, 50.1),
        gauge(9, 1, 49.8),
        camera(10, 3, 209.0),
        camera(11, 3, 210.0),
        gauge(13, 2, 50.0),
        gauge(14, 2, 50.2),
        // The gauge jams for ten minutes.
        gauge(620, 3, 51.2),
        gauge(621, 3, 51.4),
    ]
}

fn main() -> ExitCode {
    program::print(report())
}

fn report() -> anyhow::Result<String> {
    let group = ResourceGroup::named("inspection");
    let (colour, size) = (group.register("colour"), group.register("size"));
    let mut colour_rule = ColourRule::new().map(|verdict| colour.result(verdict.at, verdict.product, verdict.is_good));
    let mut size_rule = SizeRule::new().map(|verdict| size.result(verdict.at, verdict.product, verdict.is_good));
    let mut collector = ResourceBatch::new(&group);

    let (mut results, mut batches) = (Vec::new(), Vec::new());
    for reading in readings() {
        colour_rule.push_to(&reading, &mut results)?;
        size_rule.push_to(&reading, &mut results)?;
        collector.push_all_to(&results, &mut batches)?;
        results.clear();
    }
    collector.finish_to(&mut batches)?;
    Ok(batches.iter().map(describe).collect())
}

fn describe(batch: &Batch<Duration, u32, bool>) -> String {
    let verdict = |(rule, is_good): &(_, bool)| format!("{rule} {}", if *is_good { "good" } else { "DEFECTIVE" });
    let verdicts: Vec<String> = batch.results.iter().map(verdict).collect();
    let remark = match &batch.status {
        Status::Complete => String::new(),
        Status::Partial { missing } => format!(" (no verdict in time on {})", missing.join(", ")),
        Status::Late => " (late)".into(),
    };
    format!("product {}: {}{remark}\n", batch.key, verdicts.join(", "))
}

#[test]
fn every_verdict_is_reported_with_its_product() {
    let expected = "product 1: colour good, size good\n\
                    product 2: colour DEFECTIVE, size good\n\
                    product 3: colour good (no verdict in time on size)\n\
                    product 3: size DEFECTIVE (late)\n";
    assert_eq!(report().unwrap(), expected);
}
