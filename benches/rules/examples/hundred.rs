//! A program with a set of 100 rules and nothing else, for timing its build.

#[path = "../src/log.rs"]
mod log;

use log::Log;
use matchregex::Operator;

include!(concat!(env!("OUT_DIR"), "/hundred.rs"));

fn main() -> Result<(), matchregex::Error> {
    let (mut set, print) = (Set::new(), |found| println!("{found:?}"));
    for message in std::env::args() {
        set.push(&Log { message, ..Log::default() }, print)?;
    }
    set.finish(print)
}
