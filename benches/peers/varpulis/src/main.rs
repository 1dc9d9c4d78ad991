//! kinds, peak and rise_within on Varpulis. Arguments: WORKLOAD EVENTS_FILE ROUNDS. Prints ns for each event, and the
//! matches.
//!
//! Each key gets an engine of its own, picked by index, which is faster than Varpulis's own partitioning.

use rustc_hash::FxHashMap;
use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};
use varpulis_core::{Event, Value, ast::Expr};
use varpulis_sase::CompareOp::{self, Eq, Ge, Gt, Le, Lt};
use varpulis_sase::{EmissionMode, ExprEvaluator, Predicate, SaseEngine, SasePattern, SelectionStrategy, SharedEvent};

const KEYS: usize = 400;

fn step(alias: &str, predicate: Option<Predicate>) -> SasePattern {
    SasePattern::Event { event_type: "Tick".into(), predicate, alias: Some(alias.into()) }
}

fn adjacent(steps: Vec<SasePattern>) -> SaseEngine {
    SaseEngine::new(SasePattern::Seq(steps))
        .with_strategy(SelectionStrategy::StrictContiguous)
        .with_emission_mode(EmissionMode::Longest)
        .with_max_kleene_events(u32::MAX)
}

fn kinds() -> SaseEngine {
    let kind = |op: CompareOp, value| Predicate::Compare { field: "kind".into(), op, value: Value::Int(value) };
    let work = step("work", Some(Predicate::And(kind(Ge, 1).into(), kind(Le, 3).into())));
    adjacent(vec![
        step("open", Some(kind(Eq, 0))),
        SasePattern::KleenePlus(work.into()),
        step("close", Some(kind(Eq, 4))),
    ])
}

fn peak() -> SaseEngine {
    let price = |op, alias: &str| {
        Some(Predicate::CompareRef { field: "price".into(), op, ref_alias: alias.into(), ref_field: "price".into() })
    };
    adjacent(vec![step("before", None), step("top", price(Gt, "before")), step("after", price(Lt, "top"))])
}

/// `price >= first.price + 20` in native code, which is faster than Varpulis's interpreter.
struct Risen;

impl ExprEvaluator for Risen {
    fn eval(&self, _: &Expr, event: &Event, taken: &FxHashMap<String, SharedEvent>) -> Option<Value> {
        Some(Value::Bool(event.get_int("price")? >= taken.get("first")?.get_int("price")? + 20))
    }
}

fn rise_within() -> SaseEngine {
    let steps = SasePattern::Seq(vec![step("first", None), step("risen", Some(Predicate::Expr(Expr::Null.into())))]);
    let mut engine = SaseEngine::new(SasePattern::Within(steps.into(), Duration::from_secs(4)))
        .with_strategy(SelectionStrategy::SkipTillNextMatch)
        .with_event_time();
    engine.set_evaluator(Arc::new(Risen));
    engine
}

/// Each event with its key. An event's index is its time in ms.
fn decode(bytes: &[u8]) -> Vec<(usize, SharedEvent)> {
    let [event_type, price_field, kind_field] = ["Tick", "price", "kind"].map(Arc::<str>::from);
    let event = |(fields, index): (&[[u8; 4]; 3], i64)| {
        let [key, price, kind] = fields.map(|field| i64::from(i32::from_le_bytes(field)));
        let time = chrono::DateTime::UNIX_EPOCH + chrono::TimeDelta::milliseconds(index);
        let event = Event::with_capacity_at(event_type.clone(), 2, time);
        (key as usize, Arc::new(event.with_field(price_field.clone(), price).with_field(kind_field.clone(), kind)))
    };
    bytes.as_chunks().0.as_chunks().0.iter().zip(0..).map(event).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, workload, file, rounds] = &arguments[..] else { return Err("expected WORKLOAD EVENTS_FILE ROUNDS".into()) };
    let new_engine = match workload.as_str() {
        "kinds" => kinds,
        "peak" => peak,
        "rise_within" => rise_within,
        _ => return Err(format!("no workload is named {workload}").into()),
    };
    let events = decode(&std::fs::read(file)?);
    let round = |_: usize| {
        let mut engines: Vec<SaseEngine> = std::iter::repeat_with(new_engine).take(KEYS).collect();
        let begin = Instant::now();
        let matches: usize = events.iter().map(|(key, event)| engines[*key].process_shared(event.clone()).len()).sum();
        (begin.elapsed(), matches)
    };
    let (time, matches) = (0..rounds.parse()?).map(round).min().ok_or("there must be a round")?;
    println!("{} {matches}", time.as_secs_f64() * 1e9 / events.len() as f64);
    Ok(())
}
