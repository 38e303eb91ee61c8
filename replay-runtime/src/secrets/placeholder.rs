//! What appears where a secret was. Placeholders are letters, digits and `_`, so no syntax needs to escape them.

use std::ops::Range;

use super::jwt::{Jwt, is_base64url};
use crate::syntax::{find, run_end, run_start};

/// For a secret that the client brought. Any other such value matches it.
pub(super) const SUPPLIED: &str = "REDACTED";
/// For a secret that replay can't recognise, as it was sent before anything showed it to be one. Any value matches.
pub(crate) const ANY: &str = "REDACTED_ANY";
/// For a secret that is a JSON number.
pub(super) const NUMBER: &str = "0";
/// How the signature of a stand-in JWT starts: `REDACTED_` in base64.
const SIGNATURE: &[u8] = b".UkVEQUNURURf";

/// No stand-in JWT is shorter.
const SHORTEST_JWT: usize = 48;

pub(crate) fn for_variable(name: &str) -> String {
    format!("{SUPPLIED}_{}", label(name.as_bytes()))
}

/// A name as it appears in a placeholder.
pub(super) fn label(name: &[u8]) -> String {
    name.iter()
        .take(64)
        .map(|&byte| {
            if byte.is_ascii_alphanumeric() {
                char::from(byte)
            } else {
                '_'
            }
        })
        .collect()
}

fn is_label_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub(crate) fn is_plain(value: &[u8]) -> bool {
    let [b'R', b'E', b'D', b'A', b'C', b'T', b'E', b'D', rest @ ..] = value else {
        return false;
    };
    matches!(rest, [] | [b'_', ..]) && run_end(rest, 0, is_label_byte) == rest.len()
}

/// The plain placeholder that is a token's signature, if it is a stand-in.
pub(super) fn signature_of(token: &Jwt<'_>) -> Option<Vec<u8>> {
    token.signature().filter(|signature| is_plain(signature))
}

pub(super) fn is_any_kind(value: &[u8]) -> bool {
    is_plain(value) || Jwt::whole(value).is_some_and(|token| signature_of(&token).is_some())
}

/// Where the plain placeholders of a text appear.
pub(crate) fn plain_in(text: &[u8]) -> Vec<Range<usize>> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(offset) = find(&text[at..], SUPPLIED.as_bytes()) {
        let start = at + offset;
        at = run_end(text, start, is_label_byte);
        found.push(start..at);
    }
    found
}

/// A JWT that stands for another.
pub(crate) struct StandIn {
    pub(crate) span: Range<usize>,
    pub(crate) plain: Vec<u8>,
    /// In seconds since 1970.
    pub(crate) expiry: Option<f64>,
}

pub(crate) fn stand_ins(text: &[u8]) -> Vec<StandIn> {
    let (mut found, mut at) = (Vec::new(), 0);
    while text.len() - at >= SHORTEST_JWT
        && let Some(offset) = find(&text[at..], SIGNATURE)
    {
        let before = &text[at..at + offset];
        let header_end = run_start(before, before.len(), is_base64url).saturating_sub(1);
        let run = run_start(before, header_end, is_base64url);
        let start = at + run + find(&before[run..], b"eyJhbGci").unwrap_or(0);
        at += offset + SIGNATURE.len();
        if let Some(token) = Jwt::at(&text[start..])
            && let Some(plain) = signature_of(&token)
        {
            let expiry = token.expiry().and_then(|written| written.parse().ok());
            found.push(StandIn {
                span: start..start + token.length,
                plain,
                expiry,
            });
        }
    }
    found
}
