//! What the hand-written rules share. They run one after another, each with its cheapest test first.

use crate::log::Log;
use crate::spec::{COUNT, WINDOW};
use hashbrown::HashMap;
use memchr::memmem::Finder;
use regex::Regex;
use std::collections::VecDeque;

pub type Push = fn(&mut ByHand, &Log, &mut dyn FnMut((u64, u64)));

pub struct Rules {
    pub literals: &'static [&'static str],
    pub regexes: &'static [&'static str],
    pub push: Push,
}

pub struct ByHand {
    pub finders: Vec<Finder<'static>>,
    pub regexes: Vec<Regex>,
    /// For each rule and key, the times of the events that count.
    times: Vec<HashMap<String, VecDeque<u64>>>,
}

impl ByHand {
    pub fn new(rules: &Rules, size: usize) -> Self {
        let regexes = rules.regexes.iter().map(|regex| Regex::new(regex).expect("a valid regex")).collect();
        Self { finders: rules.literals.iter().map(Finder::new).collect(), regexes, times: vec![HashMap::new(); size] }
    }

    pub fn forget(&mut self) {
        self.times.iter_mut().for_each(HashMap::clear);
    }

    pub fn count(&mut self, rule: usize, log: &Log) -> bool {
        let times = self.times[rule].entry_ref(&log.host).or_default();
        times.retain(|time| time + WINDOW >= log.at);
        times.push_back(log.at);
        let is_complete = times.len() == COUNT;
        if is_complete {
            times.clear();
        }
        is_complete
    }

    pub fn begin(&mut self, rule: usize, log: &Log) {
        self.times[rule].entry_ref(&log.user).or_default().push_front(log.at);
    }

    pub fn end(&mut self, rule: usize, log: &Log) -> bool {
        self.times[rule].remove(&log.user).is_some_and(|times| times[0] + WINDOW >= log.at)
    }
}
