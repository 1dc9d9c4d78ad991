//! One worker's copy of an operator, which the dataflow shares with whoever saves it.

use crate::Keyed;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// An operator that [`Checkpoints`](super::Checkpoints) saves.
#[derive(Debug)]
#[must_use = "pass it to `matches` or `then`"]
pub struct Stage<T: Copy, O> {
    pub(super) operator: Rc<RefCell<O>>,
    /// The frontier, if the operator has had every event that would not come again after a restart from there.
    pub(super) settled: Rc<Cell<Option<T>>>,
}

impl<T: Copy, O> Stage<T, O> {
    pub(super) fn new(operator: O) -> Self {
        Self { operator: Rc::new(RefCell::new(operator)), settled: Rc::default() }
    }
}

/// What a dataflow can run: a keyed operator, or a [`Stage`] of one.
pub trait IntoStage<T: Copy> {
    /// The operator.
    type Operator;

    /// Shares it.
    fn into_stage(self) -> Stage<T, Self::Operator>;
}

impl<T: Copy, O: Keyed> IntoStage<T> for O {
    type Operator = O;

    fn into_stage(self) -> Stage<T, O> {
        Stage::new(self)
    }
}

impl<T: Copy, O> IntoStage<T> for Stage<T, O> {
    type Operator = O;

    fn into_stage(self) -> Self {
        self
    }
}
