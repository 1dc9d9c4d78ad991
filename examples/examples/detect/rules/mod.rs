//! The set of rules, and what they all share. Each group of rules has a file of its own.

mod accounts;
mod ssh;
mod system;
mod web;

use crate::log::Log;
use Severity::{Critical, High, Low, Medium};
use jiff::Timestamp;
use matchregex::prelude::*;
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Low,
    Medium,
    High,
    Critical,
}

pub struct Alert {
    pub severity: Severity,
    pub summary: String,
    pub evidence: Vec<Log>,
}

impl Severity {
    fn alert(self, summary: impl Into<String>, evidence: Vec<Log>) -> Alert {
        Alert { severity: self, summary: summary.into(), evidence }
    }

    /// An alert on one line.
    fn about(self, summary: impl Into<String>, log: &Log) -> Alert {
        self.alert(summary, vec![log.clone()])
    }
}

impl From<Guesses> for Alert {
    fn from(Guesses { address, failures }: Guesses) -> Self {
        Medium.alert(format!("{address} is guessing passwords"), failures)
    }
}

matchregex! {
    pub struct Detections {
        input: Log { time: Timestamp, host: String, program: String, message: String };
        time: time;
        output: Alert;

        use ssh::rules;
        use accounts::rules;
        use web::rules;
        use system::rules;
    }
}
