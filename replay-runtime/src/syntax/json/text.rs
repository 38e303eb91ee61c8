//! JSON string escapes. A lone surrogate is kept, as three bytes, so that different strings stay
//! different.

use super::grammar::skip_plain;

/// Decodes the content of a string. A backslash that starts no escape is kept.
pub(crate) fn unescape(raw: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(raw.len());
    let mut rest = raw;
    while let [byte, others @ ..] = decode_valid(rest, &mut out) {
        out.push(*byte);
        rest = others;
    }
    out
}

/// Decodes as much as is valid inside a string, and returns what follows.
pub(super) fn decode_valid<'a>(mut rest: &'a [u8], out: &mut Vec<u8>) -> &'a [u8] {
    loop {
        let stop = skip_plain(rest);
        out.extend_from_slice(&rest[..rest.len() - stop.len()]);
        let Some(after) = escape_at(stop, out) else {
            return stop;
        };
        rest = after;
    }
}

/// If `text` starts with an escape, writes what it means and returns what follows.
pub(crate) fn escape_at<'a>(text: &'a [u8], out: &mut Vec<u8>) -> Option<&'a [u8]> {
    let [b'\\', letter, rest @ ..] = text else {
        return None;
    };
    out.push(match letter {
        b'"' | b'\\' | b'/' => *letter,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'b' => 0x08,
        b'f' => 0x0c,
        _ => return unicode_escape(text, out),
    });
    Some(rest)
}

fn unicode_escape<'a>(text: &'a [u8], out: &mut Vec<u8>) -> Option<&'a [u8]> {
    let (mut point, mut rest) = code_unit(text)?;
    if let (0xd800..0xdc00, Some((low @ 0xdc00..0xe000, after))) = (point, code_unit(rest)) {
        point = 0x10000 + ((point - 0xd800) << 10) + (low - 0xdc00);
        rest = after;
    }
    match char::from_u32(point) {
        Some(c) => out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        None => out.extend_from_slice(&[
            0xed,
            0x80 | ((point >> 6) & 0x3f) as u8,
            0x80 | (point & 0x3f) as u8,
        ]),
    }
    Some(rest)
}

fn code_unit(text: &[u8]) -> Option<(u32, &[u8])> {
    let (digits, rest) = text.strip_prefix(b"\\u")?.split_at_checked(4)?;
    let unit = digits.iter().try_fold(0, |unit, digit| {
        Some(unit * 16 + char::from(*digit).to_digit(16)?)
    })?;
    Some((unit, rest))
}

/// Writes `text` as a JSON string, with only the escapes that JSON needs.
pub(crate) fn quote(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    escape(text, out);
    out.push(b'"');
}

/// Writes the content of a JSON string.
pub(crate) fn escape(text: &[u8], out: &mut Vec<u8>) {
    let mut rest = text;
    loop {
        let after = skip_plain(rest);
        out.extend_from_slice(&rest[..rest.len() - after.len()]);
        let [byte, others @ ..] = after else { break };
        match byte {
            b'"' => out.extend_from_slice(b"\\\""),
            b'\\' => out.extend_from_slice(b"\\\\"),
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            b'\t' => out.extend_from_slice(b"\\t"),
            _ => out.extend_from_slice(format!("\\u{byte:04x}").as_bytes()),
        }
        rest = others;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_reads_back() {
        let text: String = ('\0'..'\u{100}').chain(['😀']).collect();
        let mut quoted = Vec::new();
        quote(text.as_bytes(), &mut quoted);
        assert_eq!(serde_json::from_slice::<String>(&quoted).unwrap(), text);
        assert_eq!(unescape(&quoted[1..quoted.len() - 1]), text.as_bytes());
    }

    #[test]
    fn surrogates_pair_up_or_stay_apart() {
        assert_eq!(unescape(br"\ud83d\ude00"), "😀".as_bytes());
        assert_ne!(unescape(br"\ud83d"), unescape(br"\ud83e"));
    }
}
