//! Finding UUIDs in a text.

use std::ops::Range;

use super::placeholder::Form;
use crate::syntax::run_end;

const LENGTH: usize = 36;
const SIMPLE_LENGTH: usize = 32;
const HYPHENS: [usize; 4] = [8, 13, 18, 23];

/// A UUID in a text.
pub(crate) struct Uuid {
    pub(crate) span: Range<usize>,
    /// In lower case and with hyphens.
    pub(super) value: Vec<u8>,
    pub(super) form: Form,
}

impl Uuid {
    /// The nil and max UUIDs are constants with a meaning. A hash looks like a UUID without
    /// hyphens, unless that has the version and variant of a random one.
    pub(crate) fn may_be_generated(&self) -> bool {
        if self.form == Form::Simple {
            return matches!(self.value[14], b'4' | b'7') && b"89ab".contains(&self.value[19]);
        }
        let is_all = |digit: u8| self.value.iter().all(|byte| [digit, b'-'].contains(byte));
        !is_all(b'0') && !is_all(b'f')
    }
}

/// The UUIDs of a text, in order.
pub(crate) fn find_all(text: &[u8]) -> Vec<Uuid> {
    let mut found = Vec::new();
    let mut at = 0;
    while at + SIMPLE_LENGTH <= text.len() {
        let word_end = run_end(text, at, |byte| byte.is_ascii_alphanumeric());
        // The first group may follow an escape, as in `%2F`.
        let first_group = word_end.saturating_sub(HYPHENS[0]).max(at);
        match hyphenated(text, first_group).or_else(|| simple(text, at..word_end)) {
            Some(uuid) => {
                at = uuid.span.end;
                found.push(uuid);
            }
            None => at = word_end + 1,
        }
    }
    found
}

/// Writes a UUID's [`value`](Uuid::value) in another form.
pub(super) fn spell(value: &[u8], form: Form) -> Vec<u8> {
    match form {
        Form::UpperCase => value.to_ascii_uppercase(),
        Form::Simple => value.iter().copied().filter(|byte| *byte != b'-').collect(),
        Form::Text | Form::Number => value.to_vec(),
    }
}

fn hyphenated(text: &[u8], start: usize) -> Option<Uuid> {
    let span = start..start + LENGTH;
    let written = text.get(span.clone())?;
    if written[HYPHENS[0]] != b'-' || text.get(span.end).is_some_and(u8::is_ascii_alphanumeric) {
        return None;
    }
    let fits = |(at, byte): (usize, &u8)| match byte {
        b'-' => HYPHENS.contains(&at),
        _ => byte.is_ascii_hexdigit() && !HYPHENS.contains(&at),
    };
    let form = if written.iter().any(u8::is_ascii_uppercase) {
        Form::UpperCase
    } else {
        Form::Text
    };
    written.iter().enumerate().all(fits).then(|| Uuid {
        span,
        value: written.to_ascii_lowercase(),
        form,
    })
}

fn simple(text: &[u8], span: Range<usize>) -> Option<Uuid> {
    let is_digit = |byte: &u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    if span.len() != SIMPLE_LENGTH || !text[span.clone()].iter().all(is_digit) {
        return None;
    }
    let mut value = text[span.clone()].to_vec();
    for at in HYPHENS {
        value.insert(at, b'-');
    }
    let form = Form::Simple;
    Some(Uuid { span, value, form })
}

#[cfg(test)]
mod tests {
    use super::*;

    const ID: &str = "7f3a91c0-52d4-4b1e-9a77-0be47d52a118";

    #[test]
    fn each_form_is_found_and_written_back() {
        for written in [ID.to_owned(), ID.to_uppercase(), ID.replace('-', "")] {
            let text = format!("order:{written}.json");
            let [uuid] = &find_all(text.as_bytes())[..] else {
                panic!("{text}");
            };
            assert_eq!(text[uuid.span.clone()], written);
            assert_eq!(uuid.value, ID.as_bytes());
            assert_eq!(spell(&uuid.value, uuid.form), written.as_bytes());
        }
    }

    #[test]
    fn a_longer_word_is_no_uuid() {
        let text = format!("{ID}0 {}00", ID.replace('-', ""));
        assert!(find_all(text.as_bytes()).is_empty());
    }
}
