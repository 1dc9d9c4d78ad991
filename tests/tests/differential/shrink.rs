//! Turns a difference into a report that is short enough to read.

use crate::compare::{Summary, compare};
use crate::script::Call;
use crate::subject::{Case, Limits};
use fastrand::Rng;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How many calls the search for a shorter script may replay in all.
const EFFORT: usize = 100_000;

/// [`compare`], whose error is the matcher, the shortest failing script found and the difference.
pub fn check(case: &Case, limits: Limits, mut script: Vec<Call>, seed: u64) -> Result<Summary, String> {
    let attempt = |script: &[Call]| {
        catch_unwind(AssertUnwindSafe(|| compare(case, limits, script, &mut Rng::with_seed(seed))))
            .unwrap_or_else(|_| Err((script.len() - 1, "a panic".to_owned())))
    };
    let (mut position, mut fault) = match attempt(&script) {
        Ok(summary) => return Ok(summary),
        Err(failure) => failure,
    };
    script.truncate(position + 1);
    let (mut cut, mut spent) = (script.len(), 0);
    while cut > 1 {
        cut = cut.div_ceil(2);
        let mut from = 0;
        while from + cut < script.len() && spent < EFFORT {
            let shorter = [&script[..from], &script[from + cut..]].concat();
            spent += shorter.len();
            match attempt(&shorter) {
                Ok(_) => from += cut,
                Err(failure) => {
                    (position, fault) = failure;
                    script = shorter[..=position].to_vec();
                }
            }
        }
    }
    let shown: String = script[script.len().saturating_sub(60)..].iter().map(|call| format!("{call}\n")).collect();
    let (name, plan, text, length) = (case.name, (case.explain)().plan, case.text, script.len());
    Err(format!("{name} ({plan:?}, {limits:?})\n{text}{length} calls, ending with\n{shown}{fault}\n"))
}
