//! Tells a source that has nothing from one that only lets other tasks have a turn. Both say `Pending`, but the second
//! asks to be polled again: at once, or as tokio's `yield_now` does, when the runtime has been round its other work.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Wake, Waker};

/// A source is idle once it has not woken its task for a whole round of the runtime.
pub(super) struct IdleWatch {
    source: WatchedWaker,
    round: WatchedWaker,
    phase: Phase,
}

#[derive(PartialEq)]
enum Phase {
    Active,
    InRound,
    Idle,
}

impl IdleWatch {
    pub fn new() -> Self {
        Self { source: WatchedWaker::new(), round: WatchedWaker::new(), phase: Phase::Active }
    }

    #[inline]
    pub fn poll_source<R>(
        &mut self,
        context: &mut Context<'_>,
        poll: impl FnOnce(&mut Context<'_>) -> Poll<R>,
    ) -> Poll<R> {
        let was_woken = self.source.take_wake();
        let result = poll(&mut self.source.context(context));
        if was_woken || result.is_ready() {
            self.phase = Phase::Active;
        }
        result
    }

    /// Waits until a source that has just said `Pending` is known to be idle.
    pub fn poll_idle(&mut self, context: &mut Context<'_>) -> Poll<()> {
        if self.source.signal.is_woken.load(Ordering::Acquire) {
            return Poll::Pending;
        }
        let has_round_ended = self.round.take_wake();
        let mut context = self.round.context(context);
        if self.phase == Phase::Active {
            self.phase = Phase::InRound;
            // The first poll asks for the wake at the end of the round, which is all that is wanted of it.
            let _ = pin!(tokio::task::yield_now()).poll(&mut context);
        } else if has_round_ended {
            self.phase = Phase::Idle;
        }
        if self.phase == Phase::Idle { Poll::Ready(()) } else { Poll::Pending }
    }
}

/// A waker that wakes the task, and notes that it did.
struct WatchedWaker {
    signal: Arc<Signal>,
    waker: Waker,
    /// What `signal` holds, to be compared without its lock.
    task: Waker,
}

struct Signal {
    is_woken: AtomicBool,
    task: Mutex<Waker>,
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.is_woken.store(true, Ordering::Release);
        let task = self.task.lock().unwrap_or_else(PoisonError::into_inner).clone();
        task.wake();
    }
}

impl WatchedWaker {
    fn new() -> Self {
        let signal = Arc::new(Signal { is_woken: AtomicBool::new(false), task: Mutex::new(Waker::noop().clone()) });
        Self { waker: Arc::clone(&signal).into(), signal, task: Waker::noop().clone() }
    }

    #[inline]
    fn take_wake(&self) -> bool {
        self.signal.is_woken.load(Ordering::Acquire) && self.signal.is_woken.swap(false, Ordering::AcqRel)
    }

    #[inline]
    fn context(&mut self, task: &Context<'_>) -> Context<'_> {
        if !self.task.will_wake(task.waker()) {
            self.task = task.waker().clone();
            self.signal.task.lock().unwrap_or_else(PoisonError::into_inner).clone_from(&self.task);
        }
        Context::from_waker(&self.waker)
    }
}
