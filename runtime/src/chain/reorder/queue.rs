//! The events that share one clock, from their arrival to their release.

use super::TieOrder;
use crate::chain::buffer::{Buffer, Item, check_room};
use crate::chain::relay::TickOf;
use crate::error::FirstError;
use crate::time::{ClockState, JumpLimit, Tick, Time, earlier_by};
use crate::{Error, Operator, Sink};
use std::collections::VecDeque;

/// How many events must follow one whose time is in doubt, with none against it, before it is believed.
const WITNESSES: usize = 4;

#[derive(Clone)]
pub(super) struct Queue<T: Time, E> {
    /// The latest time seen.
    pub clock: ClockState<T>,
    /// An event before this is late.
    pub released: T::Tick,
    pub held: Buffer<T::Tick, E>,
    /// An event whose time is in doubt, and those that have come since.
    pub doubted: VecDeque<E>,
}

impl<T: Time, E> Default for Queue<T, E> {
    fn default() -> Self {
        Self { clock: ClockState::default(), released: Tick::ZERO, held: Buffer::default(), doubted: VecDeque::new() }
    }
}

#[derive(Clone)]
pub(super) struct Settings<T: Time, Ties> {
    pub span: T::Tick,
    pub limit: JumpLimit<T>,
    pub max_buffered: usize,
    pub ties: Ties,
}

/// What one call works with, apart from the queues.
pub(super) struct Call<'a, O: Operator, E, Ties, S> {
    pub inner: &'a mut O,
    pub sink: &'a mut S,
    pub settings: &'a Settings<O::Time, Ties>,
    /// How many items all queues hold.
    pub buffered: &'a mut usize,
    pub refused: &'a mut Vec<(E, Error)>,
    /// Those that concern other events than the caller's.
    pub errors: FirstError,
}

