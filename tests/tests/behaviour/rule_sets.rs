//! Both kinds of set against their rules run apart, on random rules and streams, with restarts.

use fastrand::Rng;
use matchregex::prelude::*;
use matchregex::rules::{Boxed, RuleMatch, RuleSet};
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Info,
    Warn,
}

#[derive(Clone)]
struct Line {
    id: u32,
    at: u64,
    host: u8,
    code: u8,
    level: Level,
    program: String,
    text: String,
    pid: Option<u8>,
}

/// The instant, the first and last event, the count and the user.
type Found = (u64, u32, u32, usize, String);

fn is_odd(id: u32) -> bool {
    id % 2 == 1
}

include!(concat!(env!("OUT_DIR"), "/rule_sets.rs"));

enum Step {
    Push(Line),
    Advance(u64),
    Finish,
}

fn script(seed: u64) -> Vec<Step> {
    let (mut rng, mut now) = (Rng::with_seed(seed), 100);
    let words = ["failed", "denied", "ok", "Disk full", "DIS\u{212a} é", "user root", "user zoë", "user guest", "x"];
    let step = |id| {
        now += rng.u64(..3);
        let text: Vec<_> = (0..rng.usize(..5)).map(|_| words[rng.usize(..words.len())]).collect();
        match rng.u32(..200) {
            0 => Step::Finish,
            1..8 => Step::Advance(now),
            kind => Step::Push(Line {
                id,
                at: if kind < 12 { now - 9 } else { now },
                host: rng.u8(..3),
                code: rng.u8(..5),
                level: if rng.bool() { Level::Info } else { Level::Warn },
                program: ["sshd", "cron", "sudo", "kernel"][rng.usize(..4)].to_owned(),
                text: text.join(" "),
                pid: rng.bool().then(|| rng.u8(..3)),
            }),
        }
    };
    (0..600).map(step).chain([Step::Finish]).collect()
}

/// The outputs of one step, and whether it failed.
fn take<O>(operator: &mut O, step: &Step) -> (Vec<O::Output>, bool)
where
    O: for<'a> Operator<Input<'a> = Line, Time = u64>,
{
    let mut outputs = Vec::new();
    let result = match step {
        Step::Push(line) => operator.push_to(line, &mut outputs),
        Step::Advance(time) => operator.advance_clock_to(*time, &mut outputs),
        Step::Finish => operator.finish_to(&mut outputs),
    };
    (outputs, result.is_err())
}

fn by_rule(outputs: Vec<RuleMatch<Found, impl AsRef<str>>>) -> BTreeMap<String, Vec<Found>> {
    assert!(outputs.is_sorted_by_key(|found| found.output.0), "outputs come by instant");
    let mut rules = BTreeMap::<_, Vec<_>>::new();
    outputs.into_iter().for_each(|found| rules.entry(found.rule.as_ref().to_owned()).or_default().push(found.output));
    rules
}

#[test]
fn a_set_gives_in_each_call_what_its_rules_give_apart() {
    let (mut fired, mut reached, mut pushed) = (BTreeMap::<String, usize>::new(), 0, 0);
    for seed in 0..8 {
        let (mut compiled, mut built, mut rules) = (Together::new(), RuleSet::<Line, Found, u64>::new(), apart());
        apart().into_iter().for_each(|(name, rule)| assert!(built.insert(name, rule).is_none()));
        for (index, step) in script(seed).iter().enumerate() {
            let (mut expected, mut fails) = (BTreeMap::new(), false);
            for (name, rule) in &mut rules {
                let (outputs, failed) = take(rule, step);
                fails |= failed;
                expected.extend((!outputs.is_empty()).then(|| (name.to_string(), outputs)));
            }
            if seed % 2 == 1 && index % 23 == 0 {
                let mut saved = Vec::new();
                std::mem::take(&mut compiled).save(&mut saved).unwrap();
                compiled.load(&saved[..]).unwrap();
            }
            let (outputs, failed) = take(&mut compiled, step);
            assert_eq!((&by_rule(outputs), failed), (&expected, fails), "compiled, seed {seed}, step {index}");
            let (outputs, failed) = take(&mut built, step);
            assert_eq!((&by_rule(outputs), failed), (&expected, fails), "built, seed {seed}, step {index}");
            expected.into_iter().for_each(|(rule, outputs)| *fired.entry(rule).or_default() += outputs.len());
        }
        if seed % 2 == 1 {
            continue;
        }
        reached += compiled.counters().map(|(_, counters)| counters.events).sum::<u64>();
        pushed += built.counters().map(|(_, counters)| counters.events).sum::<u64>();
    }
    assert!(fired.len() > apart().len() * 2 / 3, "too few rules match to show anything: {fired:?}");
    assert!(reached < pushed * 9 / 10, "the dispatch kept away too few events to show anything");
}
