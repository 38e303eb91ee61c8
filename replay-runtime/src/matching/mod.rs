//! From a request to its key, from a key to an entry, and how two messages differ.

pub(crate) mod compare;
mod excerpt;
mod index;
mod key;
mod normalize;
pub(crate) mod origins;
mod prepare;
pub(crate) mod request_diff;
mod wildcard;

pub(crate) use self::excerpt::Excerpt;
pub(crate) use self::index::{Indexed, Lookup, ReplayIndex};
pub(crate) use self::prepare::{Matcher, Normalizer, Prepared, decode};
