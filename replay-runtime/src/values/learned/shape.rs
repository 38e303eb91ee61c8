//! The values that a hole takes.

use std::fmt;

use super::time_shape::{Span, TimeShape};
use crate::host;

use crate::values::placeholder::Form;
use crate::values::placeholder::jwt::Jwt;
use crate::values::uuid;

/// From this length on, two random values are never equal.
pub(super) const UNIQUE_LENGTH: usize = 10;
/// A longer text is a sentence, and no name or address.
const LONGEST_NAME: usize = 10;
/// The most bytes that name a scheme before a hash, as `{bcrypt}` or `pbkdf2_sha256` do.
const LONGEST_LABEL: usize = 32;

/// What the values of one hole have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// A secret that the client brought, whatever it looks like.
    Secret,
    Uuid,
    Time(TimeShape),
    Number,
    /// Hex digits, about this many.
    Hex(usize),
    /// Letters, digits and the signs of base64, from a third as many to three times.
    Token(usize),
    /// A password's hash, such as `$argon2id$…` or `{bcrypt}$2a$…`.
    Hash,
    Jwt,
    Email,
    /// A folder or a file right inside the temporary folder.
    TempPath,
    /// Any text with no space, and no sign that ends a value.
    Word,
    /// A few words in capitals, as in a person's name or an address.
    Name,
    Text,
}

const NAMED: [(Shape, &str); 10] = [
    (Shape::Secret, "secret"),
    (Shape::Uuid, "uuid"),
    (Shape::Hash, "password hash"),
    (Shape::Jwt, "jwt"),
    (Shape::Email, "email"),
    (Shape::TempPath, "temporary path"),
    (Shape::Number, "number"),
    (Shape::Word, "word"),
    (Shape::Name, "name"),
    (Shape::Text, "text"),
];

impl Shape {
    /// The narrowest shape of two values that are no times of their runs.
    pub(super) fn of(old: &[u8], new: &[u8]) -> Self {
        if let Some(time) = TimeShape::random(old, new) {
            return Self::Time(time);
        }
        let mut shapes = vec![Self::Hash, Self::Jwt, Self::Email, Self::TempPath];
        let is_random = |text| as_uuid(text).is_some_and(|own| own.may_be_generated());
        // A digest has the length of a UUID without hyphens, and rarely its version.
        if old.contains(&b'-') || (is_random(old) && is_random(new)) {
            shapes.push(Self::Uuid);
        }
        shapes.push(Self::Number);
        if old.len() == new.len() && old.len() >= UNIQUE_LENGTH && !is_prose(old, new) {
            shapes.extend((old.len() >= 16).then_some(Self::Hex(old.len())));
            // One in small letters only may be a user's name, which could have a point next time.
            let is_mixed = |text: &[u8]| {
                text.iter()
                    .any(|own| own.is_ascii_digit() || own.is_ascii_uppercase())
            };
            shapes.extend((is_mixed(old) || is_mixed(new)).then_some(Self::Token(old.len())));
        }
        // The next name may have two words where these have one.
        shapes.extend([Self::Name, Self::Word].map(|own| match own {
            Self::Name if !is_prose(old, new) => Self::Word,
            own => own,
        }));
        let takes_both = |shape: &Self| shape.takes(old, &(0..=0)) && shape.takes(new, &(0..=0));
        shapes.into_iter().find(takes_both).unwrap_or(Self::Text)
    }

    /// The shape of a secret that had these values in two runs. A dummy may stand in for a constant
    /// one, unless it is a hash: that would let a plain password pass.
    pub(crate) fn of_secret(old: &[u8], new: &[u8]) -> Self {
        match Self::of(old, new) {
            Self::Hash => Self::Hash,
            shape @ (Self::Uuid | Self::Hex(_) | Self::Jwt) if old != new => shape,
            _ => Self::Secret,
        }
    }

    /// The shape of a time that `generated` has found, if its distance from now is plain. `run` is
    /// from the start of its run to its call.
    pub(crate) fn of_reading(time: &[u8], run: &Span) -> Option<Self> {
        TimeShape::of_one(time, run).map(Self::Time)
    }

    /// The next wider shape that takes `value` too. A time stays what it is.
    pub(super) fn widened(self, value: &[u8]) -> Option<Self> {
        let wider: &[Self] = match self {
            Self::Hex(length) => &[Self::Token(length), Self::Word, Self::Text],
            Self::Number | Self::Token(_) => &[Self::Word, Self::Text],
            Self::Word | Self::Name => &[Self::Text],
            _ => &[],
        };
        wider.iter().copied().find(|own| own.takes(value, &(0..=0)))
    }

    /// Whether a value has this shape. `run` is from the start of the run until now.
    pub(super) fn takes(self, value: &[u8], run: &Span) -> bool {
        let all = |test: fn(&u8) -> bool| value.iter().all(test);
        // A number that is written without its leading zeros is sometimes shorter.
        let is_about = |length: usize| value.len().abs_diff(length) <= length / 8 + 1;
        !value.is_empty()
            && match self {
                Self::Secret | Self::Text => true,
                Self::Uuid => as_uuid(value).is_some(),
                Self::Time(time) => time.takes(value, run),
                Self::Number => is_number(value),
                Self::Hex(length) => is_about(length) && all(u8::is_ascii_hexdigit),
                // Two values of a random length have the same now and then.
                Self::Token(length) => {
                    (length / 3..=length.saturating_mul(3)).contains(&value.len())
                        && all(is_token_byte)
                }
                Self::Hash => is_hash(value),
                Self::Jwt => Jwt::whole(value).is_some(),
                Self::Email => email_length(value) == Some(value.len()),
                Self::TempPath => temp_path_length(value) == Some(value.len()),
                Self::Word => all(|byte| is_token_byte(byte) || *byte == b'.' || !byte.is_ascii()),
                Self::Name => is_name(value),
            }
    }

