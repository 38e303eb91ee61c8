//! Cookies, in a header or in a field that is named after one.

use std::ops::Range;

use super::names;
use super::values::is_distinctive;
use crate::syntax::run_end;

/// The name of each cookie and the place of its value. `name` is the header's or the field's: after the one cookie of
/// a `set-cookie` come attributes.
pub(super) fn pairs<'t>(
    name: &[u8],
    text: &'t [u8],
) -> impl Iterator<Item = (&'t [u8], Range<usize>)> + use<'t> {
    let most = if name.eq_ignore_ascii_case(b"cookie") {
        usize::MAX
    } else {
        1
    };
    let mut next = 0;
    text.split(|byte| *byte == b';')
        .take(most)
        .map(move |pair| {
            let start = next;
            next += pair.len() + 1;
            let sign = pair.iter().position(|byte| *byte == b'=');
            let from = run_end(pair, sign.map_or(0, |at| at + 1), |byte| {
                byte == b' ' || byte == b'"'
            });
            let to = run_end(pair, from, |byte| byte != b'"')
                .min(pair.trim_ascii_end().len())
                .max(from);
            (
                pair[..sign.unwrap_or(0)].trim_ascii(),
                start + from..start + to,
            )
        })
}

/// Whether a field holds `name=value` pairs. The padding of base64 makes no pair.
pub(super) fn are_in(field: &[u8], value: &[u8]) -> bool {
    let sign = || run_end(value, 0, |byte| byte != b'=');
    names::ends_with(field, "cookie") && value.get(sign() + 1).is_some_and(|byte| *byte != b'=')
}

/// Whether a cookie's value is a secret outside cookies too.
pub(super) fn is_searched(name: &[u8], value: &[u8]) -> bool {
    match names::is_session_cookie(name) {
        true => is_distinctive(value),
        false => value.len() >= 16 && value.iter().any(u8::is_ascii_digit),
    }
}
