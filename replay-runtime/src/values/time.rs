//! Finding timestamps in a text: ISO 8601 dates with a time, and counts since 1970.

use std::ops::Range;

use crate::host;
use crate::syntax::date::{DAY, Date, Precision, Time};
use crate::syntax::run_end;

/// How far from a run a time may be and still be current. It is no round number of minutes, so
/// that `now + 5 min` and `now + 10 min` each stay on their side of it.
pub(super) const SLACK_MILLIS: i64 = 450_000;

/// A timestamp in a text.
pub(crate) struct Timestamp {
    pub(crate) span: Range<usize>,
    /// Since 1970. A time with no offset is taken for UTC.
    pub(crate) millis: i64,
    /// Whether it is written as a date, and not as a count.
    pub(super) is_date: bool,
    /// Whether it is in whole seconds, so that two clocks often give the same.
    pub(super) is_coarse: bool,
}

impl Timestamp {
    /// Whether it is a date with no time. A count of seconds is as long, but is current only at midnight.
    fn is_day(&self) -> bool {
        !self.is_date && self.span.len() == 10 && self.millis % (DAY * 1000) == 0
    }
    /// Whether it could have been read from the clock since `started`.
    pub(crate) fn is_current(&self, started: i64) -> bool {
        // A date lasts a day, which begins at another time in each zone.
        if self.is_day() {
            let zones = [0, host::clock::utc_offset(started / 1000)];
            let day = |time: i64, zone: i64| (time / 1000 + zone).div_euclid(DAY) * DAY * 1000;
            return zones.iter().any(|zone| {
                (day(started, *zone)..=day(host::unix_millis(), *zone)).contains(&self.millis)
            });
        }
        (started - SLACK_MILLIS..=host::unix_millis() + SLACK_MILLIS).contains(&self.millis)
    }
}

/// The timestamps of a text, in order.
pub(crate) fn find_all(text: &[u8]) -> Vec<Timestamp> {
    let mut found = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let timestamp = match text[at] {
            b'1'..=b'9' => read(text, at),
            _ => None,
        };
        let is_whole = |end: usize| !text.get(end).is_some_and(u8::is_ascii_alphanumeric);
        match timestamp {
            Some(timestamp) if is_whole(timestamp.span.end) => {
                at = timestamp.span.end;
                found.push(timestamp);
            }
            _ => at = run_end(text, at, |byte| byte.is_ascii_alphanumeric()) + 1,
        }
    }
    found
}

/// Like [`find_all`], with the dates that have no time too.
pub(super) fn find_with_dates(text: &[u8]) -> Vec<Timestamp> {
    let mut found = find_all(text);
    let mut dates = Vec::new();
    for hyphen in memchr::memchr_iter(b'-', text).filter(|at| *at >= 4) {
        let span = hyphen - 4..hyphen + 6;
        let around = [text[..span.start].last(), text.get(span.end)];
        let is_alone = !around.into_iter().flatten().any(u8::is_ascii_alphanumeric);
        let is_time = found
            .binary_search_by_key(&span.start, |own| own.span.start)
            .is_ok();
        if let Some((date, _)) = Date::read(&text[span.start..])
            .filter(|_| is_alone && !is_time && span.end <= text.len())
        {
            let millis = date.days() * DAY * 1000;
            dates.push(Timestamp {
                span,
                millis,
                is_date: false,
                is_coarse: true,
            });
        }
    }
    found.extend(dates);
    found.sort_by_key(|own| own.span.start);
    found
}

fn read(text: &[u8], start: usize) -> Option<Timestamp> {
    let is_timestamp = |time: &Time| time.precision != Precision::Minute && time.micros >= 0;
    let date = Time::read_iso(&text[start..]).filter(is_timestamp);
    let is_date = date.is_some();
    let time = date.or_else(|| Time::read_unix(&text[start..]))?;
    Some(Timestamp {
        span: start..start + time.length,
        millis: time.micros / 1000,
        is_date,
        is_coarse: time.precision == Precision::Second,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_one_instant_is_read_alike() {
        for (written, fraction) in [
            ("2024-03-01T00:00:00Z", 0),
            ("2024-02-29T19:00:00.25-05:00", 250),
            ("2024-03-01 05:30:00.123456789+0530", 123),
            ("2024-03-01 00:00:00.5+00", 500),
            ("2024-03-01T00:00:00", 0),
            ("20240301T000000Z", 0),
            ("1709251200", 0),
            ("1709251200.007", 7),
            ("1709251200007", 7),
            ("1709251200007999999", 7),
        ] {
            let text = format!("at={written}-x");
            let [time] = &find_all(text.as_bytes())[..] else {
                panic!("{text}");
            };
            assert_eq!(&text[time.span.clone()], written);
            assert_eq!(time.millis, 1_709_251_200_000 + fraction, "{written}");
        }
    }

    #[test]
    fn other_numbers_and_dates_are_no_timestamps() {
        let text = b"2024-03-01 x1709251200 17092512001 1709251200a 2024-13-01T00:00:00Z 2024-";
        assert!(find_all(text).is_empty());
    }
}
