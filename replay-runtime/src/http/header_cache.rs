//! Remembers the headers that a thread parsed last.
//!
//! A service sends mostly the same headers each time, and in an unoptimised build validating and
//! hashing them again would be a tenth of a replayed call.

use std::cell::RefCell;

use http::{HeaderMap, HeaderName, HeaderValue};

use crate::exchange::{Error, Headers};

thread_local! {
    static LAST: RefCell<Option<Parsed>> = const { RefCell::new(None) };
}

/// Headers in which no name repeats, and their map.
struct Parsed {
    headers: Headers,
    names: Vec<HeaderName>,
    map: HeaderMap,
}

/// What `parse` would give. It is called only if the names differ from the last ones.
pub(super) fn cached(
    headers: Headers,
    parse: impl FnOnce(&Headers) -> Result<HeaderMap, Error>,
) -> Result<HeaderMap, Error> {
    LAST.with_borrow_mut(|last| {
        if let Some(map) = last.as_mut().and_then(|last| last.update(&headers)) {
            return Ok(map);
        }
        *last = None;
        let map = parse(&headers)?;
        let names: Vec<HeaderName> = headers.iter().flat_map(|(name, _)| name.parse()).collect();
        if map.keys_len() == names.len() {
            let map = map.clone();
            *last = Some(Parsed {
                headers,
                names,
                map,
            });
        }
        Ok(map)
    })
}

impl Parsed {
    /// The map of `new`, if it has the same names and valid values.
    fn update(&mut self, new: &Headers) -> Option<HeaderMap> {
        if new.0.len() != self.names.len() {
            return None;
        }
        let mut old = &mut self.headers.0[..];
        let mut new = &new.0[..];
        let mut place = 0;
        while let ([(old_name, old_value), old_rest @ ..], [(name, value), rest @ ..]) = (old, new)
        {
            if old_name.as_bytes() != name.as_bytes() {
                return None;
            }
            if old_value.as_slice() != value.as_slice() {
                *self.map.get_mut(&self.names[place])? = HeaderValue::from_bytes(value).ok()?;
                old_value.clone_from(value);
            }
            old = old_rest;
            new = rest;
            place += 1;
        }
        Some(self.map.clone())
    }
}
