//! The rule that every timed operator shares: the clock follows the stream, not an outlier.
//!
//! Events give *event ticks*. An operator works in *working ticks*, which never decrease. The two are equal unless the
//! clock had to go back because a corrupt time had set it; from then on they differ by a constant.

use super::{JumpLimit, Tick, Time};
use crate::Error;

/// How many of the following events have a say about a time that is in doubt.
pub const LOOK_AHEAD: usize = 32;

/// How many events must bear out a time far behind the clock, before the clock goes back to it.
pub(super) const VOTES_TO_RETURN: usize = 3;

/// A stream that really moves in leaps, as monthly figures do, raises the default limit, up to 32 times.
pub(super) const MAX_DOUBLINGS: u8 = 5;

/// The state of one clock. Its settings are a [`JumpLimit`]; a [`Clock`](super::Clock) is the two together.
#[derive(Clone, Copy, Debug)]
pub struct ClockState<T: Time> {
    /// In event ticks, as are `bound` and `rival`.
    pub(super) latest: T::Tick,
    /// The ticks from `latest` up to but not including this need no closer look.
    pub(super) bound: T::Tick,
    /// Working ticks less event ticks, wrapping.
    pub(super) offset: T::Tick,
    /// Where else the stream may be. See [`Basis`].
    pub(super) rival: T::Tick,
    pub(super) basis: Basis,
    /// How many events in a row were refused for siding with `rival`.
    pub(super) votes: u8,
    pub(super) doublings: u8,
}

/// What a clock's time rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Basis {
    /// Nothing yet.
    Unset,
    /// One event.
    FirstEvent,
    /// One call of `advance` or `follow`.
    FirstCall,
    /// One event, far from the one before it, which was at `rival`. The next decides.
    Disputed,
    /// Events that agree, but that leapt here from `rival` less than one limit ago.
    Recent,
    /// The stream.
    Settled,
    /// The stream, though the last event leapt to `rival` and was refused.
    Challenged,
}

impl<T: Time> Default for ClockState<T> {
    fn default() -> Self {
        let zero = Tick::ZERO;
        Self { latest: zero, bound: zero, offset: zero, rival: zero, basis: Basis::Unset, votes: 0, doublings: 0 }
    }
}

impl<T: Time> ClockState<T> {
    /// The clock's time, if it has one.
    #[inline]
    pub fn now(&self) -> Option<T> {
        T::from_tick(self.latest).filter(|_| self.basis != Basis::Unset)
    }

    /// The clock's time as an event tick, or the first tick.
    #[inline(always)]
    pub fn latest(&self) -> T::Tick {
        self.latest
    }

    /// The clock's time as a working tick, or the first tick.
    #[inline(always)]
    pub fn working_now(&self) -> T::Tick {
        self.to_working(self.latest)
    }

    /// The working tick of an event tick that [`admits_run`](Self::admits_run) covers.
    #[inline(always)]
    pub fn to_working(&self, tick: T::Tick) -> T::Tick {
        tick.wrapping_plus(self.offset)
    }

    /// The event tick of a working tick that is not in the future.
    #[inline(always)]
    pub fn to_event(&self, working: T::Tick) -> T::Tick {
        self.latest.minus(self.working_now().minus(working))
    }

    /// The time at which the clock will reach a working tick, if the type can express it. It is not in the past.
    pub fn time_at(&self, working: T::Tick) -> Option<T> {
        let wait = working.minus(self.working_now());
        let tick = self.latest.plus(wait);
        T::from_tick(tick).filter(|_| tick.minus(self.latest) == wait)
    }

    /// Whether the clock's time is one of two that are far apart, and the next event decides between them.
    pub fn is_disputed(&self) -> bool {
        self.basis == Basis::Disputed
    }

    /// Whether the clock's time rests on a single event, and may yet be taken back.
    pub fn is_unconfirmed(&self) -> bool {
        matches!(self.basis, Basis::FirstEvent | Basis::Disputed)
    }

    /// Whether `tick` is so far behind that either it or the clock must be corrupt.
    pub(crate) fn is_far_ahead_of(&self, tick: T::Tick, limit: &JumpLimit<T>) -> bool {
        let is_young = matches!(self.basis, Basis::FirstEvent | Basis::FirstCall | Basis::Disputed);
        self.latest.minus(tick) > if is_young { limit.behind } else { limit.behind.max(limit.ahead) }
    }

    /// Whether enough events could bring the clock to `tick`. It goes back only from where it has not been for long.
    pub(crate) fn may_move_to(&self, tick: T::Tick, limit: &JumpLimit<T>) -> bool {
        let may_return = self.basis == Basis::FirstEvent || self.basis == Basis::Recent && tick >= self.rival;
        tick >= self.latest || may_return && self.is_far_ahead_of(tick, limit)
    }

    /// Whether sorted events from `first` to `last` all pass [`try_admit`](Self::try_admit).
    #[inline(always)]
    pub fn admits_run(&self, first: T::Tick, last: T::Tick) -> bool {
        first >= self.latest && last < self.bound
    }

