//! Sets in snapshots, across deploys that add, drop and change rules.

use matchregex::rules::{RuleChange, RuleSet};
use matchregex::{SnapshotError, prelude::*};
use std::time::Duration;

type Event = (u64, char);

matchregex::rules! {
    kept {
        rule Silent {
            pattern: a -> not z for patience;
            predicates: { a = kind == 'a', z = kind == 'z' };
            after_match: skip_to_next;
            output: u64 = Now();
        }
    }
}

matchregex! {
    struct Before {
        input: (at: u64, kind: char);
        time: at in s;
        params: { patience: Duration };
        output: u64;
        rule Old { pattern: .; output: u64 = 0; }
        use kept;
        rule Run { pattern: . .; output: u64 = First(at); }
    }

    struct After {
        input: (at: u64, kind: char);
        time: at in s;
        params: { patience: Duration };
        output: u64;
        rule Run { pattern: . . .; output: u64 = First(at); }
        rule New { pattern: z; predicates: { z = kind == 'z' }; output: u64 = at; }
        use kept;
    }

    struct Pair { input: (at: u64, kind: char); time: at in s; pattern: . .; output: u64 = First(at); }
}

const PATIENCE: Duration = Duration::from_secs(10);

fn saved(operator: &impl Snapshot) -> Vec<u8> {
    let mut bytes = Vec::new();
    operator.save(&mut bytes).unwrap();
    bytes
}

#[test]
fn a_deploy_keeps_the_state_of_unchanged_rules_and_names_the_others() {
    let (mut before, mut after, mut found) = (Before::new(PATIENCE), After::new(PATIENCE), Vec::new());
    before.push(&(5, 'a'), drop).unwrap();
    // What the set has seen before a load counts for nothing.
    after.push_all(&[(100, 'a'), (101, 'b')], drop).unwrap();
    after.load(&saved(&before)[..]).unwrap();
    assert!(matches!(
        after.rule_changes(),
        [RuleChange::Changed { rule, .. }, RuleChange::Added(new), RuleChange::Dropped(old)]
            if [rule, new, old] == ["Run", "New", "Old"]
    ));
    assert_eq!(after.counters().map(|(_, counters)| counters.live_runs).collect::<Vec<_>>(), [0, 0, 1]);
    assert!(after.push(&(4, 'b'), drop).is_err());
    after.push_all(&[(6, 'b'), (7, 'b'), (20, 'b')], |it| found.push((it.rule, it.output))).unwrap();
    assert_eq!(found, [("Silent", 15), ("Run", 6)]);
}

#[test]
fn new_params_reach_the_open_runs_of_a_set() {
    let (mut set, mut found) = (After::new(PATIENCE), Vec::new());
    set.push_all(&[(1, 'a'), (6, 'b')], drop).unwrap();
    set.set_params(Duration::from_secs(2));
    set.advance_to(7, |it| found.push((it.rule, it.output))).unwrap();
    assert_eq!(found, [("Silent", 6)]);
}

#[test]
fn a_set_built_at_run_time_saves_the_rules_that_were_inserted_for_that() {
    let (mut before, mut after) = (RuleSet::<Event, u64, u64>::new(), RuleSet::<Event, u64, u64>::new());
    before.insert_saved("kept", Pair::new());
    before.push(&(5, 'a'), drop).unwrap();
    after.insert_saved("new", Pair::new());
    after.insert_saved("kept", Pair::new());
    after.push(&(50, 'a'), drop).unwrap();
    after.load(&saved(&before)[..]).unwrap();
    assert_eq!(after.rule_changes(), [RuleChange::Added("new".into())]);
    let mut found = Vec::new();
    after.push_all(&[(6, 'a'), (7, 'a')], |it| found.push(format!("{} {}", it.rule, it.output))).unwrap();
    assert_eq!(found, ["kept 5", "new 6"]);

    after.insert("plain", Pair::new());
    let error = after.save(Vec::new()).unwrap_err();
    assert!(matches!(&error, SnapshotError::Unsaveable(text) if text.contains("`plain`")), "{error}");
}

#[test]
fn version_1_of_a_set_still_loads() {
    let (mut set, mut found) = (Before::new(PATIENCE), Vec::new());
    set.load(&include_bytes!("rule_set.snapshot")[..]).unwrap();
    set.push(&(20, 'b'), |it| found.push((it.rule, it.output))).unwrap();
    assert_eq!((set.rule_changes(), found), (&[][..], vec![("Silent", 15), ("Old", 0), ("Run", 5)]));
}
