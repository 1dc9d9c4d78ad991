mod agreement;
mod checkpoints;
mod order;
mod processes;

use matchregex::dataflow::Position;
use std::cell::RefCell;
use std::rc::Rc;
use timely::dataflow::StreamVec;
use timely::dataflow::operators::Inspect;
use timely::worker::Worker;

type Records<R> = Rc<RefCell<Vec<R>>>;

/// The records that a stream has carried on this worker.
fn collect<T: Position, R: Clone + 'static>(stream: StreamVec<'_, T, R>) -> Records<R> {
    let records = Rc::new(RefCell::new(Vec::new()));
    let sink = Rc::clone(&records);
    stream.inspect(move |record| sink.borrow_mut().push(record.clone()));
    records
}

fn run_to_end(worker: &mut Worker) {
    while worker.step_or_park(None) {}
}

/// What each of `threads` workers returns.
fn on_threads<R: Send + 'static>(threads: usize, work: impl Fn(&mut Worker) -> R + Send + Sync + 'static) -> Vec<R> {
    let workers = timely::execute(timely::Config::process(threads), work).unwrap();
    workers.join().into_iter().map(Result::unwrap).collect()
}
