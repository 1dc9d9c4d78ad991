//! The rules between their input and their outputs, and the checkpoint that ties the three together.

use crate::input::{MAX_LINE, Position};
use crate::log::Log;
use crate::options::Options;
use crate::output::Output;
use crate::rules::{Alert, Detections};
use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;
use matchregex::chain::Reorder;
use matchregex::prelude::*;
use matchregex::rules::RuleMatch;
use metrics::{counter, gauge};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusRecorder};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::io;
use std::time::Duration;

/// How much older than the newest a line may be.
const DISORDER: Duration = Duration::from_secs(5);
/// Addresses and user names come from outside.
const MAX_KEYS: usize = 1_000_000;

/// What is saved with the rules' state.
#[derive(Default, Serialize, Deserialize)]
struct Progress {
    input: Position,
    /// The rules' time as of the last line.
    latest: Option<Timestamp>,
    alerts_length: Option<u64>,
    rejects_length: Option<u64>,
}

pub struct Service<'o> {
    options: &'o Options,
    rules: Reorder<Detections>,
    progress: Progress,
    alerts: Output,
    rejects: Output,
    recorder: PrometheusRecorder,
    unsaved_lines: u64,
    has_changed: bool,
}

impl<'o> Service<'o> {
    pub fn start(options: &'o Options) -> Result<Self> {
        let (mut rules, mut progress) =
            (Detections::new().with_max_partitions(MAX_KEYS).reorder(DISORDER), Progress::default());
        if let Some(path) = &options.state {
            let saved = rules.load_from_file_with(path).with_context(|| format!("cannot load {}", path.display()))?;
            progress = saved.unwrap_or_default();
            rules.inner().rule_changes().iter().for_each(|change| eprintln!("note: {change}"));
        }
        let alerts = Output::open(options.alerts.as_deref(), progress.alerts_length, io::stdout())?;
        let rejects = Output::open(options.rejects.as_deref(), progress.rejects_length, io::stderr())?;
        let recorder = PrometheusBuilder::new().build_recorder();
        let mut service =
            Self { options, rules, progress, alerts, rejects, recorder, unsaved_lines: 0, has_changed: true };
        // Without this, a crash before the first checkpoint would leave alerts that nothing cuts off.
        service.checkpoint()?;
        Ok(service)
    }

    pub fn position(&self) -> &Position {
        &self.progress.input
    }

    /// Takes a line, after which the input is at `position`.
    pub fn take(&mut self, bytes: &[u8], position: &Position) -> Result<()> {
        self.progress.input.clone_from(position);
        (self.unsaved_lines, self.has_changed) = (self.unsaved_lines + 1, true);
        let text = String::from_utf8_lossy(bytes);
        let (text, line) = (text.trim_start_matches('\u{feff}').trim(), position.line);
        let log = match bytes.len() {
            ..=MAX_LINE => Log::parse(text, line, self.progress.latest.unwrap_or_else(Timestamp::now)),
            _ => Err(anyhow!("longer than {MAX_LINE} bytes")),
        };
        match log {
            _ if text.is_empty() => {}
            Err(error) => self.reject(line, "bad", &format!("{error:#}"), text)?,
            Ok(log) => self.push(log, text)?,
        }
        if self.unsaved_lines >= self.options.save_every { self.checkpoint() } else { Ok(()) }
    }

    fn push(&mut self, mut log: Log, text: &str) -> Result<()> {
        for _ in 0..log.unfold_repeats() {
            let error = self.call(|rules, alerts| rules.push_to(&log, alerts))?;
            if let Some(refusal) = error.filter(|error| error.consumed() == 0) {
                return self.reject(log.line, "refused", &refusal.to_string(), text);
            }
        }
        // The line's own time may still be in doubt, and `wait` must not vouch for that.
        self.progress.latest = self.rules.now().and_then(|now| now.checked_add(DISORDER).ok());
        Ok(())
    }

    /// Lets event time run on while no line comes, so that held lines and absences are reported.
    pub fn wait(&mut self, idle: Duration) -> Result<()> {
        let now = self.progress.latest.and_then(|latest| latest.checked_add(idle).ok());
        if let Some(now) = now.filter(|&now| self.rules.next_deadline().is_some_and(|deadline| deadline <= now)) {
            self.call(|rules, alerts| rules.advance_clock_to(now, alerts))?;
            self.has_changed = true;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.call(|rules, alerts| rules.finish_to(alerts))?;
        self.has_changed = true;
        self.checkpoint()
    }

    /// Makes one call of the rules, and writes what comes of it. Gives its error.
    fn call(
        &mut self,
        call: impl FnOnce(&mut Reorder<Detections>, &mut Vec<RuleMatch<Alert>>) -> Result<(), matchregex::Error>,
    ) -> Result<Option<matchregex::Error>> {
        let mut alerts = Vec::new();
        let error = call(&mut self.rules, &mut alerts).err();
        for RuleMatch { rule, output: Alert { severity, summary, evidence } } in alerts {
            let alert = json!({ "rule": rule, "severity": severity, "summary": summary, "evidence": evidence });
            self.alerts.write(&alert).context("cannot write an alert")?;
        }
        for (log, error) in self.rules.take_refused() {
            self.reject(log.line, "refused", &error.to_string(), &serde_json::to_string(&log)?)?;
        }
        if let Some(error @ matchregex::Error::InRule { .. }) = &error {
            eprintln!("warning: {error}");
        }
        Ok(error)
    }

    fn reject(&mut self, line: u64, kind: &'static str, cause: &str, text: &str) -> Result<()> {
        metrics::with_local_recorder(&self.recorder, || counter!("detect_rejects_total", "kind" => kind).increment(1));
        self.rejects.write(&json!({ "line": line, "cause": cause, "text": text })).context("cannot write a reject")
    }

    /// The outputs go to disk first. After a crash between the two steps, the older state cuts them back.
    pub fn checkpoint(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.has_changed) {
            return Ok(());
        }
        self.progress.alerts_length = self.alerts.commit().context("cannot write an alert")?;
        self.progress.rejects_length = self.rejects.commit().context("cannot write a reject")?;
        if let Some(path) = &self.options.state {
            self.rules
                .save_to_file_with(path, &self.progress)
                .with_context(|| format!("cannot save {}", path.display()))?;
        }
        metrics::with_local_recorder(&self.recorder, || self.report());
        self.unsaved_lines = 0;
        let Some(path) = &self.options.metrics else { return Ok(()) };
        let (draft, text) = (path.with_extension("tmp"), self.recorder.handle().render());
        let written = std::fs::write(&draft, text).and_then(|()| std::fs::rename(draft, path));
        written.with_context(|| format!("cannot write {}", path.display()))
    }

    fn report(&self) {
        counter!("detect_lines_total").increment(self.unsaved_lines);
        gauge!("detect_held_lines").set(self.rules.buffered() as f64);
        for (rule, counters) in self.rules.inner().counters() {
            let labels = [("rule", rule.to_owned())];
            counter!("detect_rule_events_total", &labels).absolute(counters.events);
            counter!("detect_rule_matches_total", &labels).absolute(counters.matches);
            counter!("detect_rule_ended_runs_total", &labels).absolute(counters.ended_runs);
            counter!("detect_rule_errors_total", &labels).absolute(counters.errors);
            gauge!("detect_rule_live_runs", &labels).set(counters.live_runs as f64);
        }
    }
}
