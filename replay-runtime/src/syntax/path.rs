//! The way from the root of a body to one value.

use std::borrow::Cow;
use std::fmt::Write;

/// One step down from a container: to a member by its name, or to an item by its index.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PathStep<'a> {
    Key(Cow<'a, [u8]>),
    Index(usize),
}

/// Stands between the name and the number in the key of a protobuf field. UTF-8 never holds it.
const NUMBERED: u8 = 0xff;

impl<'a> PathStep<'a> {
    /// A protobuf field, which a selector may call by its name or by its number.
    pub(crate) fn numbered(name: &[u8], number: u64) -> Self {
        Self::Key(
            [name, &[NUMBERED], number.to_string().as_bytes()]
                .concat()
                .into(),
        )
    }

    pub(crate) fn is_numbered(&self) -> bool {
        matches!(self, Self::Key(key) if key.contains(&NUMBERED))
    }

    pub(crate) fn has_name(&self, name: &[u8]) -> bool {
        let Self::Key(key) = self else {
            return false;
        };
        **key == *name
            || (key.len() > name.len() + 1
                && key.split(|byte| *byte == NUMBERED).any(|own| own == name))
    }
    pub(crate) fn key(name: &'a [u8]) -> Self {
        Self::Key(Cow::Borrowed(name))
    }
}

/// The name that a value is under, looking through arrays.
pub(crate) fn last_key<'a>(path: &'a [PathStep<'_>]) -> Option<&'a [u8]> {
    match path {
        [] => None,
        [.., PathStep::Key(key)] => Some(name_in(key)),
        [parent @ .., PathStep::Index(_)] => last_key(parent),
    }
}

fn name_in(key: &[u8]) -> &[u8] {
    key.split(|byte| *byte == NUMBERED).next().unwrap_or(key)
}

/// The selector of exactly this value: `$.items[0].id`.
pub(crate) fn exact(path: &[PathStep<'_>]) -> String {
    write(path, Indexes::Shown)
}

/// The selector of this value in every element: `$.items[*].id`.
pub(crate) fn general(path: &[PathStep<'_>]) -> String {
    write(path, Indexes::Starred)
}

/// How a selector spells the index of an item.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Indexes {
    Shown,
    Starred,
}

fn write(path: &[PathStep<'_>], indexes: Indexes) -> String {
    let is_bare =
        |byte: &u8| byte.is_ascii_alphanumeric() || b"_-@$".contains(byte) || !byte.is_ascii();
    let mut text = String::from("$");
    for (depth, step) in path.iter().enumerate() {
        let _ = match step {
            PathStep::Index(index) if indexes == Indexes::Shown => write!(text, "[{index}]"),
            // A protobuf field stands for all of its values.
            PathStep::Index(_) if depth > 0 && path[depth - 1].is_numbered() => Ok(()),
            PathStep::Index(_) => write!(text, "[*]"),
            PathStep::Key(key) => match String::from_utf8_lossy(name_in(key)) {
                name if !name.is_empty() && name_in(key).iter().all(is_bare) => {
                    write!(text, ".{name}")
                }
                name if name.contains('\'') => write!(text, "[\"{name}\"]"),
                name => write!(text, "['{name}']"),
            },
        };
    }
    text
}
