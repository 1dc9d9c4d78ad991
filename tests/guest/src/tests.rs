use crate::matchers::{Building, OnAutomaton, OnLanes, OnList, ReadsNothing, Trade, WithMemory};
use cep::Plan;
use cep::prelude::*;

fn trades(values: &[(u32, f64)]) -> impl Iterator<Item = Trade<'static>> + '_ {
    (0..).zip(values).map(|(at, &(price, weight))| Trade { symbol: "A", at, price, weight })
}

#[test]
fn automaton_reads_the_hosts_constants() {
    assert_eq!(OnAutomaton::explain().plan, Plan::Automaton);
    let jump = trades(&[(3, 0.0), (13, 0.0), (14, 0.0)]).matches(OnAutomaton::new()).next().unwrap().unwrap();
    assert_eq!((&*jump.symbol, jump.from, jump.squatted), ("A", 3, 12 * 7));
}

#[test]
fn lanes() {
    assert_eq!(OnLanes::explain().plan, Plan::Lanes);
    let found: Result<Vec<_>, _> = trades(&[(2, 1.0), (2, 3.0), (2, 0.5)]).matches(OnLanes::new()).collect();
    assert_eq!(found.unwrap(), [(3.0, 6, 3)]);
}

#[test]
fn list() {
    assert_eq!(OnList::explain().plan, Plan::List);
    let temp = |degrees| Building::Temp { room: "hall".into(), degrees };
    let events = [Building::Set("hall".into(), 20.0), temp(22.0), Building::Drill, temp(20.5), temp(23.0)];
    let found: Result<Vec<_>, _> = events.clone().into_iter().matches(OnList::new(1.0)).collect();
    assert_eq!(found.unwrap(), [[events[0].clone(), temp(22.0), temp(23.0)]]);
}

#[test]
fn partition_memory() {
    let (mut matcher, mut stories) = (WithMemory::new(), Vec::new());
    for trade in trades(&[(1, 0.0), (64, 0.0), (66, 0.0), (65, 0.0)]) {
        matcher.push(&trade, |story| stories.push(story)).unwrap();
    }
    matcher.advance_to(60, |story| stories.push(story)).unwrap();
    assert_eq!(format!("{stories:?}"), r#"[Story { opening: "A@64", calm: None, mean: 65, bits: 67 }]"#);
}

#[test]
fn no_attributes() {
    let found: Result<Vec<_>, _> = [(), (), ()].into_iter().matches(ReadsNothing::new()).collect();
    assert_eq!(found.unwrap(), [false, true, false]);
}

#[test]
fn set() {
    let events = ["BIGETF", "ACME"].map(|symbol| Trade { symbol, at: 1, price: 4, weight: 0.0 });
    let rules: Vec<_> = events.iter().matches(crate::sets::Desk::new(1)).map(|found| found.unwrap().rule).collect();
    assert_eq!(rules, ["Fund", "Follower"]);
}
