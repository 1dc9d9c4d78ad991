//! Saving and loading: restarts, committed snapshots, changed declarations, damage, files and params.

mod cases;
mod committed;
mod damage;
mod declarations;
mod files;
mod params;
mod restarts;
mod stream;
mod values;

use matchregex::prelude::*;

fn saved(operator: &impl Snapshot) -> Vec<u8> {
    let mut bytes = Vec::new();
    operator.save(&mut bytes).unwrap();
    bytes
}

/// `new`, with the state of `old`.
fn restarted<New: Snapshot>(old: &impl Snapshot, mut new: New) -> New {
    new.load(&saved(old)[..]).unwrap();
    new
}

fn feed<O: Operator>(operator: &mut O, events: &[O::Input<'_>]) -> Vec<O::Output> {
    let mut outputs = Vec::new();
    events.iter().for_each(|event| operator.push(event, |output| outputs.push(output)).unwrap());
    outputs
}
