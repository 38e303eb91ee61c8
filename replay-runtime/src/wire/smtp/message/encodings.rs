//! The encodings of a part's content (RFC 2045), and of the words in a header (RFC 2047).

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};

/// `None` if the encoding is unknown, or the content is not in it.
pub(super) fn decode<'c>(encoding: &str, content: &'c [u8]) -> Option<Cow<'c, [u8]>> {
    match &*encoding.to_ascii_lowercase() {
        "" | "7bit" | "8bit" | "binary" => Some(content.into()),
        "base64" => from_base64(content).map(Cow::Owned),
        "quoted-printable" => Some(from_quoted_printable(content).into()),
        _ => None,
    }
}

fn from_base64(text: &[u8]) -> Option<Vec<u8>> {
    let digits = Vec::from_iter(text.split(u8::is_ascii_whitespace)).concat();
    let length = digits
        .iter()
        .rposition(|own| *own != b'=')
        .map_or(0, |last| last + 1);
    STANDARD_NO_PAD.decode(&digits[..length]).ok()
}

/// A sign that starts no escape stays, as it does in a mail reader.
fn from_quoted_printable(mut text: &[u8]) -> Vec<u8> {
    let mut decoded = Vec::with_capacity(text.len());
    while let Some(sign) = memchr::memchr(b'=', text) {
        decoded.extend_from_slice(&text[..sign]);
        let (rest, mut byte) = (&text[sign + 1..], [0]);
        text = match rest {
            [b'\r', b'\n', rest @ ..] | [b'\n', rest @ ..] => rest,
            [] => rest,
            [high, low, rest @ ..] if hex::decode_to_slice([*high, *low], &mut byte).is_ok() => {
                decoded.extend(byte);
                rest
            }
            _ => {
                decoded.push(b'=');
                rest
            }
        };
    }
    decoded.extend_from_slice(text);
    decoded
}

/// UTF-8, or else a character for each byte.
pub(super) fn to_text(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(
        |_| bytes.iter().copied().map(char::from).collect(),
        Cow::Borrowed,
    )
}

/// A header's value on one line. Where it was folded, and which of its words were encoded together,
/// depends on the length of the others.
pub(super) fn header_text(value: &[u8]) -> String {
    let unfolded = to_text(value).replace(['\r', '\n'], "");
    let (mut bytes, mut rest, mut follows_word) = (Vec::new(), unfolded.trim(), false);
    while let Some(start) = rest.find("=?") {
        let (before, word) = (&rest[..start], encoded_word(&rest[start..]));
        if !(follows_word && word.is_some() && before.trim().is_empty()) {
            bytes.extend_from_slice(before.as_bytes());
        }
        follows_word = word.is_some();
        let (decoded, after) = word.unwrap_or_else(|| (b"=?".to_vec(), &rest[start + 2..]));
        bytes.extend(decoded);
        rest = after;
    }
    bytes.extend_from_slice(rest.as_bytes());
    to_text(&bytes).into_owned()
}

/// Decodes the `=?utf-8?b?…?=` that `text` starts with, and gives what follows.
fn encoded_word(text: &str) -> Option<(Vec<u8>, &str)> {
    let mut pieces = text.splitn(5, '?').skip(1);
    let (charset, encoding, word) = (pieces.next()?, pieces.next()?, pieces.next()?);
    let rest = pieces.next()?.strip_prefix('=')?;
    let bytes = match encoding {
        "b" | "B" => from_base64(word.as_bytes())?,
        "q" | "Q" => from_quoted_printable(word.replace('_', " ").as_bytes()),
        _ => return None,
    };
    // UTF-8 stays bytes, since a word may end in the middle of a character.
    match charset.eq_ignore_ascii_case("utf-8") {
        true => Some((bytes, rest)),
        false => Some((to_text(&bytes).into_owned().into_bytes(), rest)),
    }
}

/// A header's value with its words encoded where they are not plain.
pub(super) fn header_value(text: &str) -> String {
    let is_plain =
        |word: &&str| !word.contains(char::is_control) && (word.is_ascii() || word.contains('@'));
    let words = Vec::from_iter(text.split(' '));
    let runs = words.chunk_by(|one, other| is_plain(one) == is_plain(other));
    let spell = |run: &[&str]| match is_plain(&run[0]) {
        true => run.join(" "),
        false => format!("=?utf-8?b?{}?=", STANDARD.encode(run.join(" "))),
    };
    Vec::from_iter(runs.map(spell)).join(" ")
}

pub(super) fn to_base64_lines(content: &[u8]) -> Vec<u8> {
    let line = |bytes| (STANDARD.encode(bytes) + "\r\n").into_bytes();
    content.chunks(57).flat_map(line).collect()
}
