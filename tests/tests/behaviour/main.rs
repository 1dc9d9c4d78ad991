//! What the language promises, one test for each promise, written as a user would.

mod aggregators;
#[cfg(feature = "arrow")]
mod arrow;
mod bobocep;
mod columns;
mod crowds;
mod declaration;
mod eql;
mod errors;
mod flink;
mod greedy;
mod growth;
mod guards;
mod indexes;
mod input;
mod joins;
mod missing;
mod operator;
mod rows;
mod rule_keys;
mod rule_sets;
mod rule_snapshots;
mod rules;
mod running;
mod runs;
mod siddhi;
mod sigma;
mod sql;
mod text;
mod time;
mod time_types;
mod windows;

use matchregex::Operator;
use matchregex::rules::RuleMatch;
use std::collections::BTreeMap;
use std::fmt::Debug;

/// The outputs of the events and of `finish`, which must be the same from `push` and from `push_all`.
#[track_caller]
fn outputs<M>(mut matcher: M, events: &[M::Input<'_>]) -> Vec<M::Output>
where
    M: Operator<Output: PartialEq + Debug> + Clone,
{
    let mut twin = matcher.clone();
    let mut single: Vec<M::Output> = events.iter().flat_map(|event| pushed(&mut twin, event)).collect();
    single.extend(finished(&mut twin));
    let mut batched = Vec::new();
    matcher.push_all(events, |output| batched.push(output)).unwrap();
    batched.extend(finished(&mut matcher));
    assert_eq!(single, batched, "push and push_all differ");
    batched
}

#[track_caller]
fn pushed<M: Operator>(matcher: &mut M, event: &M::Input<'_>) -> Vec<M::Output> {
    let mut outputs = Vec::new();
    matcher.push(event, |output| outputs.push(output)).unwrap();
    outputs
}

#[track_caller]
fn advanced<M: Operator>(matcher: &mut M, time: M::Time) -> Vec<M::Output> {
    let mut outputs = Vec::new();
    matcher.advance_to(time, |output| outputs.push(output)).unwrap();
    outputs
}

#[track_caller]
fn finished<M: Operator>(matcher: &mut M) -> Vec<M::Output> {
    let mut outputs = Vec::new();
    matcher.finish(|output| outputs.push(output)).unwrap();
    outputs
}

/// Each rule of a set that matches, with its outputs, as in `First 1 4; Second 2`.
#[track_caller]
fn fired<S: Operator<Output = RuleMatch<u64>> + Clone>(set: S, events: &[S::Input<'_>]) -> String {
    let mut rules = BTreeMap::new();
    for RuleMatch { rule, output } in outputs(set, events) {
        *rules.entry(rule).or_insert_with(|| rule.to_owned()) += &format!(" {output}");
    }
    Vec::from_iter(rules.into_values()).join("; ")
}

/// Each letter after its position, which serves as its time too.
fn letters(text: &str) -> Vec<(u64, char)> {
    (0..).zip(text.chars()).collect()
}

/// The matches of a [`spelling`] in `text`, sorted, as in `0-1 2-3`.
#[track_caller]
fn spelled<M>(matcher: &M, text: &str) -> String
where
    M: for<'a> Operator<Input<'a> = (u64, char), Output = Vec<u64>> + Clone,
{
    let mut matches = outputs(matcher.clone(), &letters(text));
    matches.sort();
    let show = |positions: &Vec<u64>| positions.iter().map(u64::to_string).collect::<Vec<_>>().join("-");
    matches.iter().map(show).collect::<Vec<_>>().join(" ")
}

/// A matcher of [`letters`], whose predicates are the names listed first. A match is the positions of its events.
macro_rules! spelling {
    ($($name:ident)*; $($clauses:tt)*) => {{
        matchregex::matchregex! {
            struct Spelling {
                input: (position: u64, letter: char);
                predicates: { $($name = stringify!($name).starts_with(letter)),* };
                output: Vec<u64> = Collect(position);
                $($clauses)*
            }
        }
        Spelling::new()
    }};
}

use spelling;
