use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::exchange::{Request, Response};

/// A hand-written answer, such as a 429 that the service won't give on demand.
///
/// It answers before the cassette and the service, in every mode, and is not stored.
///
/// ```
/// # use replay_runtime::{Response, Stub};
/// let busy_once = Stub::new(|request| request.action() == "POST", Response::new().with_status(429)).times(1);
/// ```
pub struct Stub {
    applies: Box<dyn Fn(&Request) -> bool + Send + Sync>,
    response: Response,
    left: AtomicUsize,
}

impl Stub {
    /// Gives `response` to every request for which `applies` is true.
    pub fn new(
        applies: impl Fn(&Request) -> bool + Send + Sync + 'static,
        response: Response,
    ) -> Self {
        Self {
            applies: Box::new(applies),
            response,
            left: AtomicUsize::new(usize::MAX),
        }
    }

    /// Answers only the first `count` such requests.
    #[must_use]
    pub fn times(self, count: usize) -> Self {
        Self {
            left: AtomicUsize::new(count),
            ..self
        }
    }

    pub(super) fn answer(&self, request: &Request) -> Option<Response> {
        let take_one = || {
            self.left
                .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| {
                    left.checked_sub(1)
                })
                .is_ok()
        };
        ((self.applies)(request) && take_one()).then(|| self.response.clone())
    }
}

impl fmt::Debug for Stub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stub")
            .field("response", &self.response)
            .finish_non_exhaustive()
    }
}
