//! Remembers the headers that a thread parsed last.
//!
//! A service sends mostly the same headers each time, and in an unoptimised build validating them
//! again would be a tenth of a replayed call.

use std::cell::RefCell;

use http::{HeaderName, HeaderValue};

thread_local! {
    static CACHE: RefCell<HeaderCache> = const { RefCell::new(HeaderCache(Vec::new())) };
}

/// The header that was last parsed at each place of a message.
pub(super) struct HeaderCache(Vec<(HeaderName, HeaderValue)>);

impl HeaderCache {
    pub(super) fn with<T>(action: impl FnOnce(&mut Self) -> T) -> T {
        CACHE.with_borrow_mut(action)
    }

    /// Parses the header at `place` of its message, unless it is the one that was there before.
    pub(super) fn parse(
        &mut self,
        place: usize,
        name: &str,
        value: &[u8],
    ) -> Option<(HeaderName, HeaderValue)> {
        match self.0.get_mut(place) {
            Some(known) if known.0.as_str() == name => {
                if known.1.as_bytes() != value {
                    known.1 = HeaderValue::from_bytes(value).ok()?;
                }
                Some(known.clone())
            }
            known => {
                let header = (name.parse().ok()?, HeaderValue::from_bytes(value).ok()?);
                match known {
                    Some(known) => *known = header.clone(),
                    None => self.0.push(header.clone()),
                }
                Some(header)
            }
        }
    }
}
