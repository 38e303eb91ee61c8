//! Hand-written answers.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::exchange::{Request, Response};

/// A hand-written answer, such as a 429 that the service won't give on demand.
///
/// It answers before the cassette and the service, in every mode, and is not stored.
///
/// ```
/// # use replay_runtime::{Response, Stub};
/// let busy = Response::new().with_status(429);
/// let busy_once = Stub::new(|request| request.action() == "POST", busy).times(1);
/// ```
pub struct Stub {
    applies: Box<dyn Fn(&Request) -> bool + Send + Sync>,
    response: Response,
    left: AtomicUsize,
}

impl Stub {
    /// Gives `response` to every request for which `applies` is true.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let outage = Response::new().with_status(503);
    /// let stub = Stub::new(|request| request.target().contains("/payments"), outage);
    /// ```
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
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let broker = Broker::builder(MemoryStore::new()).mode(Mode::Record).build()?;
    /// # let _entered = broker.enter();
    /// broker.stub(Stub::new(|_| true, Response::new().with_chunk("BUSY")).times(1));
    /// let client = Client::new(|_request| Ok([ResponseChunk::data("PONG")]));
    /// let ping = || client.send(Request::new("queue", "PING", ""));
    /// assert_eq!([ping()?.body(), ping()?.body()], ["BUSY", "PONG"]);
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    #[must_use]
    pub fn times(self, count: usize) -> Self {
        Self {
            left: AtomicUsize::new(count),
            ..self
        }
    }

    pub(super) fn answer(&self, request: &Request) -> Option<Response> {
        if !(self.applies)(request) {
            return None;
        }
        let take_one = |left: usize| left.checked_sub(1);
        self.left
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, take_one)
            .ok()?;
        let mut response = self.response.clone();
        request.rules().repair_length(request, &mut response);
        Some(response)
    }
}

impl fmt::Debug for Stub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stub")
            .field("response", &self.response)
            .finish_non_exhaustive()
    }
}
