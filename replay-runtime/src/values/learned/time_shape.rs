//! A time that a test reads from its clock: how it is written, and how far it is from now.

use std::fmt;
use std::ops::RangeInclusive;

use crate::host;
use crate::syntax::date::{self, Date, Time};

/// When a run took place, in milliseconds since 1970.
pub(crate) type Span = RangeInclusive<i64>;

const SECOND: i64 = 1000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
/// How far outside its run a reading of the clock may lie, in replay and while learning.
const SLACK: i64 = 10 * SECOND;
const LEARNING_SLACK: i64 = 3 * SECOND;

/// How a time is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Unit {
    Iso,
    Http,
    Date,
    Hours,
    Minutes,
    Seconds,
    Millis,
    Micros,
    Nanos,
}

/// Each unit, its name in a cassette, and the milliseconds that one value of it covers.
const UNITS: [(Unit, &str, i64); 9] = [
    (Unit::Iso, "time", SECOND),
    (Unit::Http, "http date", SECOND),
    (Unit::Date, "date", DAY),
    (Unit::Hours, "unix hours", HOUR),
    (Unit::Minutes, "unix minutes", MINUTE),
    (Unit::Seconds, "unix seconds", SECOND),
    (Unit::Millis, "unix millis", 1),
    (Unit::Micros, "unix micros", 1),
    (Unit::Nanos, "unix nanos", 1),
];
/// The units of a distance from now, longest first.
const DISTANCES: [(i64, &str); 4] = [(DAY, "d"), (HOUR, "h"), (MINUTE, "min"), (SECOND, "s")];

/// A time that was read in some unit.
struct Reading {
    millis: i64,
    /// How long it lasts: a date is a whole day.
    length: i64,
    /// Whether it has no zone, and so is either UTC or local.
    is_zoneless: bool,
}

/// The times that a hole takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TimeShape {
    unit: Unit,
    /// In milliseconds from now. `None` is for a time that is picked at random.
    distance: Option<i64>,
}

impl TimeShape {
    /// The shape of two readings that have one distance from their runs.
    pub(super) fn of(old: (&[u8], &Span), new: (&[u8], &Span)) -> Option<Self> {
        UNITS.iter().find_map(|(unit, ..)| {
            let readings = [(unit.read(old.0)?, old.1), (unit.read(new.0)?, new.1)];
            let (latest, run) = &readings[1];
            let mut distances = Vec::new();
            for step in [DAY, HOUR, MINUTE, 5 * SECOND] {
                for zone in latest.zones() {
                    let exact = latest.millis + latest.length / 2 - zone - run.end();
                    distances.push((exact + step / 2).div_euclid(step) * step);
                }
            }
            // Zero comes first, since a run that passes midnight has either date.
            let distance = [0].into_iter().chain(distances).find(|distance| {
                let mut both = readings.iter();
                both.all(|(own, run)| own.is_in(run, *distance, LEARNING_SLACK))
            })?;
            (distance.abs() <= unit.farthest()).then_some(Self {
                unit: *unit,
                distance: Some(distance),
            })
        })
    }

    /// The shape of one reading that is some whole minutes from the end of `run`. A nearer one may
    /// have jitter, and one inside a long run could as well have been made then.
    pub(super) fn of_one(text: &[u8], run: &Span) -> Option<Self> {
        let end = *run.end()..=*run.end();
        let shape = Self::of((text, &end), (text, &end))?;
        let distance = shape.distance?;
        let may_be_earlier = distance < 0 && run.end() + distance > run.start() - SLACK;
        (distance % MINUTE == 0 && distance.abs() > MINUTE && !may_be_earlier).then_some(shape)
    }

    /// The shape of two dates or times that follow no clock.
    pub(super) fn random(old: &[u8], new: &[u8]) -> Option<Self> {
        let is_written = |unit: &Unit| {
            let is_count = old.iter().all(u8::is_ascii_digit);
            !is_count && unit.read(old).is_some() && unit.read(new).is_some()
        };
        let mut units = [Unit::Iso, Unit::Http, Unit::Date].into_iter();
        Some(Self {
            unit: units.find(is_written)?,
            distance: None,
        })
    }

    /// The shape of the run's own date, hour or minute, which two runs often have in common.
    pub(super) fn current(text: &[u8], run: &Span) -> Option<Self> {
        let is_current = |unit: &Unit| unit.read(text).is_some_and(|own| own.is_in(run, 0, 0));
        let mut units = [Unit::Date, Unit::Hours, Unit::Minutes].into_iter();
        Some(Self {
            unit: units.find(is_current)?,
            distance: Some(0),
        })
    }

