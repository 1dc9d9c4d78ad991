//! A set in a snapshot: its clock, and each rule's own state under its name, so that rules can come, go and change.

use super::driver::{Driver, Rules};
use super::dynamic::List;
use super::{Boxed, RuleSet};
use crate::Operator;
use crate::chain::SharedTime;
use crate::snapshot::{Reader, Result, Snapshot, SnapshotError, Writer, check};
use crate::time::{ClockState, Time};
use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

/// How one rule of a set differs from the snapshot that was loaded. The others have kept their state.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RuleChange {
    /// The snapshot has no rule of this name, so it starts afresh.
    Added(String),
    /// The rule cannot use its saved state, and starts afresh.
    Changed {
        /// Its name.
        rule: String,
        /// What differs.
        difference: String,
    },
    /// The set has no rule of this name, so its saved state is gone.
    Dropped(String),
}

impl fmt::Display for RuleChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Added(rule) => write!(f, "the rule `{rule}` is new, and starts afresh"),
            Self::Changed { rule, difference } => write!(f, "the rule `{rule}` starts afresh: {difference}"),
            Self::Dropped(rule) => write!(f, "the rule `{rule}` is gone, and so is its state"),
        }
    }
}

/// [`Snapshot`], without its associated type.
pub trait Saved {
    fn write(&self, writer: &mut Writer) -> Result<()>;
    fn read(&self, reader: &mut Reader<'_>) -> Result<Box<dyn Any>>;
    fn set(&mut self, state: Box<dyn Any>);
}

impl<S: Snapshot<Loaded: 'static>> Saved for S {
    fn write(&self, writer: &mut Writer) -> Result<()> {
        self.write_state(writer)
    }

    fn read(&self, reader: &mut Reader<'_>) -> Result<Box<dyn Any>> {
        Ok(Box::new(self.read_state(reader)?))
    }

    fn set(&mut self, state: Box<dyn Any>) {
        self.set_state(*state.downcast().expect("a state that this operator has read"));
    }
}

/// Rules that can be saved. Each method gives `None` for a rule that keeps no state.
pub trait SavedRules: Rules<Name: Clone> {
    fn saved(&self, rule: usize) -> Option<&dyn Saved>;
    fn saved_mut(&mut self, rule: usize) -> Option<&mut dyn Saved>;
    /// Writes the state with which the rule starts afresh.
    fn write_first_state(&self, params: &Self::Params, rule: usize, writer: &mut Writer) -> Result<()>;
}

/// A set's state, read and checked.
pub struct Loaded<T: Time> {
    clock: ClockState<T>,
    rules: Vec<Option<Box<dyn Any>>>,
    changes: Vec<RuleChange>,
}

impl<R: SavedRules> Driver<R> {
    /// The length of a tick in nanoseconds, or 0 if that is not known.
    fn tick_length(&self) -> u64 {
        self.jump_limit().unit().map_or(0, |unit| unit.nanos() as u64)
    }

    fn read_rule(&self, rule: usize, mut part: Reader<'_>) -> Result<Option<Box<dyn Any>>> {
        let state = self.core.rules.saved(rule).map(|saved| saved.read(&mut part)).transpose()?;
        part.expect_end().map(|()| state)
    }

    fn first_state(&self, rule: usize) -> Result<Option<Box<dyn Any>>> {
        let mut writer = Writer::default();
        self.core.rules.write_first_state(&self.params, rule, &mut writer)?;
        self.read_rule(rule, Reader::new(writer.bytes()))
    }
}

impl<R: SavedRules> Snapshot for Driver<R> {
    type Loaded = Loaded<R::Time>;

    fn write_state(&self, writer: &mut Writer) -> Result<()> {
        let rules = &self.core.rules;
        writer.begin("rules");
        writer.number(self.tick_length());
        self.core.clock.write_state(writer)?;
        writer.count(rules.count());
        (0..rules.count()).try_for_each(|rule| {
            let (name, mut part) = (rules.name(rule).as_ref(), Writer::default());
            let written = rules.saved(rule).map_or(Ok(()), |saved| saved.write(&mut part));
            written.map_err(|error| error.within(&format!("the rule `{name}`")))?;
            writer.text(name);
            writer.count(part.bytes().len());
            writer.append(part.bytes());
            Ok(())
        })
    }

