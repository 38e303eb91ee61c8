//! Dates and times, between the binary format and the text one.
//!
//! No calendar is asked, since MySQL has dates such as `0000-00-00`. In the binary format, a value
//! leaves out the groups of fields at its end that are zero.

use bytes::{Buf, BufMut};

/// The lengths that a date or a timestamp may have, and those of a time.
const DATE_LENGTHS: [usize; 4] = [0, 4, 7, 11];
const TIME_LENGTHS: [usize; 3] = [0, 8, 12];

pub(super) fn date_text(bytes: &[u8], has_time: bool) -> Option<String> {
    let mut fields = &filled(bytes, &DATE_LENGTHS)?[..];
    let (year, month, day) = (fields.get_u16_le(), fields.get_u8(), fields.get_u8());
    let date = format!("{year:04}-{month:02}-{day:02}");
    Some(match has_time || bytes.len() > 4 {
        true => format!("{date} {}", clock_text(0, fields)),
        false => date,
    })
}

pub(super) fn time_text(bytes: &[u8]) -> Option<String> {
    let mut fields = &filled(bytes, &TIME_LENGTHS)?[..];
    let sign = if fields.get_u8() == 0 { "" } else { "-" };
    Some(format!("{sign}{}", clock_text(fields.get_u32_le(), fields)))
}

fn filled(bytes: &[u8], lengths: &[usize]) -> Option<[u8; 12]> {
    let mut all = [0; 12];
    lengths
        .contains(&bytes.len())
        .then(|| all[..bytes.len()].copy_from_slice(bytes))?;
    Some(all)
}

fn clock_text(days: u32, mut fields: &[u8]) -> String {
    let hours = u64::from(days) * 24 + u64::from(fields.get_u8());
    let clock = format!("{hours:02}:{:02}:{:02}", fields.get_u8(), fields.get_u8());
    match fields.get_u32_le() {
        0 => clock,
        micros => format!("{clock}.{micros:06}"),
    }
}

pub(super) fn date_bytes(text: &str) -> Option<Vec<u8>> {
    let (date, clock) = text.split_once([' ', 'T']).unwrap_or((text, "0:0:0"));
    let [year, month, day] = three_numbers(date, '-')?;
    let mut out = Vec::new();
    out.put_u16_le(year.try_into().ok()?);
    out.extend([u8::try_from(month).ok()?, u8::try_from(day).ok()?]);
    let days = put_clock(&mut out, clock)?;
    (days == 0).then(|| shortened(out, &DATE_LENGTHS))
}

pub(super) fn time_bytes(text: &str) -> Option<Vec<u8>> {
    let mut clock = Vec::new();
    let days = put_clock(&mut clock, text.strip_prefix('-').unwrap_or(text))?;
    let out = [
        &[text.starts_with('-').into()][..],
        &days.to_le_bytes(),
        &clock,
    ]
    .concat();
    Some(shortened(out, &TIME_LENGTHS))
}

/// Writes all but the whole days, and gives those.
fn put_clock(out: &mut Vec<u8>, text: &str) -> Option<u32> {
    let (clock, fraction) = text.split_once('.').unwrap_or((text, ""));
    let [hours, minutes, seconds] = three_numbers(clock, ':')?;
    out.extend([
        (hours % 24) as u8,
        minutes.try_into().ok()?,
        seconds.try_into().ok()?,
    ]);
    out.put_u32_le(format!("{fraction:0<6}").get(..6)?.parse().ok()?);
    (hours / 24).try_into().ok()
}

fn three_numbers(text: &str, separator: char) -> Option<[u64; 3]> {
    let numbers: Option<Vec<_>> = text.split(separator).map(|own| own.parse().ok()).collect();
    numbers?.try_into().ok()
}

fn shortened(mut bytes: Vec<u8>, lengths: &[usize]) -> Vec<u8> {
    let length = lengths
        .iter()
        .find(|length| bytes[**length..].iter().all(|byte| *byte == 0));
    bytes.truncate(*length.unwrap_or(&bytes.len()));
    bytes
}
