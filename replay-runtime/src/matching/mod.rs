//! From a request to its key, and how two requests or two responses differ.

pub(crate) mod compare;
mod excerpt;
pub(crate) mod key;
mod normalize;
pub(crate) mod origins;
pub(crate) mod request_diff;

pub(crate) use self::excerpt::Excerpt;
pub(crate) use self::normalize::decoded;
