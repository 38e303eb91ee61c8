//! What follows once a value is taken for a secret: its placeholder's shape, and where else it is
//! replaced.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::looks::{Looks, is_uuid};
use super::names::words::{self, words};
use super::names::{is_password, names_a_secret};
use crate::secrets::moment::Side;
use crate::secrets::registry::candidate::{Spread, is_commonplace, is_short_mix};
use crate::secrets::registry::encodings;
use crate::secrets::registry::multi_search::{DISTINCT_LENGTH, SHORT_LENGTH};
use crate::values::placeholder::stand_in::Shape;

/// An encoding that a name or a neighbour states.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StatedEncoding {
    Base64,
    Hex,
}

/// In real doubt a value is replaced only under its name, so that no ordinary data changes.
pub(super) fn spread(name: &[u8], value: &[u8], side: Side) -> Spread {
    let (is_issued, in_doubt) = match side {
        Side::Response => (true, Spread::WholeRequestFields),
        Side::Request => (false, Spread::Nowhere),
    };
    if value.len() < DISTINCT_LENGTH {
        let is_mix = is_short_mix(value) && is_password(name);
        return if is_mix { Spread::Values } else { in_doubt };
    }
    let count = words::split(value).len();
    let has_digit = value.iter().any(u8::is_ascii_digit);
    // A form or a cookie may have been given a `+` unescaped, which was then read as a space.
    let with_plus = encodings::with_plus(value);
    match Looks::of(b"", with_plus.as_deref().unwrap_or(value)) {
        looks if looks >= Looks::Random => Spread::Everywhere,
        _ if has_digit => Spread::Values,
        _ if is_commonplace(value) => in_doubt,
        _ if count <= 2 && value.contains(&b'_') && names_a_secret(value) => in_doubt,
        _ if is_issued && count == 1 => in_doubt,
        _ if is_issued && value.len() < 16 => Spread::WholeFields,
        _ if count == 1 && value.len() < 11 => Spread::WholeFields,
        _ => Spread::Values,
    }
}

/// The shape of a JSON number.
pub(super) fn number_shape(name: &[u8], value: &[u8], side: Side) -> Shape {
    let digits = value.iter().filter(|byte| byte.is_ascii_digit()).count();
    let is_token = side == Side::Response && digits >= SHORT_LENGTH && !is_password(name);
    if is_token { Shape::Number } else { Shape::Zero }
}

/// The shape of a string. Many tokens are hex or base64 by chance and are never decoded, and a
/// plain placeholder reads better, so those shapes need more than the alphabet.
pub(super) fn text_shape(
    name: &[u8],
    value: &[u8],
    stated: Option<StatedEncoding>,
    side: Side,
) -> Shape {
    let has = |list: &[&str]| words::has_word(list, name);
    let is_key_material = has(words!(key secret)) && !has(words!(access api app client));
    let is_hex = value.len().is_multiple_of(2) && value.iter().all(u8::is_ascii_hexdigit);
    if is_uuid(value) {
        return Shape::Uuid;
    }
    let is_said_hex = stated == Some(StatedEncoding::Hex) || has(words!(hex));
    if is_hex && (is_said_hex || (is_key_material && value.len() >= 32)) {
        return Shape::Hex(value.len() / 2);
    }
    if value.iter().all(u8::is_ascii_digit) && stated.is_none() && side == Side::Response {
        return Shape::Number;
    }
    let Ok(bytes) = STANDARD.decode(value) else {
        return Shape::Text;
    };
    let is_stated = stated == Some(StatedEncoding::Base64)
        || has(&["64", "bin", "binary"])
        || value.ends_with(b"=");
    let is_readable = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let has_sign = value.iter().any(|byte| b"+/".contains(byte));
    if bytes.iter().all(is_readable) && (is_stated || bytes.len() >= 12) {
        Shape::Base64Text
    } else if is_stated || (is_key_material && has_sign) {
        Shape::Base64(bytes.len())
    } else {
        Shape::Text
    }
}
