//! The headers that name a point in time.

use std::ops::Range;

use crate::syntax::date::{self, Seconds};

/// Where a cookie's `Expires` date is, unless `Max-Age` overrides it.
pub(super) fn cookie_expiry(cookie: &[u8]) -> Option<Range<usize>> {
    const EXPIRES: &[u8] = b"expires=";
    let mut expiry = None;
    let mut end = 0;
    for (position, attribute) in cookie.split(|byte| *byte == b';').enumerate() {
        end += attribute.len() + usize::from(position > 0);
        let attribute = attribute.trim_ascii_start().to_ascii_lowercase();
        if position > 0 && attribute.starts_with(b"max-age=") {
            return None;
        }
        if position > 0 && attribute.starts_with(EXPIRES) {
            expiry = Some(end - attribute.len() + EXPIRES.len()..end);
        }
    }
    expiry
}

/// The time until which a header tells the client to wait. A number of seconds is none.
pub(super) fn wait_until(name: &str, value: &[u8]) -> Option<Seconds> {
    let is_rate_limit = name.contains("ratelimit") || name.contains("rate-limit");
    if name.ends_with("retry-after") || (is_rate_limit && name.contains("reset")) {
        return date::parse(value);
    }
    None
}