    /// If so many events in order each lie at most this far after the last, none is in doubt, and
    /// [`advance`](Self::advance) can stand for them all. `None` if the next needs a closer look.
    #[inline]
    pub(crate) fn stride(&self, limit: &JumpLimit<T>, events: usize) -> Option<T::Tick> {
        let room = T::Tick::MAX.minus(self.latest.max(self.working_now()));
        (self.bound > self.latest).then(|| limit.ahead.min(Tick::narrow(room.into() / (events as u128 + 1))))
    }

    /// Moves the clock to an ordinary event, and gives its working tick. `None` changes nothing, and calls for
    /// [`admit`](Self::admit), [`follow`](Self::follow) or [`advance`](Self::advance).
    #[inline(always)]
    pub fn try_admit(&mut self, tick: T::Tick) -> Option<T::Tick> {
        self.admits_run(tick, tick).then(|| {
            self.latest = tick;
            self.to_working(tick)
        })
    }

    /// Moves the clock to any event, and gives its working tick.
    ///
    /// `following` has the ticks of the next events, or is `None` if the caller cannot look ahead. If it is empty, the
    /// caller can and will: a time in doubt is then refused without counting as evidence for the next.
    ///
    /// # Errors
    /// [`Error::Late`] or [`Error::TooFarAhead`]. The clock has not moved.
    #[cold]
    pub fn admit(
        &mut self,
        tick: T::Tick,
        limit: &JumpLimit<T>,
        following: Option<&mut dyn Iterator<Item = T::Tick>>,
    ) -> Result<T::Tick, Error> {
        if self.basis == Basis::Unset {
            self.start(tick, Basis::FirstEvent);
        } else if self.is_near(tick, limit) {
            self.step(tick, limit);
        } else if !(if tick < self.latest { Self::try_return } else { Self::try_leap })(self, tick, limit, following) {
            return Err(limit.refusal(self.latest, tick));
        }
        Ok(self.working_now())
    }

    /// Moves the clock to an instant that an earlier stage vouches for, and gives its working tick. An instant a little
    /// behind the clock counts as now; one far behind means that the earlier stage's clock went back.
    #[cold]
    pub fn follow(&mut self, tick: T::Tick, limit: &JumpLimit<T>) -> T::Tick {
        let is_first = matches!(self.basis, Basis::FirstEvent | Basis::FirstCall);
        if tick >= self.latest {
            self.advance(tick, limit);
        } else if self.sides_with_rival(tick, limit) {
            self.step(tick, limit);
        } else if is_first || self.is_far_ahead_of(tick, limit) {
            self.dispute(tick);
        }
        self.working_now()
    }

    /// Moves the clock without an event, however far, and gives its working tick. An earlier time does nothing.
    #[cold]
    pub fn advance(&mut self, tick: T::Tick, limit: &JumpLimit<T>) -> T::Tick {
        if self.basis == Basis::Unset {
            self.start(tick, Basis::FirstCall);
        } else if tick > self.latest {
            self.step(tick, limit);
            self.basis = Basis::Settled;
        }
        self.working_now()
    }

    /// Makes a change of the limit hold from the next event on.
    pub fn forget_limit(&mut self) {
        (self.bound, self.doublings) = (Tick::ZERO, 0);
    }

    /// The end of the ticks that a leap may go to, which leaves the working ticks room if the clock has to go back.
    fn ceiling() -> T::Tick {
        T::Tick::MAX.minus(Tick::narrow(T::Tick::MAX.into() / 8))
    }

    fn start(&mut self, tick: T::Tick, basis: Basis) {
        self.set(tick, tick.min(Self::ceiling()));
        self.basis = basis;
    }

    fn set(&mut self, tick: T::Tick, working: T::Tick) {
        (self.latest, self.offset) = (tick, working.wrapping_minus(tick));
        (self.bound, self.votes) = (Tick::ZERO, 0);
    }

    /// Goes to `tick`. No time passes if that is behind the clock.
    fn go_to(&mut self, tick: T::Tick) {
        self.set(tick, self.working_now().plus(tick.minus(self.latest)));
    }

    fn reach(&self, limit: &JumpLimit<T>) -> T::Tick {
        Tick::narrow(limit.ahead.into().saturating_mul(1 << self.doublings))
    }

    fn sides_with_rival(&self, tick: T::Tick, limit: &JumpLimit<T>) -> bool {
        self.is_disputed()
            && tick >= self.rival
            && tick.minus(self.rival) <= limit.ahead
            && tick.minus(self.rival) < distance(tick, self.latest)
    }

    fn is_near(&self, tick: T::Tick, limit: &JumpLimit<T>) -> bool {
        tick >= self.latest && tick.minus(self.latest) <= self.reach(limit) || self.sides_with_rival(tick, limit)
    }

