//! Dates and points in time as services write them: ISO 8601, Unix time, and HTTP's dates.
//!
//! The calendar is computed here, since a crate for it would add five to every user's build.

use std::fmt;
use std::ops::RangeInclusive;
use std::time::{Duration, UNIX_EPOCH};

use super::run_end;

/// Seconds since 1970.
pub(crate) type Seconds = i64;

pub(crate) const DAY: Seconds = 24 * 60 * 60;
const MICROS_PER_SECOND: i64 = 1_000_000;
/// The years 1 to 9999, in days since 1970.
const DAYS: RangeInclusive<i64> = -719_162..=2_932_896;
/// From 1 March of the year 0 to 1970. In a year that begins in March, the leap day comes last.
const DAYS_BEFORE_1970: i64 = 719_468;
const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];

/// A day of the Gregorian calendar. It is displayed as `2026-03-01`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Date {
    pub(crate) year: i64,
    pub(crate) month: i64,
    pub(crate) day: i64,
}

impl Date {
    /// Reads `2026-03-01` or `20260301` at the start of a text, and returns what follows too.
    pub(crate) fn read(text: &[u8]) -> Option<(Self, &[u8])> {
        let mut reader = Reader(text);
        let date = Self {
            year: reader.number(4, 1..=9999)?,
            month: reader.number_after(b"-", 1..=12)?,
            day: reader.number_after(b"-", 1..=31)?,
        };
        (Self::from_days(date.days())? == date).then_some((date, reader.0))
    }

    /// The date this many days after 1 January 1970, if its year is 1 to 9999.
    pub(crate) fn from_days(days: i64) -> Option<Self> {
        let days = DAYS.contains(&days).then(|| days + DAYS_BEFORE_1970)?;
        // 400 years have 146,097 days, so this is the year or the one after it.
        let estimate = (days + 2) * 400 / 146_097;
        let year = estimate - i64::from(days < days_before(estimate));
        let day_of_year = days - days_before(year);
        let month = (5 * day_of_year + 2) / 153;
        Some(Self {
            year: year + i64::from(month >= 10),
            month: (month + 2) % 12 + 1,
            day: day_of_year - (153 * month + 2) / 5 + 1,
        })
    }

    /// Days since 1 January 1970.
    pub(crate) fn days(self) -> i64 {
        let year = self.year - i64::from(self.month < 3);
        let day_of_year = (153 * ((self.month + 9) % 12) + 2) / 5 + self.day - 1;
        days_before(year) + day_of_year - DAYS_BEFORE_1970
    }

    fn at(self, [hour, minute, second]: [i64; 3]) -> Seconds {
        self.days() * DAY + (hour * 60 + minute) * 60 + second
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04}-{:02}-{:02}", self.year, self.month, self.day)
    }
}

/// Days from 1 March of the year 0 to 1 March of `year`.
fn days_before(year: i64) -> i64 {
    365 * year + year / 4 - year / 100 + year / 400
}

/// The smallest unit that a time is written with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Precision {
    Minute,
    Second,
    Fraction,
}

/// A point in time that was read from the start of a text.
pub(crate) struct Time {
    /// How many bytes it takes up.
    pub(crate) length: usize,
    /// Microseconds since 1970. A time with no offset is taken for UTC.
    pub(crate) micros: i64,
    pub(crate) precision: Precision,
    /// How far its zone is ahead of UTC, if it says.
    offset: Option<Seconds>,
}

impl Time {
    /// Reads `2026-03-01T12:00:00.5+01:00`, also with a space for the `T`, or `20260301T120000Z`.
    pub(crate) fn read_iso(text: &[u8]) -> Option<Self> {
        let (date, rest) = Date::read(text)?;
        let mut reader = Reader(rest);
        reader.skip(b"Tt ")?;
        let hour = reader.number(2, 0..=23)?;
        let minute = reader.number_after(b":", 0..=59)?;
        let second = reader.number_after(b":", 0..=60);
        let fraction = second.and_then(|_| reader.fraction());
        let offset = reader.offset();
        let seconds = date.at([hour, minute, second.unwrap_or(0)]) - offset.unwrap_or(0);
        Some(Self {
            length: text.len() - reader.0.len(),
            micros: seconds * MICROS_PER_SECOND + fraction.unwrap_or(0),
            precision: match (second, fraction) {
                (None, _) => Precision::Minute,
                (_, None) => Precision::Second,
                _ => Precision::Fraction,
            },
            offset,
        })
    }

