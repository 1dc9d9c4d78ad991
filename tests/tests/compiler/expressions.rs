//! An attribute reads like the field itself, wherever it stands.

use crate::run;
use matchregex::prelude::*;
use std::borrow::Cow;
use std::fmt::Debug;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Side {
    Buy,
    Sell(u32),
}

struct Order<'a> {
    user: &'a str,
    note: String,
    size: u32,
    side: Side,
    tags: Vec<u32>,
    r#type: Option<String>,
}

fn order(user: &str, size: u32) -> Order<'_> {
    let side = if size.is_multiple_of(2) { Side::Buy } else { Side::Sell(size) };
    Order { user, note: format!("#{size}"), size, side, tags: (0..size).collect(), r#type: Some("limit".into()) }
}

/// The output of a two-event match, of `ann`'s order of 2 and then `bob`'s of 3.
macro_rules! output {
    ($ty:ty = $($value:tt)*) => {{
        matchregex! {
            struct Pair {
                input: Order<'_> { user: &str, note: String, size: u32, side: Side, tags: Vec<u32>, r#type: Option<String> };
                pattern: (r#in | never) (sold | never);
                predicates: { r#in = side == Side::Buy, sold = matches!(side, Side::Sell(n) if n == size), never = false };
                output: $ty = $($value)*;
            }
        }
        run(Pair::new(), &[order("ann", 2), order("bob", 3)]).remove(0)
    }};
}

#[test]
fn bindings_shadow_attributes_only_in_their_scope() {
    let found = output!(
        [u32; 7] = [
            tags.iter().map(|size| size * 10).sum::<u32>() + size,
            {
                let size = size + 1;
                size * 2
            } + size,
            if let Side::Sell(size) = First(side) { size } else { size + 100 },
            match side {
                Side::Sell(n) if n > size => 0,
                Side::Sell(size) if size > 0 => size + 1,
                _ => size,
            },
            {
                let mut sum = 0;
                for size in 0..size {
                    sum += size
                }
                sum + size
            },
            tags.iter().map(|tag| tag + Sum(size) + First(size)).sum(),
            u32::from(matches!(Some(9), Some(size) if size == 9)),
        ]
    );
    assert_eq!(found, [33, 11, 103, 4, 6, 24, 1]);
}

#[test]
fn format_strings_capture_attributes() {
    let found = output!(
        [String; 4] = [
            format!("{user} {note:>4} {{size}} {size:02}"),
            format!("{size} {}", First(user), size = Max(size) + 1),
            format!("{:?} {type:?} {}", r#in.note, tags.len(), r#type = r#type),
            [7].map(|size| format!("{size}{note}")).concat(),
        ]
    );
    assert_eq!(found, ["bob   #3 {size} 03", "4 ann", r##"Some("#2") Some("limit") 3"##, "7#3"]);
}

#[test]
fn struct_shorthand_and_other_macros() {
    #[derive(Debug, PartialEq)]
    struct Summary {
        user: String,
        size: u32,
        tags: Vec<u32>,
    }
    let found =
        output!((Summary, Vec<u32>) = (Summary { user, size, tags: First(tags) }, vec![First(size); size as usize]));
    assert_eq!(found, (Summary { user: "bob".into(), size: 3, tags: vec![0, 1] }, vec![2, 2, 2]));
}

#[test]
fn labels_that_may_be_missing_are_options() {
    let owned = output!([Option<String>; 4] = [r#in.user, r#in.note, never.user, Max(never.note)]);
    assert_eq!(owned, [Some("ann".into()), Some("#2".into()), None, None]);
    let tests = output!(
        [bool; 6] = [
            r#in.user == Some("ann"),
            r#in.note.as_deref() == Some("#2"),
            r#in.note.is_some_and(|note| note.len() == 2),
            never.user.unwrap_or("none") == "none",
            never.note.unwrap_or_default().is_empty(),
            sold.r#type.flatten().is_some(),
        ]
    );
    assert_eq!(tests, [true; 6]);
}

#[test]
fn functions_take_attributes_by_reference_and_by_value() {
    fn size(tags: &[u32]) -> usize {
        tags.len()
    }
    fn joined(one: String, other: &str) -> String {
        one + other
    }
    let found = output!(
        (usize, String, String, String) =
            (size(&tags), joined(First(note), First(user)), note + user, r#type.unwrap(),)
    );
    assert_eq!(found, (3, "#2ann".into(), "#3bob".into(), "limit".into()));
}

#[test]
fn lets_may_borrow_and_read_the_event() {
    matchregex! {
        struct Initials {
            input: Order<'_> { note: String };
            let initial: &str = &event.user[..1];
            let digits: Cow<'_, str> = note.trim_start_matches('#').into();
            let r#ref: usize = digits.len() + event.tags.len();
            partition_by: initial;
            pattern: . longer;
            predicates: { longer = r#ref > First(r#ref) && digits != "9" };
            output: struct Found { initial: String, r#ref: usize };
        }
    }
    let found = run(Initials::new(), &[order("ann", 1), order("bob", 5), order("al", 2), order("ben", 9)]);
    assert_eq!(found.into_iter().map(|found| (found.initial, found.r#ref)).collect::<Vec<_>>(), [("a".into(), 3)]);
}

#[test]
fn params_and_attributes_need_no_traits_unless_they_are_copied() {
    struct Opaque(u32);
    matchregex! {
        struct Filtered {
            input: (first: Opaque, second: Opaque);
            params: { accepts: Box<dyn Fn(&Opaque) -> bool>, floor: Opaque, shared: Rc<str> };
            pattern: fits;
            predicates: { fits = accepts(&first) && second.0 > floor.0 };
            output: Rc<str> = shared;
        }
    }
    let matcher = Filtered::new(Box::new(|it| it.0 == 1), Opaque(5), "hit".into());
    assert_eq!(format!("{matcher:?}"), "Filtered { partitions: 0, runs: 0, .. }");
    assert_eq!(run(matcher, &[(1, 5), (2, 6), (1, 6)].map(|(a, b)| (Opaque(a), Opaque(b)))), ["hit".into()]);
}

#[test]
fn a_matcher_is_an_ordinary_struct() {
    matchregex! {
        struct Rising {
            input: Order<'_> { user: &str, size: u32 };
            partition_by: user;
            pattern: . -> more;
            predicates: { more = size > First(size) };
            after_match: no_skip;
            output: Vec<u32> = Collect(size);
        }
    }
    fn ordinary<M: Clone + Debug + Default + Send + Sync + 'static>() -> M {
        M::default()
    }
    let mut original: Rising = ordinary();
    original.push(&order("ann", 1), drop).unwrap();
    let copy = original.clone();
    assert_eq!(std::thread::spawn(|| run(copy, &[order("ann", 2)])).join().unwrap(), [[1, 2]]);
    assert_eq!(run(original, &[order("ann", 3)]), [[1, 3]]);
}