    /// Whether two holes of this shape never have one value by chance.
    pub(crate) fn is_unique(self) -> bool {
        matches!(
            self,
            Self::Secret | Self::Uuid | Self::Hex(_) | Self::Token(_) | Self::Hash | Self::TempPath
        )
    }

    pub(crate) fn is_time(self) -> bool {
        matches!(self, Self::Time(time) if time.follows_clock())
    }

    /// A value as the table holds it, and the form that it had.
    pub(super) fn canonical(self, value: &[u8]) -> (Vec<u8>, Form) {
        match as_uuid(value).filter(|_| self == Self::Uuid) {
            Some(found) => (found.value, found.form),
            None => (value.to_vec(), Form::Text),
        }
    }

    /// Reads what `Display` writes.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        if let Some((shape, _)) = NAMED.iter().find(|own| own.1 == text) {
            return Some(*shape);
        }
        match text.split_once(' ') {
            Some((length, "hex digits")) => length.parse().ok().map(Self::Hex),
            Some((length, "characters")) => length.parse().ok().map(Self::Token),
            _ => TimeShape::parse(text).map(Self::Time),
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(time) => time.fmt(f),
            Self::Hex(length) => write!(f, "{length} hex digits"),
            Self::Token(length) => write!(f, "{length} characters"),
            _ => f.write_str(
                NAMED
                    .iter()
                    .find(|own| own.0 == *self)
                    .map_or("", |own| own.1),
            ),
        }
    }
}

pub(super) fn as_uuid(text: &[u8]) -> Option<uuid::Uuid> {
    let found = (text.len() <= 36).then(|| uuid::find_all(text).pop())??;
    (found.span.len() == text.len()).then_some(found)
}

fn is_token_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_+/=".contains(byte)
}

fn is_number(text: &[u8]) -> bool {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    digits.first().is_some_and(u8::is_ascii_digit)
        && str::from_utf8(digits).is_ok_and(|own| own.parse::<f64>().is_ok())
}

/// Whether both texts begin with a word of a language, or have several words.
fn is_prose(old: &[u8], new: &[u8]) -> bool {
    let is_title = |text: &[u8]| match text {
        [first, rest @ ..] => first.is_ascii_uppercase() && rest.iter().all(u8::is_ascii_lowercase),
        [] => false,
    };
    old.contains(&b' ') || new.contains(&b' ') || (is_title(old) && is_title(new))
}

/// Whether each of a few words has a capital or a digit, or is as short as `van` and `of`.
pub(super) fn is_name(text: &[u8]) -> bool {
    let words = text.split(|byte| *byte == b' ');
    let is_part = |word: &[u8]| word.len() <= 3 || !word.iter().all(is_lower_or_sign);
    !text.contains(&b'\n') && words.clone().count() <= LONGEST_NAME && { words }.all(is_part)
}

fn is_lower_or_sign(byte: &u8) -> bool {
    byte.is_ascii_lowercase() || byte.is_ascii_punctuation()
}

/// Whether a text is a password hash, with or without a label before it.
fn is_hash(text: &[u8]) -> bool {
    let is_label = |byte: &&u8| byte.is_ascii_graphic() && **byte != b'$';
    let label = text.iter().take(LONGEST_LABEL).take_while(is_label).count();
    hash_length(&text[label..]) == Some(text.len() - label)
}

/// The length of the password hash that a text begins with.
pub(super) fn hash_length(text: &[u8]) -> Option<usize> {
    let is_part = |byte: &&u8| is_token_byte(byte) || b"$.,".contains(byte);
    let hash = &text[..text.strip_prefix(b"$")?.iter().take_while(is_part).count() + 1];
    let last = hash.rsplit(|byte| *byte == b'$').next()?;
    let signs = hash.iter().filter(|byte| **byte == b'$').count();
    (signs >= 3 && last.len() >= 16).then_some(hash.len())
}

/// The length of the e-mail address that a text begins with.
pub(super) fn email_length(text: &[u8]) -> Option<usize> {
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_+.'".contains(byte);
    let local = text.iter().take(65).take_while(is_part).count();
    let rest = text[local..].strip_prefix(b"@")?;
    let domain = &rest[..rest.iter().take_while(is_part).count()];
    let domain = domain.iter().rposition(u8::is_ascii_alphanumeric)? + 1;
    (local > 0).then_some(local + 1 + domain)
}

/// The length of the temporary folder and one more name, if a text begins with them.
pub(super) fn temp_path_length(text: &[u8]) -> Option<usize> {
    let folder = host::temp_folder();
    let [b'/' | b'\\', rest @ ..] = text.strip_prefix(folder)? else {
        return None;
    };
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte);
    let name = &rest[..rest.iter().take_while(is_part).count()];
    Some(folder.len() + 2 + name.iter().rposition(|byte| *byte != b'.')?)
}
