//! The types that give event time, each mapped onto ticks.

use super::{Span, Tick, Time, Timestamp, Unit};
use std::sync::OnceLock;
use std::time::{Duration, Instant, SystemTime};

macro_rules! integers {
    ($tick:ty: $($integer:ty)*) => {$(
        impl Time for $integer {
            type Tick = $tick;
            const UNIT: Option<Unit> = None;

            fn epoch() -> $tick {
                <$integer>::default().to_tick()
            }

            #[inline(always)]
            fn to_tick(self) -> $tick {
                self.abs_diff(<$integer>::MIN) as $tick
            }

            #[inline(always)]
            fn from_tick(tick: $tick) -> Option<Self> {
                (tick <= <$integer>::MAX.to_tick()).then(|| <$integer>::MIN.wrapping_add(tick as $integer))
            }
        }

        impl Timestamp for $integer {}

        impl Span<$integer> for $integer {
            fn ticks(self, _: Option<Unit>) -> $tick {
                self.to_tick().minus(<$integer>::default().to_tick())
            }
        }
    )*};
}

integers!(u64: u8 u16 u32 u64 usize i8 i16 i32 i64 isize);
integers!(u128: u128 i128);

/// Makes a type a time, from its conversions to and from signed nanoseconds since any fixed instant.
macro_rules! timestamp {
    ($type:ty, |$time:ident| $to_nanos:expr, |$nanos:ident| $from_nanos:expr $(, $epoch:expr)?) => {
        impl Time for $type {
            type Tick = u128;
            const UNIT: Option<Unit> = Some(Unit::Nanos);

            fn epoch() -> u128 {
                i128::to_tick(0 $(+ $epoch)?)
            }

            #[inline]
            fn to_tick(self) -> u128 {
                let $time = self;
                i128::to_tick($to_nanos)
            }

            #[inline]
            fn from_tick(tick: u128) -> Option<Self> {
                let $nanos = i128::from_tick(tick)?;
                $from_nanos
            }
        }

        impl Timestamp for $type {}

        impl crate::aggregate::Difference for $type {
            type Output = f64;

            #[inline]
            fn since(self, first: Self) -> Option<f64> {
                Some(self.to_tick().wrapping_sub(first.to_tick()).cast_signed() as f64 / 1e9)
            }
        }
    };
}

/// Makes a type a time, from its conversions to and from days since any fixed day.
#[cfg(any(feature = "chrono", feature = "jiff", feature = "time"))]
macro_rules! date {
    ($type:ty, |$date:ident| $to_days:expr, |$days:ident| $from_days:expr) => {
        impl Time for $type {
            type Tick = u64;
            const UNIT: Option<Unit> = Some(Unit::Days);

            fn epoch() -> u64 {
                0_i32.to_tick()
            }

            #[inline]
            fn to_tick(self) -> u64 {
                let $date = self;
                i32::to_tick($to_days)
            }

            #[inline]
            fn from_tick(tick: u64) -> Option<Self> {
                let $days = i32::from_tick(tick)?;
                $from_days
            }
        }

        impl Timestamp for $type {}

        impl crate::aggregate::Difference for $type {
            type Output = f64;

            #[inline]
            fn since(self, first: Self) -> Option<f64> {
                Some(self.to_tick().wrapping_sub(first.to_tick()).cast_signed() as f64 * 86_400.0)
            }
        }
    };
}

const NANOS_PER_SECOND: i128 = 1_000_000_000;

pub(crate) fn duration_from_nanos(nanos: u128) -> Option<Duration> {
    let second = NANOS_PER_SECOND.unsigned_abs();
    Some(Duration::new((nanos / second).try_into().ok()?, (nanos % second) as u32))
}

#[inline]
fn nanos_of(duration: Duration) -> i128 {
    duration.as_nanos().cast_signed()
}

/// `origin`, moved either way by `nanos`.
macro_rules! shifted {
    ($origin:expr, $nanos:expr) => {{
        let distance = duration_from_nanos($nanos.unsigned_abs())?;
        if $nanos < 0 { $origin.checked_sub(distance) } else { $origin.checked_add(distance) }
    }};
}

timestamp!(Duration, |time| nanos_of(time), |nanos| duration_from_nanos(nanos.try_into().ok()?));

