//! The way from the root of a body to one value.

use std::borrow::Cow;
use std::fmt::Write;

/// One step down from a container: to a member by its name, or to an item by its index.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PathStep<'a> {
    Key(Cow<'a, [u8]>),
    Index(usize),
}

impl<'a> PathStep<'a> {
    pub(crate) fn key(name: &'a [u8]) -> Self {
        Self::Key(Cow::Borrowed(name))
    }
}

/// The name that a value is under, looking through arrays.
pub(crate) fn last_key<'a>(path: &'a [PathStep<'_>]) -> Option<&'a [u8]> {
    match path {
        [] => None,
        [.., PathStep::Key(key)] => Some(key),
        [parent @ .., PathStep::Index(_)] => last_key(parent),
    }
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
    for step in path {
        let _ = match step {
            PathStep::Index(index) if indexes == Indexes::Shown => write!(text, "[{index}]"),
            PathStep::Index(_) => write!(text, "[*]"),
            PathStep::Key(key) => match String::from_utf8_lossy(key) {
                name if !key.is_empty() && key.iter().all(is_bare) => write!(text, ".{name}"),
                name if name.contains('\'') => write!(text, "[\"{name}\"]"),
                name => write!(text, "['{name}']"),
            },
        };
    }
    text
}
