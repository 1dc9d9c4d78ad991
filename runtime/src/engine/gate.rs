//! What keeps a partition from starting runs: `start: once`, and `skip_until` after a match.

/// A partition's gate.
#[derive(Clone, Copy, Default)]
pub struct Gate<T> {
    pub(crate) has_started: bool,
    /// The time of the match, or of the latest event that prolonged the wait.
    pub(crate) muted_at: Option<T>,
}

/// The gate of a matcher that needs none.
#[derive(Clone, Copy, Default)]
pub struct NoGate;

/// Stores a gate, or nothing.
pub trait GateStore<T>: Copy + Default {
    /// The gate.
    fn get(&self) -> Gate<T>;

    /// Changes the gate.
    fn edit(&mut self, change: impl FnOnce(&mut Gate<T>));
}

impl<T: Copy + Default> GateStore<T> for Gate<T> {
    #[inline(always)]
    fn get(&self) -> Self {
        *self
    }

    #[inline(always)]
    fn edit(&mut self, change: impl FnOnce(&mut Self)) {
        change(self);
    }
}

impl<T: Default> GateStore<T> for NoGate {
    #[inline(always)]
    fn get(&self) -> Gate<T> {
        Gate::default()
    }

    #[inline(always)]
    fn edit(&mut self, _: impl FnOnce(&mut Gate<T>)) {}
}
