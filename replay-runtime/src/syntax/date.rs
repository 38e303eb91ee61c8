//! Points in time as services write them: HTTP's and cookies' dates, RFC 3339, and Unix time.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Seconds since 1970.
pub(crate) type Seconds = i64;

pub(crate) const DAY: Seconds = 24 * 60 * 60;
/// The end of the year 9999.
const LATEST: Seconds = 253_402_300_799;
const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];
/// The digits of Unix time in seconds, from 2001 to 2286.
const UNIX_DIGITS: usize = 10;
/// The length of `2026-03-02T10:00:00`.
const DATE_TIME_LENGTH: usize = 19;

pub(crate) fn now() -> Seconds {
    let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH);
    since_epoch.unwrap_or_default().as_secs() as Seconds
}

pub(crate) fn http_date(time: Seconds) -> String {
    httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_secs(time.clamp(0, LATEST) as u64))
}

/// Reads any of the spellings.
pub(crate) fn parse(text: &[u8]) -> Option<Seconds> {
    let text = str::from_utf8(text).ok()?;
    unix_time(text)
        .or_else(|| Some(Calendar::of_rfc3339(text)?.seconds() - zone_offset(text)?))
        .or_else(|| Some(Calendar::of_http(text)?.seconds()))
}

/// `time`, spelled like `model`, with its zone and its fraction of a second.
pub(crate) fn spell_like(model: &[u8], time: Seconds) -> Option<String> {
    let model = str::from_utf8(model).ok()?;
    if unix_time(model).is_some() {
        return Some(format!("{time}{}", &model[UNIX_DIGITS..]));
    }
    if Calendar::of_rfc3339(model).is_none() {
        return Some(http_date(time));
    }
    let local = Calendar::of_http(&http_date(time + zone_offset(model)?))?;
    let Calendar {
        year,
        month,
        day,
        clock: [hour, minute, second],
    } = local;
    let separator = model.get(10..11)?;
    let rest = &model[DATE_TIME_LENGTH..];
    Some(format!(
        "{year}-{month:02}-{day:02}{separator}{hour:02}:{minute:02}:{second:02}{rest}"
    ))
}

/// Seconds or milliseconds, with or without a fraction.
fn unix_time(text: &str) -> Option<Seconds> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let is_number = whole
        .bytes()
        .chain(fraction.bytes())
        .all(|byte| byte.is_ascii_digit());
    if !is_number || ![UNIX_DIGITS, UNIX_DIGITS + 3].contains(&whole.len()) {
        return None;
    }
    whole[..UNIX_DIGITS].parse().ok()
}

/// How far ahead of UTC a time in RFC 3339 is. One with no zone is taken for UTC.
fn zone_offset(text: &str) -> Option<Seconds> {
    let rest = text.get(DATE_TIME_LENGTH..)?;
    let Some((_, zone)) = rest.split_once(['+', '-']) else {
        return Some(0);
    };
    let hours = number(zone.get(..2)?)?;
    let minutes = number(zone[2..].trim_start_matches(':').get(..2).unwrap_or("0"))?;
    let sign = if rest.contains('-') { -1 } else { 1 };
    Some(sign * (hours * 60 + minutes) * 60)
}

fn number(digits: &str) -> Option<i64> {
    digits.parse::<u16>().ok().map(i64::from)
}

/// A date and a time of day.
pub(crate) struct Calendar {
    pub(crate) year: i64,
    pub(crate) month: i64,
    pub(crate) day: i64,
    pub(crate) clock: [i64; 3],
}

impl Calendar {
    fn of_rfc3339(text: &str) -> Option<Self> {
        let mut date = text.get(..10)?.split('-').map(number);
        Some(Self {
            year: date.next()??,
            month: date.next()??,
            day: date.next()??,
            clock: clock(text.get(11..DATE_TIME_LENGTH)?)?,
        })
    }

    /// As leniently as clients read a cookie's date: the order of the words hardly counts.
    fn of_http(text: &str) -> Option<Self> {
        let words = || text.split([' ', ',', '-']);
        let month = words().find_map(|word| {
            let start = word.get(..3)?;
            MONTHS
                .iter()
                .position(|name| name.eq_ignore_ascii_case(start))
        })?;
        let mut numbers = words().filter_map(number);
        let day = numbers.next()?;
        let year = match numbers.next()? {
            year @ ..70 => year + 2000,
            year @ ..100 => year + 1900,
            year => year,
        };
        Some(Self {
            year,
            month: month as i64 + 1,
            day,
            clock: words().find_map(clock)?,
        })
    }

    pub(crate) fn seconds(&self) -> Seconds {
        /// From 1 March of the year 0 to 1 January 1970.
        const DAYS_BEFORE_1970: i64 = 719_468;
        // In a year that begins in March, the leap day comes last.
        let year = self.year - i64::from(self.month < 3);
        let month = (self.month + 9) % 12;
        let leap_days = year / 4 - year / 100 + year / 400;
        let day_of_year = (153 * month + 2) / 5 + self.day - 1;
        let days = 365 * year + leap_days + day_of_year - DAYS_BEFORE_1970;
        let [hour, minute, second] = self.clock;
        days * DAY + (hour * 60 + minute) * 60 + second
    }
}

fn clock(text: &str) -> Option<[i64; 3]> {
    let mut parts = text.split(':').map(number);
    Some([parts.next()??, parts.next()??, parts.next()??])
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPELLINGS: [&str; 9] = [
        "Mon, 02 Mar 2026 10:00:00 GMT",
        "Monday, 02-Mar-26 10:00:00 GMT",
        "Mon Mar  2 10:00:00 2026",
        "2026-03-02T10:00:00Z",
        "2026-03-02 10:00:00.25",
        "2026-03-02T04:30:00.123-05:30",
        "1772445600",
        "1772445600.5",
        "1772445600123",
    ];

    #[test]
    fn each_spelling_is_read_and_can_be_given_to_any_other_time() {
        let mut random = fastrand::Rng::with_seed(1);
        for model in SPELLINGS.map(str::as_bytes) {
            assert_eq!(parse(model), Some(1_772_445_600));
            for _ in 0..200 {
                let time = random.i64(1_000_000_000..9_000_000_000);
                let spelled = spell_like(model, time).unwrap();
                assert_eq!(parse(spelled.as_bytes()), Some(time), "{spelled}");
            }
        }
    }

    #[test]
    fn other_text_is_no_time() {
        for text in [
            "",
            "120",
            "2026-03-02",
            "never",
            "177244560é",
            "2026-03-02T10:00:0é",
        ] {
            assert_eq!(parse(text.as_bytes()), None, "{text}");
        }
    }
}
