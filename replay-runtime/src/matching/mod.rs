//! From a request to its key, from a key to an entry, and how two messages differ.

mod body_diff;
mod codings;
pub(crate) mod compare;
pub(crate) mod credentials;
mod difference;
mod excerpt;
mod format1;
pub(crate) mod headers;
mod index;
mod indexed;
mod key;
mod keyed_queues;
pub(crate) mod labels;
mod lines;
mod normal_fields;
mod normalize;
mod prepare;
mod prepared;
mod protobuf_diff;
mod queue;
pub(crate) mod request_diff;
mod shapes;
pub(crate) mod substitution;
mod upload;
mod wildcard;

pub(crate) use self::excerpt::Excerpt;
pub(crate) use self::index::{Context, Lookup, Match, ReplayIndex};
pub(crate) use self::indexed::Indexed;
pub(crate) use self::prepare::{Matcher, Normalizer, decode};
pub(crate) use self::prepared::{Prepared, Reading};
