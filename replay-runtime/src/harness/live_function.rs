//! Whether the real side of a `call` or of a `Client` is running anywhere in this process.
//!
//! Replay does not run that code, so `intercept` must not record what it connects to. A socket
//! does not show who uses it, but an intercepted process has only one test.

use std::sync::atomic::{AtomicUsize, Ordering};

static RUNNING: AtomicUsize = AtomicUsize::new(0);

/// Counts as running until it is dropped.
pub(crate) struct LiveFunction(());

impl LiveFunction {
    pub(crate) fn start() -> Self {
        RUNNING.fetch_add(1, Ordering::SeqCst);
        Self(())
    }

    #[cfg(feature = "intercept")]
    pub(crate) fn is_running() -> bool {
        RUNNING.load(Ordering::SeqCst) > 0
    }
}

impl Drop for LiveFunction {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, Ordering::SeqCst);
    }
}
