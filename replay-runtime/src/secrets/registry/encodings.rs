//! The encodings of a secret from which it can't be cut out cleanly. The scan searches for them.

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use super::multi_search::DISTINCT_LENGTH;
use crate::syntax::run_start;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

/// A value as hex, UTF-16, base64, and base64 around another encoding.
pub(crate) fn of(value: &[u8]) -> Vec<Vec<u8>> {
    let text = String::from_utf8_lossy(value);
    let utf16_le: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let utf16_be: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let base64 = STANDARD_NO_PAD.encode(value);

    let mut all = vec![
        hex::encode(value).into_bytes(),
        hex::encode_upper(value).into_bytes(),
        // A cluster stores in base64 a value that was in base64 already.
        base64_at(base64.as_bytes(), 0, &STANDARD_NO_PAD),
        // PowerShell takes a command in this form.
        base64_at(&utf16_le, 0, &STANDARD_NO_PAD),
        utf16_le,
        utf16_be,
    ];
    all.extend(in_base64(value));
    if !value.iter().all(u8::is_ascii_alphanumeric) {
        let slashed = text.replace('/', "\\/");
        let percent = percent_encode(value, RESERVED).to_string();
        for escaped in [slashed, percent] {
            if escaped != text {
                all.extend(in_base64(escaped.as_bytes()));
            }
        }
        // A careless decoder drops padding, and takes `+` for a space.
        let unpadded = run_start(value, value.len(), |byte| byte == b'=');
        all.push(value[..unpadded].to_vec());
        all.push(text.replace('+', " ").into_bytes());
    }
    all.retain(|encoded| encoded.len() >= DISTINCT_LENGTH && encoded != value);
    all
}

/// A value with `+` for each space, if it has any. In a form or a cookie, a `+` may mean either.
pub(crate) fn with_plus(value: &[u8]) -> Option<Vec<u8>> {
    let plus = |byte: &u8| if *byte == b' ' { b'+' } else { *byte };
    value
        .contains(&b' ')
        .then(|| value.iter().map(plus).collect())
}

/// In both alphabets, and at each alignment.
fn in_base64(value: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    (0..3).flat_map(move |lead| {
        [STANDARD_NO_PAD, URL_SAFE_NO_PAD].map(|engine| base64_at(value, lead, &engine))
    })
}

/// The base64 of a value that follows `lead` other bytes, without the characters at each end that
/// also depend on the bytes around it.
fn base64_at(value: &[u8], lead: usize, engine: &GeneralPurpose) -> Vec<u8> {
    let shifted = [&[0; 2][..lead], value].concat();
    let start = (lead * 4).div_ceil(3);
    let end = shifted.len() * 4 / 3;
    engine.encode(&shifted).as_bytes()[start..end].to_vec()
}
