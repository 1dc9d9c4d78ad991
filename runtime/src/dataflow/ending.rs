//! Where a stream ends once its input has closed. The frontier vouches for no time beyond its last, so the rule that the
//! clock follows the stream decides, from what each worker sent.

use super::Position;
use crate::time::{Clock, JumpLimit, Tick};
use serde::{Deserialize, Serialize};

/// The positions that one worker has sent, on any key.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Sent<T> {
    /// The latest that is no outlier among them.
    pub believed: T,
    pub last: T,
}

impl<T: Position> Sent<T> {
    #[inline]
    pub fn note(&mut self, position: T, clock: &mut Clock<T>) {
        self.last = position;
        // Events may be sent in any order, so an older one is no fault. Only a first time can be withdrawn.
        let may_judge = position.to_tick() >= clock.tick() || clock.state.is_unconfirmed();
        if may_judge && clock.admit(position.to_tick()).is_ok() {
            self.believed = if clock.state.is_disputed() { self.believed.min(position) } else { position };
        }
    }
}

/// The last position that is no outlier. A worker's last counts if it agrees with the rest, or with another's last.
pub(super) fn end_of<T: Position>(senders: &[Option<Sent<T>>], frontier: T, limit: &JumpLimit<T>) -> T {
    let sent = || senders.iter().flatten();
    let believed = sent().map(|sent| sent.believed).fold(frontier, Ord::max);
    let is_near = |time: T, other: T| time.to_tick().minus(other.to_tick()) <= limit.ticks();
    let is_borne_out =
        |&last: &T| is_near(last, believed) || sent().filter(|sent| is_near(last, sent.last)).count() > 1;
    sent().map(|sent| sent.last).filter(is_borne_out).fold(believed, Ord::max)
}
