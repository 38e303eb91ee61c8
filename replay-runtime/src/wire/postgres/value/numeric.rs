//! `numeric`, whose binary form has digits in base 10,000.

use bytes::BufMut;

use crate::wire::sql::FixedFields;

const NEGATIVE: u16 = 0x4000;

/// The values that are only a sign, and the scale that a server sends with each.
const SPECIAL: [(&str, u16, u16); 3] = [
    ("NaN", 0xc000, 0),
    ("Infinity", 0xd000, 32),
    ("-Infinity", 0xf000, 32),
];

pub(super) fn to_text(mut bytes: &[u8]) -> Option<String> {
    let _count = u16::from_be_bytes(bytes.array().ok()?);
    let weight = i32::from(i16::from_be_bytes(bytes.array().ok()?));
    let sign = u16::from_be_bytes(bytes.array().ok()?);
    let scale = u16::from_be_bytes(bytes.array().ok()?);
    if let Some((name, ..)) = SPECIAL.iter().find(|special| special.1 == sign) {
        return Some((*name).to_owned());
    }
    let group = |power: i32| {
        let start = usize::try_from(weight - power).ok()? * 2;
        bytes.get(start..)?.array().ok().map(u16::from_be_bytes)
    };
    let digits = |power| format!("{:04}", group(power).unwrap_or(0));
    let whole: String = (0..=weight).rev().map(digits).collect();
    let mut text = String::from(if sign == NEGATIVE { "-" } else { "" });
    text += match whole.trim_start_matches('0') {
        "" => "0",
        whole => whole,
    };
    if scale > 0 {
        let powers = 1..=i32::from(scale.div_ceil(4));
        let fraction: String = powers.map(|power| digits(-power)).collect();
        text.push('.');
        text += &fraction[..scale.into()];
    }
    Some(text)
}

pub(super) fn to_binary(text: &str) -> Option<Vec<u8>> {
    if let Some((_, sign, scale)) = SPECIAL.iter().find(|special| special.0 == text) {
        return write(&[], 0, *sign, *scale);
    }
    let (sign, unsigned) = text
        .strip_prefix('-')
        .map_or((0, text), |rest| (NEGATIVE, rest));
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let whole_groups = whole.len().div_ceil(4);
    let before = "0".repeat(whole_groups * 4 - whole.len());
    let after = "0".repeat(fraction.len().next_multiple_of(4) - fraction.len());
    let padded = [&before, whole, fraction, &after].concat();
    let groups = padded.as_bytes().chunks(4);
    let groups = groups.map(|group| str::from_utf8(group).ok()?.parse().ok());
    let groups: Vec<u16> = groups.collect::<Option<_>>()?;
    let scale = fraction.len().try_into().ok()?;
    let Some(first) = groups.iter().position(|group| *group != 0) else {
        return write(&[], 0, sign, scale);
    };
    let last = groups.iter().rposition(|group| *group != 0)?;
    let weight = (whole_groups as i64 - 1 - first as i64).try_into().ok()?;
    write(&groups[first..=last], weight, sign, scale)
}

fn write(groups: &[u16], weight: i16, sign: u16, scale: u16) -> Option<Vec<u8>> {
    let mut out = Vec::new();
    out.put_u16(groups.len().try_into().ok()?);
    out.put_i16(weight);
    out.put_u16(sign);
    out.put_u16(scale);
    groups.iter().for_each(|group| out.put_u16(*group));
    Some(out)
}
