use matchregex::prelude::*;
use matchregex::{Growth, Plan};
use std::time::Duration;

matchregex! {
    pub struct OnAutomaton {
        input: (key: u8, at: u64, level: u32);
        partition_by: key;
        time: at in s;
        pattern: "low high{2}";
        predicates: { low = level < 5, high = level >= 5 };
        output: u32 = Sum(level);
    }

    pub struct OnLanes {
        input: (key: u8, at: u64, level: u32);
        partition_by: key;
        time: at in s;
        within: 10 s;
        pattern: low more+ less;
        predicates: { low = level < 5, more = level > First(level), less = level < First(level) };
        halt: level == 99;
        output: u32 = Max(level);
    }

    pub struct OnList {
        input: (key: u8, at: u64, level: u32);
        partition_by: key;
        time: at in s;
        within: 10 s;
        pattern: low ~> high+ -> not stop -> end;
        predicates: { low = level == 1, high = level >= 5, stop = level == 2, end = level == 0 };
        after_match: no_skip;
        output: (Vec<u32>, Option<u32>) = (Collect(level), Some(high.level));
    }
}

#[test]
fn tells_pattern_plan_and_growth() {
    let all = [OnAutomaton::explain(), OnLanes::explain(), OnList::explain()];
    assert_eq!(
        all.each_ref().map(|it| (it.pattern, it.plan, it.growth)),
        [
            ("low high{2}", Plan::Automaton, Growth::Constant),
            ("low more+ less", Plan::Lanes, Growth::Linear),
            ("low ~> high+ -> not stop -> end", Plan::List, Growth::Exponential),
        ]
    );
    for explanation in all {
        assert!(explanation.to_string().contains(&format!("{:?}, because {}", explanation.plan, explanation.reason)));
    }
}

#[test]
fn time_and_memory_count_heap_data_and_windows() {
    use Growth::{Constant, Linear, Polynomial};
    macro_rules! growth {
        ($output:tt; $($clauses:tt)*) => {{
            matchregex! {
                struct Grows { input: (at: u64, n: u32); time: at in s; output: usize = $output; $($clauses)* }
            }
            (Grows::explain().time, Grows::explain().memory)
        }};
    }
    assert_eq!(growth!({ Over(5, Count()) }; pattern: .;), (Constant, Constant));
    assert_eq!(growth!({ Over(5 s, Count()) }; pattern: .;), (Constant, Linear));
    assert_eq!(growth!({ Collect(n).len() }; pattern: .+ b; predicates: { b = n == 0 };), (Constant, Linear));
    assert_eq!(
        growth!({ Collect(n).len() }; pattern: .+ b; predicates: { b = n == 0 }; within: 9 s;),
        (Constant, Linear)
    );
    assert_eq!(
        growth!(0; pattern: .+ b; predicates: { b = Collect(n).contains(&0) }; within: 9 s;),
        (Linear, Polynomial)
    );
}

#[test]
fn sizes_follow_what_is_stored() {
    macro_rules! explain {
        ($ty:ty) => {{
            matchregex! {
                struct Keeper {
                    input: (key: $ty, payload: $ty);
                    partition_by: key;
                    pattern: . ~> . ~> .;
                    after_match: no_skip;
                    output: $ty = First(payload);
                }
            }
            Keeper::explain()
        }};
    }
    let (small, large) = (explain!([u64; 1]), explain!([u64; 11]));
    assert_eq!((large.run_bytes - small.run_bytes, large.partition_bytes - small.partition_bytes), (80, 80));
}

#[test]
fn diagrams_have_the_users_names() {
    let explanation = OnList::explain();
    let graphviz = r#"digraph "OnList" {
    rankdir=LR;
    0 [shape=point];
    1 [shape=circle];
    2 [shape=circle];
    3 [shape=doublecircle];
    0 -> 1 [label="low"];
    1 -> 2 [label="~> high", style=dashed];
    2 -> 2 [label="~> high", style=dashed];
    2 -> 3 [label="-> not stop -> end", style=dashed];
}
"#;
    assert_eq!(explanation.graphviz, graphviz);
    let mermaid = r##"flowchart LR
    s0([start])
    s1((1))
    s2((2))
    s3(((3)))
    s0 -->|"low"| s1
    s1 -.->|"#126;#62; high"| s2
    s2 -.->|"#126;#62; high"| s2
    s2 -.->|"-#62; not stop -#62; end"| s3
"##;
    assert_eq!(explanation.mermaid, mermaid);
}

#[test]
fn the_users_text_stays_text_in_a_diagram() {
    fn span(_: &str) -> Duration {
        Duration::ZERO
    }
    matchregex! {
        struct Odd {
            input: at: u64;
            time: at in s;
            pattern: r#fn -> not r#fn for (span("<b>\n"));
            predicates: { r#fn = true };
            after_match: no_skip;
            output: () = ();
        }
    }
    let explanation = Odd::explain();
    assert!(explanation.graphviz.contains(r#"[label="-> not fn for span(\"<b>\\n\")""#), "{}", explanation.graphviz);
    assert!(explanation.mermaid.contains("span(#34;#60;b#62;#92;n#34;)"), "{}", explanation.mermaid);
}
