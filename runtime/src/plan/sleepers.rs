//! Lets an event skip the runs that it cannot affect, in a partition that has many.

use crate::engine::{ANY_EVENT, Arrival, Pattern, Scope, Tests};

const CHANNELS: usize = 16;

/// For each group of tests, a place before which no run listens to it. Runs that wait for a later step are older,
/// so an event usually concerns either all runs or only the youngest.
#[derive(Clone, Copy)]
pub struct Sleepers([u32; CHANNELS]);

impl Default for Sleepers {
    fn default() -> Self {
        Self([u32::MAX; CHANNELS])
    }
}

/// Folds tests into channels, with the last for [`ANY_EVENT`] alone.
#[inline]
fn channels_of(tests: Tests) -> impl Iterator<Item = usize> {
    let rest = tests & !ANY_EVENT;
    let folded = (rest | rest >> 15 | rest >> 30 | rest >> 45 | rest >> 60) & 0x7fff | (tests >> 63) << 15;
    super::lanes_of(folded as u16)
}

impl Sleepers {
    /// Notes that the run at `place` listens to these tests.
    #[inline]
    pub fn note(&mut self, place: usize, listens: Tests) {
        channels_of(listens).for_each(|channel| self.0[channel] = self.0[channel].min(place as u32));
    }

    /// The first place, up to `len`, that an event with these guards may affect.
    #[inline]
    pub fn first_awake(&self, guards: Tests, len: usize) -> usize {
        channels_of(guards).fold(len, |first, channel| first.min(self.0[channel] as usize))
    }

    /// The event's guards, less the costly tests that turn out not to hold. Each is evaluated only for a run that
    /// listens to it, which `run_at` gives as its rows, with all that it listens to.
    #[inline]
    pub fn narrow<'r, P: Pattern<Rows: 'r>>(
        &self,
        scope: &Scope<'_, P>,
        now: &Arrival<'_, P>,
        run_at: impl Fn(usize) -> Option<(&'r P::Rows, Tests)>,
    ) -> Tests {
        let mut guards = now.guards;
        // A channel must stand for one test, and no `halt` may come before it.
        if const { P::RULES.decided_by_event != 0 && P::RULES.tests < CHANNELS && P::RULES.halt.is_none() } {
            for test in channels_of(guards & P::RULES.decided_by_event) {
                if let Some((rows, listens)) = run_at(self.0[test] as usize)
                    && listens >> test & 1 != 0
                    && matches!(P::test(test as u8, scope, now, rows, 0), Ok(false))
                {
                    guards &= !(1 << test);
                }
            }
        }
        guards
    }

    /// At least the tests that the first `len` runs listen to.
    #[inline]
    pub fn listens(&self, len: usize) -> Tests {
        let channels =
            (0..CHANNELS).fold(0, |bits, channel| bits | Tests::from((self.0[channel] as usize) < len) << channel);
        let rest = channels & 0x7fff;
        (rest | rest << 15 | rest << 30 | rest << 45 | rest << 60) & !ANY_EVENT | (channels >> 15) << 63
    }

    /// Forgets the runs from `place` on, which are about to be noted afresh.
    #[inline]
    pub fn forget_from(&mut self, place: usize) {
        self.0 = self.0.map(|first| if first as usize >= place { u32::MAX } else { first });
    }

    /// Follows the replacement of the first `old` runs by `new` others.
    #[inline]
    pub fn replace_front(&mut self, old: usize, new: usize) {
        let moved = |first: u32| first.checked_sub(old as u32).map_or(0, |rest| rest + new as u32);
        self.0 = self.0.map(|first| if first == u32::MAX { first } else { moved(first) });
    }
}