impl<O, E, Ties, S> Call<'_, O, E, Ties, S>
where
    O: for<'a> Operator<Input<'a> = E>,
    E: Clone,
    Ties: TieOrder<E>,
    S: Sink<O::Output>,
{
    /// Takes the caller's event. `following` is as for [`ClockState::admit`].
    #[inline(always)]
    pub fn take(
        &mut self,
        queue: &mut Queue<O::Time, E>,
        event: &E,
        tick: TickOf<O>,
        following: Option<&[&E]>,
    ) -> Result<(), Error> {
        let is_ordinary = queue.doubted.is_empty()
            && (queue.clock.try_admit(tick).is_some() || (queue.released..queue.clock.latest()).contains(&tick));
        if !is_ordinary {
            return self.take_slowly(queue, event, tick, following);
        }
        self.catch_up(queue);
        self.place(queue, event, tick)
    }

    #[cold]
    fn take_slowly(
        &mut self,
        queue: &mut Queue<O::Time, E>,
        event: &E,
        tick: TickOf<O>,
        following: Option<&[&E]>,
    ) -> Result<(), Error> {
        if queue.doubted.is_empty() {
            match self.judge(queue, tick, Some(following.unwrap_or(&[]))) {
                Ok(()) => return self.place(queue, event, tick),
                Err(error) if following.is_some() || !queue.clock.may_move_to(tick, &self.settings.limit) => {
                    return Err(error);
                }
                Err(_) => {}
            }
        }
        check_room(*self.buffered, self.settings.max_buffered)?;
        *self.buffered += 1;
        queue.doubted.push_back(event.clone());
        let distance = tick.minus(queue.clock.latest()).max(queue.clock.latest().minus(tick));
        if queue.doubted.len() > WITNESSES || distance <= self.settings.limit.ticks() {
            self.settle_doubts(queue, false);
        }
        Ok(())
    }

    /// Moves the clock for an event, if its time is believed.
    fn judge(&mut self, queue: &mut Queue<O::Time, E>, tick: TickOf<O>, following: Option<&[&E]>) -> Result<(), Error> {
        let (before, limit) = (queue.clock, &self.settings.limit);
        if (queue.released..before.latest()).contains(&tick) {
            return Ok(());
        }
        let mut ticks =
            following.map(|events| events.iter().filter_map(|&next| Some(self.inner.time_of(next)?.to_tick())));
        let verdict = queue.clock.admit(tick, limit, ticks.as_mut().map(|ticks| ticks as &mut dyn Iterator<Item = _>));
        if let Err(error) = verdict {
            return Err(if tick < queue.released { limit.refusal(queue.released, tick) } else { error });
        }
        if tick < before.latest() {
            self.start_over(queue);
        }
        // One time may be corrupt, and nothing has yet reached the operator that needs its clock.
        if before.now().is_some() {
            self.catch_up(queue);
        } else {
            queue.released = tick.minus(self.settings.span);
        }
        Ok(())
    }

    /// The clock has gone back, so what is held had corrupt times.
    #[cold]
    pub fn start_over(&mut self, queue: &mut Queue<O::Time, E>) {
        queue.released = Tick::ZERO;
        while let Some((tick, item)) = queue.held.pop_until(Tick::MAX) {
            *self.buffered -= 1;
            match item {
                Item::Event(event) => self.hand_back(event, self.settings.limit.refusal(queue.clock.latest(), tick)),
                Item::Punctuation => self.errors.note(self.inner.punctuate_to(self.sink)),
            }
        }
    }

    /// Judges each doubted event by those after it. The last stays in doubt, unless no more will come.
    #[cold]
    pub fn settle_doubts(&mut self, queue: &mut Queue<O::Time, E>, is_final: bool) {
        let mut doubted = std::mem::take(&mut queue.doubted);
        while let Some(event) = doubted.pop_front() {
            let (tick, following) = (self.tick_of(&event), Vec::from_iter(&doubted));
            let verdict = self.judge(queue, tick, (!(is_final && following.is_empty())).then_some(&following));
            if doubted.is_empty()
                && !is_final
                && verdict.is_err()
                && queue.clock.may_move_to(tick, &self.settings.limit)
            {
                return queue.doubted.push_back(event);
            }
            *self.buffered -= 1;
            if let Err(error) = verdict.and_then(|()| self.place(queue, &event, tick)) {
                self.hand_back(event, error);
            }
        }
    }

    /// Moves the clock to a time that the caller vouches for, and with it for the doubted events up to there.
    #[inline]
    pub fn move_clock(&mut self, queue: &mut Queue<O::Time, E>, tick: TickOf<O>) {
        if !queue.doubted.is_empty() {
            self.believe_until(queue, tick);
        }
        if queue.clock.try_admit(tick).is_none() {
            queue.clock.advance(tick, &self.settings.limit);
        }
    }

    #[cold]
    fn believe_until(&mut self, queue: &mut Queue<O::Time, E>, tick: TickOf<O>) {
        let earliest = queue.doubted.iter().map(|event| self.tick_of(event)).min().unwrap_or(tick);
        if earliest <= tick.plus(self.settings.limit.ticks()) {
            queue.clock.advance(earliest.min(tick), &self.settings.limit);
            self.settle_doubts(queue, false);
        }
    }

    pub fn tick_of(&self, event: &E) -> TickOf<O> {
        self.inner.time_of(event).map_or(Tick::ZERO, Time::to_tick)
    }

    /// Releases the events that are now `span` old, and moves the operator's clock there.
    #[inline(always)]
    pub fn catch_up(&mut self, queue: &mut Queue<O::Time, E>) {
        let Some(now) = queue.clock.now() else { return };
        let due = earlier_by(now, self.settings.span.into());
        self.release_before(queue, due.to_tick());
        if !O::CLOCK_PER_KEY {
            self.errors.note(self.inner.advance_clock_to(due, self.sink));
        }
    }

    /// Makes events before `tick` late, and releases all that no event can now precede.
    #[inline(always)]
    pub fn release_before(&mut self, queue: &mut Queue<O::Time, E>, tick: TickOf<O>) {
        queue.released = queue.released.max(tick);
        if !Ties::SORTS {
            self.release_until(queue, tick);
        } else if tick > Tick::ZERO {
            self.release_until(queue, tick.minus(Tick::ONE));
        }
    }

    /// Releases all up to and including `until`.
    #[inline(always)]
    pub fn release_until(&mut self, queue: &mut Queue<O::Time, E>, until: TickOf<O>) {
        // An event is read in place: a copy of one that was just written stalls the processor.
        while let Some((tick, item)) = queue.held.peek_until(until) {
            queue.released = queue.released.max(tick);
            match item {
                Item::Event(_) if Ties::SORTS => {
                    self.release_ties(queue, tick);
                    continue;
                }
                Item::Event(event) => self.pass_on(event, tick),
                Item::Punctuation => self.errors.note(self.inner.punctuate_to(self.sink)),
            }
            *self.buffered -= 1;
            queue.held.pop_until(tick);
        }
    }

    /// Releases the events of one time, as far as the next punctuation, in the user's order.
    fn release_ties(&mut self, queue: &mut Queue<O::Time, E>, tick: TickOf<O>) {
        let (mut ties, mut is_punctuated) = (Vec::new(), false);
        while !is_punctuated && let Some((_, item)) = queue.held.pop_until(tick) {
            *self.buffered -= 1;
            match item {
                Item::Event(event) => ties.push(event),
                Item::Punctuation => is_punctuated = true,
            }
        }
        self.settings.ties.sort(&mut ties);
        ties.iter().for_each(|event| self.pass_on(event, tick));
        if is_punctuated {
            self.errors.note(self.inner.punctuate_to(self.sink));
        }
    }

    /// Holds an event that is not late, or passes it on if it is due.
    #[inline(always)]
    fn place(&mut self, queue: &mut Queue<O::Time, E>, event: &E, tick: TickOf<O>) -> Result<(), Error> {
        if !Ties::SORTS && tick <= queue.released {
            return self.inner.push_at(event, tick, self.sink);
        }
        check_room(*self.buffered, self.settings.max_buffered)?;
        *self.buffered += 1;
        queue.held.hold(tick, Item::Event(event.clone()));
        Ok(())
    }

    #[inline(always)]
    fn pass_on(&mut self, event: &E, tick: TickOf<O>) {
        if let Err(error) = self.inner.push_at(event, tick, self.sink) {
            self.hand_back(event.clone(), error);
        }
    }

    #[cold]
    fn hand_back(&mut self, event: E, error: Error) {
        if !self.errors.is_some() {
            *self.refused = Vec::new();
        }
        if error.consumed() == 0 {
            self.refused.push((event, error.clone()));
        }
        self.errors.note(Err(error));
    }
}
