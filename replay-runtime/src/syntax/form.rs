//! Query strings and URL-encoded forms.

use std::borrow::Cow;
use std::ops::Range;

use super::search::run_end;

/// One `name=value` of a query or a form, as it is written.
pub(crate) struct Pair<'a> {
    pub(crate) raw_name: &'a [u8],
    /// Where the value is. `a` has none, and `a=` has an empty one.
    pub(crate) value: Option<Range<usize>>,
}

impl<'a> Pair<'a> {
    pub(crate) fn name(&self) -> Cow<'a, [u8]> {
        decode(self.raw_name)
    }
}

pub(crate) fn pairs(text: &[u8]) -> Vec<Pair<'_>> {
    let mut found = Vec::new();
    let mut start = 0;
    while start < text.len() || (start == text.len() && start > 0) {
        let end = run_end(text, start, |byte| byte != b'&');
        let name_end = run_end(&text[..end], start, |byte| byte != b'=');
        found.push(Pair {
            raw_name: &text[start..name_end],
            value: (name_end < end).then_some(name_end + 1..end),
        });
        start = end + 1;
    }
    found
}

pub(crate) fn decode(raw: &[u8]) -> Cow<'_, [u8]> {
    if !raw.contains(&b'%') && !raw.contains(&b'+') {
        return Cow::Borrowed(raw);
    }
    let spaced: Vec<u8> = raw
        .iter()
        .map(|&byte| if byte == b'+' { b' ' } else { byte })
        .collect();
    Cow::Owned(percent_encoding::percent_decode(&spaced).collect())
}

/// Whether pairs have no escapes, are in order, and have no name to drop. A speed-up: most queries
/// are so, and need no rewriting.
pub(crate) fn is_canonical(mut rest: &[u8], is_dropped: &dyn Fn(&[u8]) -> bool) -> bool {
    let mut previous: &[u8] = b"";
    loop {
        let after_name = skip_unreserved(rest);
        let name = &rest[..rest.len() - after_name.len()];
        let [b'=', value @ ..] = after_name else {
            return false;
        };
        if (!previous.is_empty() && name < previous) || is_dropped(name) {
            return false;
        }
        match skip_unreserved(value) {
            [b'&', others @ ..] => rest = others,
            left => return left.is_empty(),
        }
        previous = name;
    }
}

fn skip_unreserved(mut rest: &[u8]) -> &[u8] {
    while let [
        b'a'..=b'z' | b'0'..=b'9' | b'A'..=b'Z' | b'-' | b'.' | b'_' | b'~',
        after @ ..,
    ] = rest
    {
        rest = after;
    }
    rest
}

/// Writes decoded pairs, always with the same escapes.
pub(crate) fn join<'a>(pairs: impl IntoIterator<Item = (&'a [u8], Option<&'a [u8]>)>) -> Vec<u8> {
    let mut out = Vec::new();
    for (name, value) in pairs {
        encode(name, &mut out);
        if let Some(value) = value {
            out.push(b'=');
            encode(value, &mut out);
        }
        out.push(b'&');
    }
    out.pop();
    out
}

pub(crate) fn encode(text: &[u8], out: &mut Vec<u8>) {
    for byte in text {
        match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'.' | b'_' | b'~' => out.push(*byte),
            b'/' | b':' | b',' | b'@' | b'*' | b'$' | b'[' | b']' | b'(' | b')' => out.push(*byte),
            b' ' => out.push(b'+'),
            _ => out.extend_from_slice(percent_encoding::percent_encode_byte(*byte).as_bytes()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_value_is_not_an_empty_one() {
        let values: Vec<_> = pairs(b"a&b=&c=1=2")
            .into_iter()
            .map(|pair| pair.value)
            .collect();
        assert_eq!(values, [None, Some(4..4), Some(7..10)]);
    }

    #[test]
    fn every_byte_survives_being_written_and_read() {
        let all: Vec<u8> = (0..=u8::MAX).collect();
        let written = join([(&all[..], Some(&all[..]))]);
        let [pair] = &pairs(&written)[..] else {
            panic!("one pair was written");
        };
        assert_eq!(pair.name(), all);
        assert_eq!(decode(&written[pair.value.clone().unwrap()]), all);
    }
}