    /// Reads Unix time from 2001 to 2286: seconds, with or without a fraction, or milli-, micro-
    /// or nanoseconds.
    pub(crate) fn read_unix(text: &[u8]) -> Option<Self> {
        let digits = run_end(text, 0, |byte| byte.is_ascii_digit());
        let mut reader = Reader(text);
        let seconds = reader.number(10, 0..=i64::MAX)?;
        let fraction = match digits {
            10 => reader.fraction(),
            13 | 16 | 19 => Some(reader.decimals()),
            _ => return None,
        };
        Some(Self {
            length: text.len() - reader.0.len(),
            micros: seconds * MICROS_PER_SECOND + fraction.unwrap_or(0),
            precision: fraction.map_or(Precision::Second, |_| Precision::Fraction),
            offset: None,
        })
    }

    pub(crate) fn has_zone(&self) -> bool {
        self.offset.is_some()
    }

    fn seconds(&self) -> Seconds {
        self.micros.div_euclid(MICROS_PER_SECOND)
    }
}

/// Milliseconds since 1970, as in `2026-03-01T12:00:00.000Z`.
pub(crate) fn iso_time(millis: i64) -> String {
    let model = b"1970-01-01T00:00:00";
    let seconds = spell_like(model, millis.div_euclid(1000)).unwrap_or_default();
    format!("{seconds}.{:03}Z", millis.rem_euclid(1000))
}

pub(crate) fn http_date(time: Seconds) -> String {
    let time = time.clamp(0, (DAYS.end() + 1) * DAY - 1);
    httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_secs(time as u64))
}

/// Reads a whole value, such as a header's, in any of the spellings.
pub(crate) fn parse(text: &[u8]) -> Option<Seconds> {
    unix_value(text)
        .or_else(|| Some(iso_value(text)?.0))
        .or_else(|| http_value(str::from_utf8(text).ok()?))
}

/// `time`, spelled like `model`, with its zone and its fraction of a second.
pub(crate) fn spell_like(model: &[u8], time: Seconds) -> Option<String> {
    let spelled = if unix_value(model).is_some() {
        format!("{time:010}")
    } else if let Some((_, offset)) = iso_value(model) {
        let local = time + offset;
        let date = Date::from_days(local.div_euclid(DAY))?;
        let second = local.rem_euclid(DAY);
        let (hour, minute) = (second / 3600, second / 60 % 60);
        format!("{date}{hour:02}{minute:02}{:02}", second % 60)
    } else {
        return Some(http_date(time));
    };
    // Only the model's leading digits change.
    let mut digits = spelled.chars().filter(char::is_ascii_digit);
    let replace = |old: char| {
        old.is_ascii_digit()
            .then(|| digits.next())
            .flatten()
            .unwrap_or(old)
    };
    Some(str::from_utf8(model).ok()?.chars().map(replace).collect())
}

fn unix_value(text: &[u8]) -> Option<Seconds> {
    let time = Time::read_unix(text)?;
    let mut rest = Reader(&text[time.length..]);
    rest.fraction();
    rest.0.is_empty().then(|| time.seconds())
}

/// The time and its zone's offset, which Ruby and Go write after a space.
fn iso_value(text: &[u8]) -> Option<(Seconds, Seconds)> {
    let time = Time::read_iso(text).filter(|time| time.precision != Precision::Minute)?;
    let rest = &text[time.length..];
    match (time.offset, memchr::memchr2(b'+', b'-', rest)) {
        (None, Some(sign)) => {
            let offset = Reader(&rest[sign..]).offset()?;
            Some((time.seconds() - offset, offset))
        }
        (offset, _) => Some((time.seconds(), offset.unwrap_or(0))),
    }
}

