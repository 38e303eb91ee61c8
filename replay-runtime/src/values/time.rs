//! Finding timestamps in a text: ISO 8601 dates with a time, and counts since 1970.

use crate::host;
use std::ops::{Range, RangeInclusive};

use crate::syntax::date::Calendar;
use crate::syntax::run_end;

/// How far from a run a time may be and still be current. It is no round number of minutes, so
/// that `now + 5 min` and `now + 10 min` each stay on their side of it.
const SLACK_MILLIS: i64 = 450_000;

/// A timestamp in a text.
pub(crate) struct Timestamp {
    pub(crate) span: Range<usize>,
    /// Since 1970. A time with no offset is taken for UTC.
    pub(super) millis: i64,
    /// Whether it is written as a date, and not as a count.
    pub(super) is_date: bool,
    /// Whether it is in whole seconds, so that two clocks often give the same.
    pub(super) is_coarse: bool,
}

impl Timestamp {
    /// Whether it could have been read from the clock since `started`.
    pub(crate) fn is_current(&self, started: i64) -> bool {
        (started - SLACK_MILLIS..=host::unix_millis() + SLACK_MILLIS).contains(&self.millis)
    }
}

/// The timestamps of a text, in order.
pub(crate) fn find_all(text: &[u8]) -> Vec<Timestamp> {
    let mut found = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let timestamp = match text[at] {
            b'1'..=b'9' => date(text, at).or_else(|| count(text, at)),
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

/// Seconds, with or without a fraction, or milli-, micro- or nanoseconds.
fn count(text: &[u8], start: usize) -> Option<Timestamp> {
    let length = run_end(text, start, |byte| byte.is_ascii_digit()) - start;
    let mut reader = Reader { text, at: start };
    let (millis, is_coarse) = match length {
        10 => {
            let seconds = reader.number(10, 0..=i64::MAX)?;
            let fraction = reader.fraction();
            (seconds * 1000 + fraction.unwrap_or(0), fraction.is_none())
        }
        13 | 16 | 19 => {
            let millis = reader.number(13, 0..=i64::MAX)?;
            reader.at = start + length;
            (millis, false)
        }
        _ => return None,
    };
    Some(Timestamp {
        span: start..reader.at,
        millis,
        is_date: false,
        is_coarse,
    })
}

/// `2026-03-01T12:00:00.5+01:00`, with a space for the `T`, or as `20260301T120000Z`.
fn date(text: &[u8], start: usize) -> Option<Timestamp> {
    let mut reader = Reader { text, at: start };
    let year = reader.number(4, 1970..=9999)?;
    reader.skip(b"-");
    let month = reader.number(2, 1..=12)?;
    reader.skip(b"-");
    let day = reader.number(2, 1..=31)?;
    reader.skip(b"Tt ")?;
    let hour = reader.number(2, 0..=23)?;
    reader.skip(b":");
    let minute = reader.number(2, 0..=59)?;
    reader.skip(b":");
    let second = reader.number(2, 0..=60)?;
    let fraction = reader.fraction();
    let clock = [hour, minute, second];
    let local = Calendar {
        year,
        month,
        day,
        clock,
    };
    let seconds = local.seconds() - reader.offset() * 60;
    Some(Timestamp {
        span: start..reader.at,
        millis: seconds * 1000 + fraction.unwrap_or(0),
        is_date: true,
        is_coarse: fraction.is_none(),
    })
}

/// A place in a text, which moves past what is read.
#[derive(Clone, Copy)]
struct Reader<'t> {
    text: &'t [u8],
    at: usize,
}

impl Reader<'_> {
    fn number(&mut self, length: usize, allowed: RangeInclusive<i64>) -> Option<i64> {
        let mut number = 0;
        for digit in self.text.get(self.at..self.at + length)? {
            number = number * 10 + i64::from(char::from(*digit).to_digit(10)?);
        }
        self.at += length;
        allowed.contains(&number).then_some(number)
    }

    /// Passes one of these bytes, if it comes next.
    fn skip(&mut self, bytes: &[u8]) -> Option<u8> {
        let next = *self.text.get(self.at).filter(|next| bytes.contains(next))?;
        self.at += 1;
        Some(next)
    }

    /// The fraction of a second, in milliseconds.
    fn fraction(&mut self) -> Option<i64> {
        let [b'.', b'0'..=b'9', ..] = self.text[self.at..] else {
            return None;
        };
        let end = run_end(self.text, self.at + 1, |byte| byte.is_ascii_digit());
        let digits = self.text[self.at + 1..end].iter().chain(b"00").take(3);
        self.at = end;
        Some(digits.fold(0, |millis, digit| millis * 10 + i64::from(digit - b'0')))
    }

    /// The offset from UTC in minutes, which is 0 if none is written.
    fn offset(&mut self) -> i64 {
        if self.skip(b"Zz").is_some() {
            return 0;
        }
        let Some(sign) = self.attempt(|reader| {
            let sign = reader.skip(b"+-")?;
            let mut ahead = *reader;
            ahead.number(2, 0..=23)?;
            Some(if sign == b'-' { -1 } else { 1 })
        }) else {
            return 0;
        };
        let hours = self.number(2, 0..=23).unwrap_or(0);
        let minutes = self.attempt(|reader| {
            reader.skip(b":");
            reader.number(2, 0..=59)
        });
        sign * (hours * 60 + minutes.unwrap_or(0))
    }

    /// Moves only if `read` succeeds.
    fn attempt(&mut self, read: impl FnOnce(&mut Self) -> Option<i64>) -> Option<i64> {
        let mut ahead = *self;
        let value = read(&mut ahead)?;
        *self = ahead;
        Some(value)
    }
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
