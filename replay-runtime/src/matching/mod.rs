//! From a request to its key, from a key to an entry, and how two messages differ.

pub(crate) mod diff;
pub(crate) mod index;
pub(crate) mod key;

pub(crate) use self::diff::excerpt::Excerpt;
pub(crate) use self::index::indexed::Indexed;
pub(crate) use self::index::lookup::{Context, Lookup, Match, ReplayIndex};
pub(crate) use self::key::prepare::{Matcher, Normalizer, decode, normalize_with, with_other_host};
pub(crate) use self::key::prepared::{Prepared, Reading};
pub(crate) use self::key::rules::KeyRules;
