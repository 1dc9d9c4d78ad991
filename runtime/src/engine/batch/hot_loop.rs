//! The third pass over a chunk: the inlined step for each pick.

use super::picks::{CHUNK, Picks};
use crate::engine::feed::Attempt;
use crate::engine::index::Slot;
use crate::engine::{Engine, Pattern, Report};
use crate::plan::{Plan, prefetch, widely};

const CACHE_LINE: usize = 64;
/// How many events ahead a partition is fetched into the first-level cache.
const LEAD: usize = 4;

impl<P: Pattern> Engine<P> {
    /// Feeds the picks from `first` on, until one needs more than the inlined step. Returns the place of the last that
    /// it looked at, and whether it consumed that.
    #[inline(never)]
    pub(super) fn run_hot_loop(
        &mut self,
        chunk: &[P::Input<'_>],
        rest: &[P::Input<'_>],
        picks: &mut Picks,
        first: usize,
        out: &mut impl Report<P::Output>,
    ) -> (usize, bool) {
        if const { P::Plan::IS_VECTORISED } {
            widely(
                #[cfg_attr(not(debug_assertions), inline(always))]
                || self.hot_loop(chunk, rest, picks, first, out),
            )
        } else {
            self.hot_loop(chunk, rest, picks, first, out)
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn hot_loop(
        &mut self,
        chunk: &[P::Input<'_>],
        rest: &[P::Input<'_>],
        picks: &mut Picks,
        mut first: usize,
        out: &mut impl Report<P::Output>,
    ) -> (usize, bool) {
        while first < picks.len {
            let (place, attempt) = self.follow_guesses(chunk, rest, picks, first, out);
            if attempt != Attempt::Misled {
                return (place, attempt == Attempt::Done);
            }
            let locate = |event: P::Event<'_>| {
                let (hint, opens) = (self.core.hint(&event) as Slot, P::has_guard(&self.params, &event, P::OPENING));
                // The key may have come since the guess was made.
                let is_right = self.core.table.holds(hint, |key| P::has_key(&event, key));
                (if is_right { Some(hint) } else { self.core.locate(event, hint, opens) }, opens)
            };
            match P::with_event(&self.params, &chunk[picks.index_at(place)], None, locate) {
                Some((Some(slot), _)) => {
                    picks.correct_guess(place, slot);
                    first = place;
                }
                Some((None, true)) => return (place, false),
                _ => first = place + 1,
            }
        }
        (picks.len - 1, true)
    }

    /// The part of the hot loop that makes no call, so that the engine's fields stay in registers.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn follow_guesses(
        &mut self,
        chunk: &[P::Input<'_>],
        rest: &[P::Input<'_>],
        picks: &Picks,
        first: usize,
        out: &mut impl Report<P::Output>,
    ) -> (usize, Attempt) {
        let Self { params, core, .. } = self;
        let per_line = (CACHE_LINE / size_of::<P::Input<'_>>().max(1)).max(1);
        for place in first..picks.len {
            // The first pass waits on memory and this one does not, so the next chunk is fetched meanwhile.
            if Self::FILTERS {
                let first = 2 * per_line * (place % CHUNK);
                if let Some(second) = rest.get(first + per_line) {
                    prefetch(&rest[first]);
                    prefetch(second);
                }
            } else if let Some(event) = rest.get(place) {
                prefetch(event);
            }
            if P::Plan::IS_VECTORISED && P::RULES.is_partitioned {
                core.table.prefetch(picks.guess_at(place + LEAD));
            }
            let attempt = P::with_event(
                params,
                &chunk[picks.index_at(place)],
                None,
                #[cfg_attr(not(debug_assertions), inline(always))]
                |event| core.step_quickly(params, event, Some(picks.guess_at(place)), out),
            );
            let attempt = attempt.unwrap_or(Attempt::Done);
            if attempt != Attempt::Done || P::RULES.can_overflow && core.workshop.error.is_some() || out.wants_stop() {
                return (place, attempt);
            }
        }
        (picks.len - 1, Attempt::Done)
    }
}