timestamp!(
    SystemTime,
    |time| time.duration_since(SystemTime::UNIX_EPOCH).map_or_else(|before| -nanos_of(before.duration()), nanos_of),
    |nanos| shifted!(SystemTime::UNIX_EPOCH, nanos)
);

/// An `Instant` has no epoch, so the first one that the process converts serves as one.
static FIRST_INSTANT: OnceLock<Instant> = OnceLock::new();

timestamp!(
    Instant,
    |time| {
        let origin = *FIRST_INSTANT.get_or_init(|| time);
        time.checked_duration_since(origin).map_or_else(|| -nanos_of(origin - time), nanos_of)
    },
    |nanos| shifted!(FIRST_INSTANT.get()?, nanos),
    unix_epoch_as_instant()
);

/// Only the wall clock relates one process's instants to another's. It is read once, so a round trip is exact.
fn unix_epoch_as_instant() -> i128 {
    static NANOS: OnceLock<i128> = OnceLock::new();
    *NANOS.get_or_init(|| Instant::now().to_tick().wrapping_sub(SystemTime::now().to_tick()).cast_signed())
}

#[cfg(feature = "jiff")]
mod jiff_types {
    use super::{Time, Timestamp, Unit};

    timestamp!(jiff::Timestamp, |time| time.as_nanosecond(), |nanos| jiff::Timestamp::from_nanosecond(nanos).ok());
    timestamp!(jiff::civil::DateTime, |time| time.duration_since(jiff::civil::DateTime::ZERO).as_nanos(), |nanos| {
        jiff::civil::DateTime::ZERO.checked_add(jiff::SignedDuration::try_from_nanos_i128(nanos)?).ok()
    });
    date!(jiff::civil::Date, |date| (date.duration_since(jiff::civil::Date::ZERO).as_hours() / 24) as i32, |days| {
        jiff::civil::Date::ZERO.checked_add(jiff::SignedDuration::from_hours(i64::from(days) * 24)).ok()
    });
}

#[cfg(feature = "chrono")]
mod chrono_types {
    use super::{NANOS_PER_SECOND, Time, Timestamp, Unit};
    use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, Utc};

    fn to_nanos(time: DateTime<Utc>) -> i128 {
        // A leap second counts past 10^9 ns, which would sort it after the second that follows.
        let within_second = i128::from(time.timestamp_subsec_nanos()).min(NANOS_PER_SECOND - 1);
        i128::from(time.timestamp()) * NANOS_PER_SECOND + within_second
    }

    fn from_nanos(nanos: i128) -> Option<DateTime<Utc>> {
        let seconds = nanos.div_euclid(NANOS_PER_SECOND).try_into().ok()?;
        DateTime::from_timestamp(seconds, nanos.rem_euclid(NANOS_PER_SECOND) as u32)
    }

    timestamp!(DateTime<Utc>, |time| to_nanos(time), |nanos| from_nanos(nanos));
    timestamp!(DateTime<FixedOffset>, |time| to_nanos(time.to_utc()), |nanos| Some(from_nanos(nanos)?.fixed_offset()));
    timestamp!(NaiveDateTime, |time| to_nanos(time.and_utc()), |nanos| Some(from_nanos(nanos)?.naive_utc()));
    date!(NaiveDate, |date| date.num_days_from_ce(), |days| NaiveDate::from_num_days_from_ce_opt(days));
}

#[cfg(feature = "time")]
mod time_types {
    use super::{Time, Timestamp, Unit};
    use time::{Date, OffsetDateTime, PrimitiveDateTime, UtcDateTime};

    timestamp!(OffsetDateTime, |time| time.unix_timestamp_nanos(), |nanos| {
        OffsetDateTime::from_unix_timestamp_nanos(nanos).ok()
    });
    timestamp!(UtcDateTime, |time| time.unix_timestamp_nanos(), |nanos| {
        UtcDateTime::from_unix_timestamp_nanos(nanos).ok()
    });
    timestamp!(PrimitiveDateTime, |time| time.assume_utc().unix_timestamp_nanos(), |nanos| {
        let time = OffsetDateTime::from_unix_timestamp_nanos(nanos).ok()?;
        Some(PrimitiveDateTime::new(time.date(), time.time()))
    });
    date!(Date, |date| date.to_julian_day(), |days| Date::from_julian_day(days).ok());
}