    fn read_state(&self, reader: &mut Reader<'_>) -> Result<Self::Loaded> {
        reader.begin("rules")?;
        let lengths = [reader.number()?, self.tick_length()];
        if lengths[0] != lengths[1] && !lengths.contains(&0) {
            return Err(SnapshotError::Differs("the set's time has another unit".to_owned()));
        }
        let (clock, mut parts) = (self.core.clock.read_state(reader)?, BTreeMap::new());
        for _ in 0..reader.count()? {
            let (name, length) = (reader.text()?, reader.count()?);
            check(parts.insert(name, Reader::new(reader.take(length)?)).is_none(), "two rules have one name")?;
        }
        let mut changes = Vec::new();
        let mut read = |number| {
            let rule = self.core.rules.name(number).as_ref().to_owned();
            changes.push(match parts.remove(&*rule).map(|part| self.read_rule(number, part)) {
                None => RuleChange::Added(rule),
                Some(Err(SnapshotError::Differs(difference))) => RuleChange::Changed { rule, difference },
                Some(read) => return read.map_err(|error| error.within(&format!("the rule `{rule}`"))),
            });
            self.first_state(number)
        };
        let rules = (0..self.core.rules.count()).map(&mut read).collect::<Result<_>>()?;
        changes.extend(parts.into_keys().map(|rule| RuleChange::Dropped(rule.to_owned())));
        Ok(Loaded { clock, rules, changes })
    }

    fn set_state(&mut self, Loaded { clock, rules, changes }: Self::Loaded) {
        self.core.clock.set_state(clock);
        for (rule, state) in rules.into_iter().enumerate() {
            self.core.rules.saved_mut(rule).into_iter().zip(state).for_each(|(saved, state)| saved.set(state));
        }
        self.core.review();
        self.changes = changes;
    }
}

impl<R: Rules> Driver<R> {
    pub fn rule_changes(&self) -> &[RuleChange] {
        &self.changes
    }
}

/// How to save a boxed operator.
pub(super) struct Saver {
    cast: fn(&dyn Any) -> Option<&dyn Saved>,
    cast_mut: fn(&mut dyn Any) -> Option<&mut dyn Saved>,
    /// Its state when it was boxed, unless that could not be written.
    first_state: Option<Writer>,
}

impl<Event, Output, T: Time> Boxed<Event, Output, T> {
    /// As [`Operator::boxed`], for a box that is a working [`Snapshot`]. The operator's time is `T`, or none.
    pub fn saved<O>(operator: O) -> Self
    where
        O: for<'a> Operator<Input<'a> = Event, Output = Output> + Snapshot + Send + 'static,
        T: SharedTime<O::Time, Time = T>,
    {
        let mut writer = Writer::default();
        let saver = Saver {
            cast: |any| Some(any.downcast_ref::<O>()?),
            cast_mut: |any| Some(any.downcast_mut::<O>()?),
            first_state: operator.write_state(&mut writer).is_ok().then_some(writer),
        };
        Self { saver: Some(saver), ..Self::new(operator) }
    }

    fn inner(&self) -> Result<&dyn Saved> {
        self.saver.as_ref().and_then(|saver| (saver.cast)(self.operator.as_any())).ok_or_else(not_saved)
    }
}

fn not_saved() -> SnapshotError {
    let remedy = "its box has hidden how to; use `insert_saved` or `Boxed::saved` in place of `insert` or `boxed`";
    SnapshotError::Unsaveable(remedy.to_owned())
}

/// Only a box from [`Boxed::saved`] can save and load. Any other gives an error.
impl<Event, Output, T: Time> Snapshot for Boxed<Event, Output, T> {
    type Loaded = Box<dyn Any>;

    fn write_state(&self, writer: &mut Writer) -> Result<()> {
        self.inner()?.write(writer)
    }

    fn read_state(&self, reader: &mut Reader<'_>) -> Result<Box<dyn Any>> {
        self.inner()?.read(reader)
    }

    fn set_state(&mut self, state: Box<dyn Any>) {
        if let Some(inner) = self.saver.as_ref().and_then(|saver| (saver.cast_mut)(self.operator.as_any_mut())) {
            inner.set(state);
        }
    }
}

impl<Event, Output, T: Time> RuleSet<Event, Output, T> {
    /// As [`insert`](RuleSet::insert), for a set that is to be saved. All its rules must come this way.
    ///
    /// # Panics
    /// As for `insert`.
    #[track_caller]
    pub fn insert_saved<O>(&mut self, name: impl Into<Arc<str>>, rule: O) -> Option<Boxed<Event, Output, T>>
    where
        O: for<'a> Operator<Input<'a> = Event, Output = Output> + Snapshot + Send + 'static,
        T: SharedTime<O::Time, Time = T>,
    {
        self.insert_boxed(name.into(), Boxed::saved(rule))
    }
}

impl<Event, Output, T: Time> SavedRules for List<Event, Output, T> {
    fn saved(&self, rule: usize) -> Option<&dyn Saved> {
        Some(&self.0[rule].1)
    }

    fn saved_mut(&mut self, rule: usize) -> Option<&mut dyn Saved> {
        Some(&mut self.0[rule].1)
    }

    fn write_first_state(&self, (): &(), rule: usize, writer: &mut Writer) -> Result<()> {
        let state = self.0[rule].1.saver.as_ref().and_then(|saver| saver.first_state.as_ref());
        state.map(|state| writer.append(state.bytes())).ok_or_else(not_saved)
    }
}

crate::__rule_set_snapshot!(@ [Event, Output, T: Time] RuleSet<Event, Output, T>, List<Event, Output, T>, T);
