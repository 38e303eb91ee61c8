//! Markers that take the place of a secret in documentation, and in other tools' recordings.

use crate::protocol::IGNORED;

/// Whether a value is `<API_KEY>`, `[FILTERED]`, `${TOKEN}`, `$TOKEN`, `your-api-key` or `****`.
/// Format 1's keys depend on the answer.
pub(crate) fn is_mask(value: &[u8], names_a_secret: fn(&[u8]) -> bool) -> bool {
    match value {
        [b'<', label @ .., b'>']
        | [b'[', label @ .., b']']
        | [b'{', b'{', label @ .., b'}', b'}']
        | [b'$', b'{', label @ .., b'}'] => is_label(label),
        [b'$', label @ ..] => {
            is_label(label) && !label.iter().any(u8::is_ascii_lowercase) && names_a_secret(label)
        }
        [first @ (b'*' | b'x' | b'X'), rest @ ..] => {
            rest.len() >= 2 && rest.iter().all(|byte| byte == first)
        }
        _ => match value.split_at_checked("your".len()) {
            Some((your, [b'_' | b'-', label @ ..])) if your.eq_ignore_ascii_case(b"your") => {
                let name = label
                    .strip_suffix(b"_here")
                    .or(label.strip_suffix(b"-here"));
                is_label(label) && names_a_secret(name.unwrap_or(label))
            }
            _ => value == IGNORED.as_bytes(),
        },
    }
}

fn is_label(text: &[u8]) -> bool {
    text.iter()
        .all(|byte| byte.is_ascii_alphabetic() || b"_- .:".contains(byte))
}
