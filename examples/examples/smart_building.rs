//! Watches a building's thermometers, regulators and doors: several streams as one enum, and two matchers over it.
//!
//! `cargo run --example smart_building`

use matchregex::prelude::*;
use matchregex_examples::program;
use std::process::ExitCode;

/// Times are seconds since midnight.
enum Building {
    Temperature { room: u32, at: u64, degrees: f64 },
    Regulator(Setting),
    KeyRemoved { room: u32, at: u64 },
}

struct Setting {
    room: u32,
    at: u64,
    target: f64,
    on: bool,
}

matchregex! {
    /// The cooling is switched on, but ten minutes later the room has still not reached its target.
    struct FailedCooling {
        input: Building {
            Temperature { room: u32, at: u64, degrees: f64 },
            Regulator(Setting { room: u32, at: u64, target: f64, on: bool }),
        };
        partition_by: room;
        time: at in s;
        pattern: started -> not (cool | changed) for 10 min;
        predicates: { started = Regulator[on], cool = Temperature[degrees <= started.target], changed = Regulator };
        after_match: skip_to_next;
        output: String = format!("room {room} has not cooled to {} °C in ten minutes\n", started.target);
    }

    /// The guest leaves while the cooling is on.
    struct LeftOn {
        input: Building {
            Regulator(Setting { room: u32, at: u64, on: bool }),
            KeyRemoved { room: u32, at: u64 },
        };
        partition_by: room;
        pattern: started -> not stopped -> left;
        predicates: { started = Regulator[on], stopped = Regulator[!on], left = KeyRemoved };
        after_match: skip_past_last;
        output: String = format!("room {room} was left {} minutes after its cooling came on\n", Delta(at) / 60);
    }
}

const EVENTS: [Building; 10] = [
    Building::Regulator(Setting { room: 101, at: 0, target: 21.0, on: true }),
    Building::Regulator(Setting { room: 102, at: 30, target: 20.0, on: true }),
    Building::Regulator(Setting { room: 103, at: 60, target: 22.0, on: true }),
    Building::Temperature { room: 102, at: 200, degrees: 25.5 },
    Building::Regulator(Setting { room: 103, at: 240, target: 22.0, on: false }),
    Building::KeyRemoved { room: 103, at: 300 },
    Building::Temperature { room: 101, at: 420, degrees: 20.8 },
    Building::Temperature { room: 102, at: 600, degrees: 24.9 },
    Building::Temperature { room: 101, at: 720, degrees: 20.5 },
    Building::KeyRemoved { room: 101, at: 900 },
];

fn main() -> ExitCode {
    program::print(report())
}

fn report() -> anyhow::Result<String> {
    let mut report = String::new();
    let (mut failed_cooling, mut left_on) = (FailedCooling::new(), LeftOn::new());
    for event in &EVENTS {
        failed_cooling.push(event, |alert| report += &alert)?;
        left_on.push(event, |alert| report += &alert)?;
    }
    Ok(report)
}

#[test]
fn each_matcher_finds_its_room() {
    let expected = "room 102 has not cooled to 20 °C in ten minutes\n\
                    room 101 was left 15 minutes after its cooling came on\n";
    assert_eq!(report().unwrap(), expected);
}
