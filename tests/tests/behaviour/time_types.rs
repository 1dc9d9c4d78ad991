//! Every type that gives event time, up to its extremes.

use crate::{advanced, outputs, pushed};
use matchregex::Error;
use matchregex::prelude::*;
use std::time::{Duration, Instant, SystemTime};

/// The outputs for times that the caller vouches for, however far they leap.
fn believed<T: Copy, O: Operator<Input<'static> = T, Time = T>>(mut matcher: O, times: &[T]) -> Vec<O::Output> {
    let mut outputs = Vec::new();
    for time in times {
        matcher.advance_clock_to(*time, &mut outputs).and_then(|()| matcher.push_to(time, &mut outputs)).unwrap();
    }
    outputs
}

/// Checks a time type from a first time and up to a last one. `$plus` adds signed seconds to a time.
macro_rules! check {
    ($type:ty $(, in $unit:ident)?; $first:expr, $last:expr, $plus:expr) => {{
        matchregex! {
            struct Window {
                input: at: $type;
                time: at $(in $unit)?;
                pattern: . .;
                within: 10 s;
                output: ($type, $type) = (First(at), at);
            }
            struct Silence {
                input: at: $type;
                time: at $(in $unit)?;
                pattern: any -> not any for 10 s;
                predicates: { any = true };
                after_match: no_skip;
                output: $type = at;
            }
        }
        let (first, last, plus): ($type, $type, fn($type, i8) -> $type) = ($first, $last, $plus);
        let times = [first, plus(first, 10), plus(first, 11), plus(first, 22), plus(last, -3), last];
        assert_eq!(believed(Window::new(), &times), [(times[0], times[1]), (times[4], times[5])]);
        assert!(believed(Window::new(), &[first, last]).is_empty());

        let mut silence = Silence::new();
        pushed(&mut silence, &first);
        let deadline = silence.next_deadline().unwrap();
        assert!(plus(first, 10) < deadline && deadline <= plus(first, 11));
        assert_eq!([plus(first, 10), deadline].map(|time| advanced(&mut silence, time)), [vec![], vec![first]]);
        // This silence would be over only after the last time.
        advanced(&mut silence, plus(last, -10));
        pushed(&mut silence, &plus(last, -10));
        assert!(silence.next_deadline().is_none_or(|deadline| deadline > last));
        assert!(advanced(&mut silence, last).is_empty());
        assert!(matches!(silence.push(&first, drop), Err(Error::Late { .. })));
    }};
}

#[test]
fn integers() {
    macro_rules! check_each {
        ($($type:ty)*) => {$(
            check!($type, in s; <$type>::MIN, <$type>::MAX, |time, seconds| time.wrapping_add(seconds as $type));
        )*};
    }
    check_each!(u8 i8 u16 i16 u32 i32 u64 i64 usize isize u128 i128);
}

#[test]
fn a_span_longer_than_the_types_range_never_ends() {
    matchregex! {
        struct Narrow { input: at: i8; time: at in ns; pattern: . .; within: 1 d; output: i8 = at; }
        struct Wide { input: at: u64; time: at in ns; pattern: . .; within: 999999 d; output: u64 = at; }
    }
    assert_eq!(outputs(Narrow::new(), &[i8::MIN, i8::MAX]), [i8::MAX]);
    assert_eq!(believed(Wide::new(), &[0, u64::MAX]), [u64::MAX]);
}

fn shifted<T>(time: T, seconds: i8) -> T
where
    T: std::ops::Add<Duration, Output = T> + std::ops::Sub<Duration, Output = T>,
{
    let distance = Duration::from_secs(seconds.unsigned_abs().into());
    if seconds < 0 { time - distance } else { time + distance }
}

#[test]
fn the_standard_librarys_types() {
    let (century, now) = (Duration::from_secs(100 * 365 * 86_400), Instant::now());
    check!(Duration; Duration::ZERO, Duration::MAX, shifted);
    check!(SystemTime; SystemTime::UNIX_EPOCH - century, SystemTime::UNIX_EPOCH + 100 * century, shifted);
    check!(Instant; now, now + century, shifted);
}

