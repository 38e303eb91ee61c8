//! From a request to its key, from a key to an entry, and how two messages differ.

mod body_diff;
mod codings;
pub(crate) mod compare;
mod difference;
mod excerpt;
mod format1;
mod index;
mod key;
mod lines;
mod normal_fields;
mod normalize;
pub(crate) mod origins;
mod prepare;
pub(crate) mod request_diff;
mod shapes;
mod upload;
mod wildcard;

pub(crate) use self::excerpt::Excerpt;
pub(crate) use self::index::{Indexed, Lookup, ReplayIndex};
pub(crate) use self::prepare::{Matcher, Normalizer, Prepared, decode};