/// As leniently as clients read a cookie's date: the order of the words hardly counts.
fn http_value(text: &str) -> Option<Seconds> {
    let words = || text.split([' ', ',', '-']);
    let number = |word: &str| word.parse::<u16>().ok().map(i64::from);
    let month = words().find_map(|word| {
        let start = word.get(..3)?;
        (1..)
            .zip(MONTHS)
            .find(|(_, name)| name.eq_ignore_ascii_case(start))
    });
    let clock = words().find_map(|word| {
        let mut parts = word.split(':').map(number);
        Some([parts.next()??, parts.next()??, parts.next()??])
    });
    let mut numbers = words().filter_map(number);
    let day = numbers.next()?;
    let year = match numbers.next()? {
        year @ ..70 => year + 2000,
        year @ ..100 => year + 1900,
        year => year,
    };
    let (month, _) = month?;
    Some(Date { year, month, day }.at(clock?))
}

/// The part of a text that is still to be read. A method that fails leaves it as it was.
#[derive(Clone, Copy)]
struct Reader<'t>(&'t [u8]);

impl Reader<'_> {
    fn number(&mut self, length: usize, allowed: RangeInclusive<i64>) -> Option<i64> {
        let (digits, rest) = self.0.split_at_checked(length)?;
        let mut number = 0;
        for digit in digits {
            number = number * 10 + i64::from(char::from(*digit).to_digit(10)?);
        }
        self.0 = allowed.contains(&number).then_some(rest)?;
        Some(number)
    }

    /// Two digits, with or without a separator before them.
    fn number_after(&mut self, separator: &[u8], allowed: RangeInclusive<i64>) -> Option<i64> {
        let mut ahead = *self;
        ahead.skip(separator);
        ahead.number(2, allowed).inspect(|_| *self = ahead)
    }

    /// Passes one of these bytes, if it comes next.
    fn skip(&mut self, bytes: &[u8]) -> Option<u8> {
        let (next, rest) = self.0.split_first()?;
        self.0 = bytes.contains(next).then_some(rest)?;
        Some(*next)
    }

    /// A point and the digits after it, in microseconds.
    fn fraction(&mut self) -> Option<i64> {
        self.0.get(1).filter(|next| next.is_ascii_digit())?;
        self.skip(b".")?;
        Some(self.decimals())
    }

    /// All the digits that come next, as a fraction of a second in microseconds.
    fn decimals(&mut self) -> i64 {
        let (digits, rest) = self
            .0
            .split_at(run_end(self.0, 0, |byte| byte.is_ascii_digit()));
        self.0 = rest;
        let digits = digits.iter().chain(b"000000").take(6);
        digits.fold(0, |micros, digit| micros * 10 + i64::from(digit - b'0'))
    }

    /// How far a zone such as `Z`, `+05:30` or `-08` is ahead of UTC.
    fn offset(&mut self) -> Option<Seconds> {
        if self.skip(b"Zz").is_some() {
            return Some(0);
        }
        let sign = match self.0.first()? {
            b'+' => 1,
            b'-' => -1,
            _ => return None,
        };
        let hours = self.number_after(b"+-", 0..=23)?;
        let minutes = self.number_after(b":", 0..=59).unwrap_or(0);
        Some(sign * (hours * 60 + minutes) * 60)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPELLINGS: [&str; 11] = [
        "Mon, 02 Mar 2026 10:00:00 GMT",
        "Monday, 02-Mar-26 10:00:00 GMT",
        "Mon Mar  2 10:00:00 2026",
        "2026-03-02T10:00:00Z",
        "2026-03-02 10:00:00.25",
        "2026-03-02T04:30:00.123-05:30",
        "2026-03-02 12:00:00 +0200",
        "20260302T100000Z",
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
    fn each_day_has_one_date_which_reads_back() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..2000 {
            let days = random.i64(-719_162..=2_932_896);
            let text = Date::from_days(days).unwrap().to_string();
            assert_eq!(Date::read(text.as_bytes()).unwrap().0.days(), days);
        }
        assert_eq!(Date::from_days(11_016).unwrap().to_string(), "2000-02-29");
        assert_eq!(Date::from_days(-719_162).unwrap().to_string(), "0001-01-01");
        for days in [-719_163, 2_932_897, i64::MIN, i64::MAX] {
            assert_eq!(Date::from_days(days), None);
        }
        assert_eq!(Date::read(b"2100-02-29"), None);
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