#[test]
fn the_delta_of_a_time_type_is_seconds_and_that_of_a_number_a_number() {
    matchregex! {
        struct Deltas {
            input: (millis: u32, uptime: Duration, wall: SystemTime);
            time: millis in ms;
            pattern: . .;
            output: (u32, f64, f64) = (Delta(millis), Delta(uptime), Delta(wall));
        }
    }
    let (later, epoch) = (Duration::from_millis(1_500), SystemTime::UNIX_EPOCH);
    assert_eq!(
        outputs(Deltas::new(), &[(0, Duration::ZERO, epoch + later), (1_500, later, epoch)]),
        [(1_500, 1.5, -1.5)]
    );
}

#[test]
fn a_let_can_read_the_wall_clock() {
    matchregex! {
        struct Soon { input: n: u8; let now: Instant = Instant::now(); time: now; pattern: . .; within: 1 d; output: u8 = Sum(n); }
    }
    assert_eq!(outputs(Soon::new(), &[1, 2, 3, 4]), [3, 7]);
}

#[cfg(feature = "time-crates")]
#[test]
fn jiff_types() {
    use jiff::{Timestamp, civil::DateTime};
    check!(Timestamp; Timestamp::MIN, Timestamp::MAX, shifted);
    check!(DateTime; DateTime::MIN, DateTime::MAX, shifted);
}

#[cfg(feature = "time-crates")]
#[test]
fn chrono_types() {
    use chrono::{DateTime, FixedOffset, NaiveDateTime, Utc};
    let (first, last) = (DateTime::<Utc>::MIN_UTC, DateTime::<Utc>::MAX_UTC);
    check!(DateTime<Utc>; first, last, shifted);
    check!(DateTime<FixedOffset>; first.with_timezone(&FixedOffset::east_opt(3_600).unwrap()), last.into(), shifted);
    check!(NaiveDateTime; NaiveDateTime::MIN, NaiveDateTime::MAX, shifted);
}

#[cfg(feature = "time-crates")]
#[test]
fn time_types() {
    use ::time::{OffsetDateTime, PrimitiveDateTime, UtcDateTime};
    check!(OffsetDateTime; PrimitiveDateTime::MIN.assume_utc(), PrimitiveDateTime::MAX.assume_utc(), shifted);
    check!(UtcDateTime; UtcDateTime::MIN, UtcDateTime::MAX, shifted);
    check!(PrimitiveDateTime; PrimitiveDateTime::MIN, PrimitiveDateTime::MAX, shifted);
}

/// Checks a type that counts days. `$plus` adds signed days to one.
macro_rules! check_days {
    ($type:ty $(, in $unit:ident)?; $first:expr, $last:expr, $plus:expr) => {{
        matchregex! {
            struct Quiet {
                input: on: $type;
                time: on $(in $unit)?;
                pattern: any -> not any for 48 h;
                predicates: { any = true };
                after_match: no_skip;
                output: $type = on;
            }
        }
        let plus: fn($type, i8) -> $type = $plus;
        for first in [$first, plus($last, -5)] {
            let mut quiet = Quiet::new();
            assert!([first, plus(first, 2)].iter().all(|day| pushed(&mut quiet, day).is_empty()));
            assert_eq!(quiet.next_deadline(), Some(plus(first, 5)));
            assert_eq!(advanced(&mut quiet, plus(first, 5)), [plus(first, 2)]);
        }
    }};
}

#[test]
fn an_integer_can_count_days() {
    check_days!(i16, in d; i16::MIN, i16::MAX, |day, days| day + i16::from(days));
}

#[cfg(feature = "time-crates")]
#[test]
fn dates() {
    use chrono::{NaiveDate, TimeDelta};
    use jiff::{SignedDuration, civil};
    check_days!(NaiveDate; NaiveDate::MIN, NaiveDate::MAX, |day, days| day + TimeDelta::days(days.into()));
    check_days!(civil::Date; civil::Date::MIN, civil::Date::MAX, |day, days| day + SignedDuration::from_hours(24 * i64::from(days)));
    check_days!(::time::Date; ::time::Date::MIN, ::time::Date::MAX, |day, days| day + ::time::Duration::days(days.into()));
}
