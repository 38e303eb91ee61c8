//! Keeping `intercept` from recording a call that `Middleware` or `Layer` is recording.
//!
//! Their live calls leave by the user's own client, so a header has to tell them apart.

use std::sync::atomic::{AtomicBool, Ordering};

use http::{HeaderMap, HeaderName};

const MARK: HeaderName = HeaderName::from_static("x-cassette-live");

static IS_NEEDED: AtomicBool = AtomicBool::new(false);

/// From now on, this process's connections are intercepted.
#[cfg(feature = "intercept")]
pub(crate) fn require() {
    IS_NEEDED.store(true, Ordering::Relaxed);
}

#[cfg(any(feature = "middleware", feature = "tower"))]
pub(super) fn add(headers: &mut HeaderMap) {
    if IS_NEEDED.load(Ordering::Relaxed) {
        headers.insert(MARK, http::HeaderValue::from_static("1"));
    }
}

/// Removes the mark, and says whether it was there.
#[cfg(feature = "intercept")]
pub(crate) fn take(headers: &mut HeaderMap) -> bool {
    headers.remove(MARK).is_some()
}
