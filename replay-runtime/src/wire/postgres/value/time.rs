//! Dates, times and intervals, between their counts and the text of `DateStyle` ISO.
//!
//! Counts start at 1 January 2000. They are days for a date, and microseconds for the rest.

use time::{Date, Month};

const EPOCH_JULIAN_DAY: i32 = 2_451_545;
const SECOND: i64 = 1_000_000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

pub(super) fn date_text(days: i32) -> Option<String> {
    match days {
        i32::MAX => Some("infinity".into()),
        i32::MIN => Some("-infinity".into()),
        _ => {
            let date = Date::from_julian_day(days.checked_add(EPOCH_JULIAN_DAY)?).ok()?;
            let (year, month, day) = date.to_calendar_date();
            (year > 0).then(|| format!("{year:04}-{:02}-{day:02}", u8::from(month)))
        }
    }
}

pub(super) fn parse_date(text: &str) -> Option<i32> {
    match text {
        "infinity" => Some(i32::MAX),
        "-infinity" => Some(i32::MIN),
        _ => {
            let (year, rest) = text.split_once('-')?;
            let (month, day) = rest.split_once('-')?;
            let month = Month::try_from(month.parse::<u8>().ok()?).ok()?;
            let date = Date::from_calendar_date(year.parse().ok()?, month, day.parse().ok()?);
            Some(date.ok()?.to_julian_day() - EPOCH_JULIAN_DAY)
        }
    }
}

/// `04:05:06.5`. In an interval it may be negative, and longer than a day.
pub(super) fn clock_text(count: i64) -> String {
    let sign = if count < 0 { "-" } else { "" };
    let hours = (count / HOUR).abs();
    let minutes = (count % HOUR / MINUTE).abs();
    let seconds = (count % MINUTE / SECOND).abs();
    let fraction = format!(".{:06}", (count % SECOND).abs());
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    format!("{sign}{hours:02}:{minutes:02}:{seconds:02}{fraction}")
}

/// Also reads a zone's offset, such as `+05:30` or `-08`.
pub(super) fn parse_clock(text: &str) -> Option<i64> {
    let (sign, unsigned) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let mut count = i64::from(format!("{fraction:0<6.6}").parse::<u32>().ok()?);
    for (part, unit) in whole.splitn(3, ':').zip([HOUR, MINUTE, SECOND]) {
        let part = i64::from(part.parse::<u32>().ok()?);
        count = count.checked_add(part.checked_mul(unit)?)?;
    }
    Some(sign * count)
}

/// `zone` follows a time that is not infinite.
pub(super) fn timestamp_text(count: i64, zone: &str) -> Option<String> {
    match count {
        i64::MAX => Some("infinity".into()),
        i64::MIN => Some("-infinity".into()),
        _ => {
            let date = date_text(count.div_euclid(DAY).try_into().ok()?)?;
            Some(format!(
                "{date} {}{zone}",
                clock_text(count.rem_euclid(DAY))
            ))
        }
    }
}

pub(super) fn parse_timestamp(text: &str) -> Option<i64> {
    match text {
        "infinity" => Some(i64::MAX),
        "-infinity" => Some(i64::MIN),
        _ => {
            let (date, rest) = text.trim_end_matches('Z').split_once([' ', 'T'])?;
            let (clock, offset) = rest
                .find(['+', '-'])
                .map_or((rest, "0"), |at| rest.split_at(at));
            let midnight = i64::from(parse_date(date)?).checked_mul(DAY)?;
            let local = midnight.checked_add(parse_clock(clock)?)?;
            local.checked_sub(parse_clock(offset)?)
        }
    }
}

/// The three parts of an interval, which do not convert into each other.
#[derive(Default)]
pub(super) struct Interval {
    pub(super) microseconds: i64,
    pub(super) days: i32,
    pub(super) months: i32,
}

impl Interval {
    pub(super) fn text(&self) -> String {
        let units = [
            (self.months / 12, "year"),
            (self.months % 12, "mon"),
            (self.days, "day"),
        ];
        let mut parts = Vec::new();
        for (count, unit) in units {
            match count {
                0 => {}
                1 => parts.push(format!("1 {unit}")),
                _ => parts.push(format!("{count} {unit}s")),
            }
        }
        if self.microseconds != 0 || parts.is_empty() {
            parts.push(clock_text(self.microseconds));
        }
        parts.join(" ")
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        let mut interval = Self::default();
        let mut words = text.split(' ');
        while let Some(number) = words.next() {
            let count = number.parse::<i32>().ok();
            match words.next().map(|unit| unit.trim_end_matches('s')) {
                Some("year") => interval.months = count?.checked_mul(12)?,
                Some("mon") => interval.months = interval.months.checked_add(count?)?,
                Some("day") => interval.days = count?,
                Some(_) => return None,
                None => interval.microseconds = parse_clock(number)?,
            }
        }
        Some(interval)
    }
}
