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

    /// Learns the instant, as a [tick](crate::time::Time::to_tick), at which the following outputs of this call arose.
    #[inline(always)]
    fn set_instant(&mut self, _tick: u128) {}

    /// Whether [`wants_stop`](Sink::wants_stop) can ever be true. If not, a batch may run ahead of its outputs.
    fn may_stop(&self) -> bool {
        false
    }

    /// Ends a batch after the current event, whose remaining outputs still arrive.
    fn wants_stop(&self) -> bool {
        false
    }

    /// A match of one output, in one dynamic call.
    #[doc(hidden)]
    #[inline(always)]
    fn emit_match(&mut self, tick: Option<u128>, output: T) {
        tick.into_iter().for_each(|tick| self.set_instant(tick));
        self.emit(output);
        self.emit_punctuation();
    }

    /// Whether it wants lifetimes through [`emit_edge`](Sink::emit_edge) as they start.
    #[doc(hidden)]
    #[inline(always)]
    fn takes_edges(&self) -> bool {
        false
    }

    #[doc(hidden)]
    fn emit_edge(&mut self, _edge: Edge, _lifetime: T) {}
}

/// How one operator on lifetimes tells the next of one that may still be cut short, which then holds up only what depends
/// on its end. The number is above zero, and grows from one lifetime of a side to the next.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub enum Edge {
    /// The lifetime starts now, and lasts as given unless it is cut.
    Start(u64),
    /// The lifetime ends now, as given.
    Cut(u64),
}

impl<T> Sink<T> for Vec<T> {
    #[inline]
    fn emit(&mut self, output: T) {
        self.push(output);
    }
}

/// A closure as a sink. A blanket impl would break the inference of the closure's argument.
pub(crate) struct Callback<F>(pub F);

impl<T, F: FnMut(T)> Sink<T> for Callback<F> {
    #[inline(always)]
    fn emit(&mut self, output: T) {
        (self.0)(output);
    }
}
