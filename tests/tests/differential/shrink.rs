//! Turns a difference into a report that is short enough to read.

use crate::script::Call;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How many calls the search for a shorter script may replay in all.
const EFFORT: usize = 60_000;

/// A position in a script, and what went wrong there.
pub type Fault = (usize, String);

/// Runs `compare` on the script. The error is the shortest failing script found, and the difference.
pub fn check<T>(mut script: Vec<Call>, compare: impl Fn(&[Call]) -> Result<T, Fault>) -> Result<T, String> {
    let attempt = |script: &[Call]| {
        catch_unwind(AssertUnwindSafe(|| compare(script)))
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
    Err(format!("{} calls, ending with\n{shown}{fault}\n", script.len()))
}
