//! How a matcher sees its input: attributes, key and time.

use crate::time::{Tick, Time};
use std::hash::{Hash, Hasher};

/// The tick type of a matcher.
pub type TickOf<K> = <<K as Events>::Time as Time>::Tick;

/// The part of a matcher that reads events.
pub trait Events: Sized {
    /// The user's event type.
    type Input<'a>;
    /// One event's attributes, `let`s included.
    type Event<'e>: Copy;
    type Params;
    type Key: Hash + Eq + Clone;
    /// A digest of each part of the key that is text.
    type Digests: Copy + Default;
    type Time: Time;

    /// Evaluates the `let`s and calls `visit`, unless the event is of a variant that the matcher ignores. Given
    /// `time_only`, it stops as soon as it has stored the time there.
    fn with_event<R>(
        params: &Self::Params,
        input: &Self::Input<'_>,
        time_only: Option<&mut Option<Self::Time>>,
        visit: impl FnOnce(Self::Event<'_>) -> R,
    ) -> Option<R>;

    fn time(event: &Self::Event<'_>) -> Option<Self::Time>;

    /// The event's time as a tick; the first, if there is no time.
    #[inline(always)]
    fn tick(event: &Self::Event<'_>) -> TickOf<Self> {
        Self::time(event).map_or(Tick::ZERO, Time::to_tick)
    }

    /// False if the event belongs to no partition.
    fn has_key_value(event: &Self::Event<'_>) -> bool;

    /// Hashes the event's key just as `Key` does.
    fn hash_key(event: &Self::Event<'_>, hasher: &mut impl Hasher);

    /// The same, more cheaply, for a hint.
    fn hint_key(event: &Self::Event<'_>, own: &Self::Digests, hasher: &mut impl Hasher);

    fn digests(key: &Self::Key) -> Self::Digests;

    /// Where the first text of the event's key lies, if it has one.
    fn text_address(event: &Self::Event<'_>) -> usize;

    /// Those of the event's key.
    fn own_digests(event: &Self::Event<'_>) -> Self::Digests;

    fn has_key(event: &Self::Event<'_>, own: &Self::Digests, key: &Self::Key, digests: &Self::Digests) -> bool;

    fn key(event: &Self::Event<'_>) -> Self::Key;

    /// Overwrites a key with the event's, in its own buffers.
    fn replace_key(event: &Self::Event<'_>, key: &mut Self::Key);

    /// The key's parts, for people to read.
    fn show_key(key: &Self::Key) -> Vec<String>;
}