    /// Each text that [`Self::current`] takes starts with one of these.
    pub(super) fn current_starts(run: &Span) -> Vec<String> {
        let mut starts = Vec::new();
        for time in [run.start() - DAY, run.end() + DAY] {
            starts.extend(Date::from_days(time / DAY).map(|own| own.year.to_string()));
            starts.extend([time / HOUR / 100, time / MINUTE / 10_000].map(|own| own.to_string()));
        }
        starts
    }

    pub(super) fn follows_clock(self) -> bool {
        self.distance.is_some()
    }

    pub(super) fn takes(self, text: &[u8], run: &Span) -> bool {
        let Some(reading) = self.unit.read(text) else {
            return false;
        };
        self.distance.is_none_or(|distance| {
            // Months differ in length, and so do days where the clocks change.
            let slack = match distance.abs() {
                far if far >= 28 * DAY => (far / 9).min(4 * DAY),
                far if far >= DAY => (far / 20).min(2 * HOUR),
                _ => SLACK,
            };
            reading.is_in(run, distance, slack)
        })
    }

    /// Reads what `Display` writes.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (name, when) = text.split_once(", ").unwrap_or((text, ""));
        let (unit, ..) = *UNITS.iter().find(|own| own.1 == name)?;
        let distance = match when.split_whitespace().collect::<Vec<_>>()[..] {
            [] => None,
            ["now"] => Some(0),
            ["now", sign @ ("+" | "-"), count, name] => {
                let (step, _) = DISTANCES.iter().find(|own| own.1 == name)?;
                let distance = i64::from(count.parse::<u32>().ok()?) * step;
                Some(if sign == "-" { -distance } else { distance })
            }
            _ => return None,
        };
        Some(Self { unit, distance })
    }
}

/// As in `unix seconds, now + 5 min`.
impl fmt::Display for TimeShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.unit.row().1)?;
        match self.distance {
            None => Ok(()),
            Some(0) => f.write_str(", now"),
            Some(distance) => {
                let sign = if distance < 0 { '-' } else { '+' };
                let exact = DISTANCES.iter().find(|own| distance % own.0 == 0);
                let (step, name) = exact.unwrap_or(&DISTANCES[3]);
                write!(f, ", now {sign} {} {name}", distance.abs() / step)
            }
        }
    }
}

impl Unit {
    fn row(self) -> (Self, &'static str, i64) {
        UNITS[self as usize]
    }

    /// A count of few digits is only a time if it is near the present.
    fn farthest(self) -> i64 {
        match self {
            Self::Hours | Self::Minutes => 2 * self.row().2,
            _ => i64::MAX,
        }
    }

    fn read(self, text: &[u8]) -> Option<Reading> {
        let mut reading = Reading {
            millis: 0,
            length: self.row().2,
            is_zoneless: self == Self::Date,
        };
        let count = |digits: usize| {
            let text = str::from_utf8(text)
                .ok()
                .filter(|own| own.len() == digits)?;
            text.parse::<u64>().ok().and_then(|own| own.try_into().ok())
        };
        reading.millis = match self {
            Self::Iso => {
                let time = Time::read_iso(text).filter(|own| own.length == text.len())?;
                reading.is_zoneless = !time.has_zone();
                if time.precision == date::Precision::Minute {
                    reading.length = MINUTE;
                }
                time.micros / 1000
            }
            Self::Http if text.first()?.is_ascii_alphabetic() => date::parse(text)? * SECOND,
            Self::Http => return None,
            Self::Date => Date::read(text).filter(|own| own.1.is_empty())?.0.days() * DAY,
            Self::Hours => count(6).map(|own: i64| own * HOUR)?,
            Self::Minutes => count(8)? * MINUTE,
            Self::Seconds if text.get(10).is_some_and(|own| *own != b'.') => return None,
            Self::Seconds => {
                let time = Time::read_unix(text)?;
                (time.length == text.len()).then_some(time.micros / 1000)?
            }
            Self::Millis => count(13)?,
            Self::Micros => count(16)? / 1000,
            Self::Nanos => count(19)? / 1_000_000,
        };
        Some(reading)
    }
}

impl Reading {
    /// How far ahead of UTC it may be.
    fn zones(&self) -> Vec<i64> {
        match self.is_zoneless {
            true => vec![0, host::clock::utc_offset(self.millis / SECOND) * SECOND],
            false => vec![0],
        }
    }

    /// Whether it is `distance` after some moment of a run.
    fn is_in(&self, run: &Span, distance: i64, slack: i64) -> bool {
        self.zones().into_iter().any(|zone| {
            let start = self.millis - zone - distance;
            start <= run.end() + slack && start + self.length > run.start() - slack
        })
    }
}
