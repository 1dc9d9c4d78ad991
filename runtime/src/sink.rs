//! Where an operator's outputs go.

/// Receives outputs, and the window punctuation that follows each match.
///
/// Closures serve callers who want only the outputs. Pass a `Sink` to the `_to` methods of
/// [`Operator`](crate::Operator) to see the punctuation too, or to stop a batch early.
pub trait Sink<T> {
    /// Takes one output.
    fn emit(&mut self, output: T);

    /// Takes a window punctuation: one after each match, and one for each that the operator was given.
    fn emit_punctuation(&mut self) {}

    /// Whether [`wants_stop`](Sink::wants_stop) can ever be true. If not, a batch may run ahead of its outputs.
    fn may_stop(&self) -> bool {
        false
    }

    /// Ends a batch after the current event, whose remaining outputs still arrive.
    fn wants_stop(&self) -> bool {
        false
    }

    /// Whether punctuation is lost on it, so that a chain may leave that out.
    #[doc(hidden)]
    fn ignores_punctuation(&self) -> bool {
        false
    }

    /// Whether to make outputs before knowing that they are wanted, because `emit_if` needs no branch.
    #[doc(hidden)]
    fn speculates(&self) -> bool {
        false
    }

    /// Takes a match and its punctuation, or throws them away.
    #[doc(hidden)]
    fn emit_if(&mut self, is_wanted: bool, output: T) {
        if is_wanted {
            self.emit(output);
            self.emit_punctuation();
        }
    }

    /// Learns from a prompt operator that the next output comes with an event at this tick.
    #[doc(hidden)]
    fn begin_event(&mut self, _tick: u128) {}
}

/// Whether a branch on each of these outputs would so often be mispredicted that a sink should speculate.
#[inline]
pub(crate) fn are_erratic(outputs: usize, events: usize) -> bool {
    16 * outputs.min(events.abs_diff(outputs)) > events
}

impl<T> Sink<T> for Vec<T> {
    #[inline]
    fn emit(&mut self, output: T) {
        self.push(output);
    }

    fn ignores_punctuation(&self) -> bool {
        true
    }
}

/// A closure as a sink. A blanket impl would break the inference of the closure's argument.
pub(crate) struct Callback<F>(pub F);

impl<T, F: FnMut(T)> Sink<T> for Callback<F> {
    #[inline(always)]
    fn emit(&mut self, output: T) {
        (self.0)(output);
    }

    fn ignores_punctuation(&self) -> bool {
        true
    }
}
