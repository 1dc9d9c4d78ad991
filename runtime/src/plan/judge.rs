//! What one event makes of one run, straight from the pattern's tables.

use crate::aggregate::Overflow;
use crate::engine::{Arrival, Arrow, Edge, Open, Pattern, RunView, Scope};

/// What becomes of a run itself, besides the runs that take the event.
#[derive(Clone, Copy)]
pub enum Fate {
    /// It passes over the event, with these passages still open.
    Waits(Open),
    /// It has no edge left.
    Leaves,
    /// The event closed its last edge by fitting a `not`.
    Forbidden,
    /// A `halt` or `require` ended it.
    Halts,
    /// It read an aggregate that does not fit, which also voids the edges already taken.
    Overflows(Overflow),
}

/// The passages with this arrow.
pub const fn passages_with<P: Pattern>(arrow: Arrow) -> Open {
    let (mut open, mut index) = (0, 0);
    while index < P::PASSAGES.len() {
        open |= ((P::PASSAGES[index].arrow as u8 == arrow as u8) as Open) << index;
        index += 1;
    }
    open
}

/// Calls `take` for each edge that takes the event, in order of preference.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn judge<P: Pattern>(
    run: &RunView<'_, P>,
    scope: &Scope<'_, P>,
    now: &Arrival<'_, P>,
    mut take: impl FnMut(&'static Edge),
) -> Fate {
    macro_rules! fits {
        ($test:expr) => {
            match now.fits($test, scope, run.rows, run.lane) {
                Ok(fits) => fits,
                Err(overflow) => return Fate::Overflows(overflow),
            }
        };
    }
    if run.open == 0 {
        return Fate::Leaves;
    }
    if let Some(halt) = P::RULES.halt
        && fits!(halt)
    {
        return Fate::Halts;
    }
    let (any, next) = const { (passages_with::<P>(Arrow::Any), passages_with::<P>(Arrow::Next)) };
    let mut open = run.open & (any | next);
    for edge in P::STEPS[usize::from(run.step)].edges {
        let passage = 1 << edge.passage;
        if let Some(test) = edge.test.filter(|_| run.open & passage != 0)
            && fits!(test)
        {
            take(edge);
            open &= if passage & any == 0 { any } else { Open::MAX };
        }
    }
    if open == 0 {
        return Fate::Leaves;
    }
    for (index, passage) in P::PASSAGES.iter().enumerate() {
        for &test in passage.unless {
            if open >> index & 1 != 0 && fits!(test) {
                open &= !(1 << index);
            }
        }
    }
    if open == 0 { Fate::Forbidden } else { Fate::Waits(open) }
}