    /// Takes a time that is in no doubt.
    fn step(&mut self, tick: T::Tick, limit: &JumpLimit<T>) {
        if self.sides_with_rival(tick, limit) {
            self.set(tick, self.working_now().plus(tick.minus(self.rival)));
            (self.basis, self.doublings) = (Basis::Settled, 0);
        } else if self.is_disputed() && tick == self.latest {
            // A corrupt value that comes twice is no more true.
            return;
        } else {
            self.basis = match self.basis {
                Basis::Disputed if self.rival > tick => {
                    self.rival = Tick::ZERO;
                    Basis::Recent
                }
                Basis::FirstEvent | Basis::Disputed => Basis::Recent,
                Basis::Recent if self.bound == Tick::ZERO => Basis::Recent,
                _ => Basis::Settled,
            };
            self.go_to(tick);
        }
        self.open(limit);
    }

    /// Lets the next events take the short way, as far as neither kind of tick overflows.
    fn open(&mut self, limit: &JumpLimit<T>) {
        let room = T::Tick::MAX.minus(self.working_now());
        self.bound = self.latest.plus(self.reach(limit).min(room)).plus(Tick::ONE);
    }

    fn dispute(&mut self, tick: T::Tick) {
        (self.rival, self.basis) = (self.latest, Basis::Disputed);
        self.go_to(tick);
    }

    fn try_leap(
        &mut self,
        tick: T::Tick,
        limit: &JumpLimit<T>,
        following: Option<&mut dyn Iterator<Item = T::Tick>>,
    ) -> bool {
        // These are what "no time" is usually written as.
        if tick > Self::ceiling() || T::from_tick(tick.plus(Tick::ONE)).is_none() {
            return false;
        }
        let (latest, reach) = (self.latest, self.reach(limit));
        let mut leap = tick.minus(latest);
        if let Some(following) = following {
            let agrees =
                |next: T::Tick| next >= tick || next.minus(latest) > reach && tick.minus(next) < next.minus(latest);
            if support(following, agrees) == 0 {
                return false;
            }
        } else if self.basis == Basis::FirstEvent && limit.is_default {
            // The first event is as likely to be the corrupt one.
            self.learn(leap, limit);
            self.dispute(tick);
            return true;
        } else {
            let is_challenged = self.basis == Basis::Challenged;
            let repeats = if is_challenged && tick == self.rival { self.votes } else { 0 };
            let is_borne_out = if tick == self.rival {
                // Once may be the caller trying again.
                repeats >= 2
            } else {
                let first_leap = self.rival.minus(latest);
                is_challenged && tick.plus(reach) >= self.rival && tick.minus(self.rival) <= first_leap.plus(reach)
            };
            if !is_borne_out {
                (self.rival, self.basis, self.votes, self.bound) = (tick, Basis::Challenged, repeats + 1, Tick::ZERO);
                return false;
            }
            leap = self.rival.minus(latest);
        }
        self.learn(leap, limit);
        self.go_to(tick);
        (self.rival, self.basis) = (latest, Basis::Recent);
        self.open(limit);
        true
    }

    /// Doubles a default limit until leaps like this one are well within it.
    fn learn(&mut self, leap: T::Tick, limit: &JumpLimit<T>) {
        let fits = |&doublings: &u8| limit.ahead.into().saturating_mul(1 << doublings) / 2 >= leap.into();
        if let Some(doublings) = (0..=MAX_DOUBLINGS).find(fits).filter(|_| limit.is_default) {
            self.doublings = self.doublings.max(doublings);
        }
    }

    fn try_return(
        &mut self,
        tick: T::Tick,
        limit: &JumpLimit<T>,
        following: Option<&mut dyn Iterator<Item = T::Tick>>,
    ) -> bool {
        if !self.may_move_to(tick, limit) {
            return false;
        }
        let before = *self;
        let is_far = |tick: T::Tick| before.is_far_ahead_of(tick, limit);
        if self.basis == Basis::FirstEvent {
            let is_borne_out = following.is_none_or(|following| support(following, is_far) > 0);
            if is_borne_out {
                self.dispute(tick);
            }
            return is_borne_out;
        }
        let votes = match following {
            Some(following) => support(following, is_far),
            None => {
                (self.votes, self.bound) = (self.votes + 1, Tick::ZERO);
                usize::from(self.votes) - 1
            }
        };
        if votes >= VOTES_TO_RETURN {
            self.go_to(tick);
            (self.basis, self.doublings) = (Basis::Settled, 0);
            self.open(limit);
        }
        votes >= VOTES_TO_RETURN
    }
}

fn distance<K: Tick>(a: K, b: K) -> K {
    a.minus(b).max(b.minus(a))
}

/// How many of the following events agree, or 0 unless nearly all do, the last among them. A burst has an end.
fn support<K>(following: &mut dyn Iterator<Item = K>, agrees: impl Fn(K) -> bool) -> usize {
    let (mut ayes, mut noes, mut last_agrees) = (0, 0, false);
    for next in following.take(LOOK_AHEAD) {
        last_agrees = agrees(next);
        *(if last_agrees { &mut ayes } else { &mut noes }) += 1;
    }
    if last_agrees && 8 * noes <= ayes { ayes } else { 0 }
}
