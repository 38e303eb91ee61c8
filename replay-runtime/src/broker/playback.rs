//! Giving a recorded response to its caller.

use futures_util::stream::{self, StreamExt};

use super::answer::{Answer, ready_answer};
use super::timer::{Timer, Wait};
use crate::exchange::{Response, TransportErrorKind};

/// A response from the cassette or from a stub, which its caller has not received yet.
pub(crate) struct Playback {
    response: Response,
}

impl Playback {
    pub(super) fn new(response: Response) -> Self {
        Self { response }
    }

    pub(crate) fn response(&self) -> &Response {
        &self.response
    }

    /// Whether the response may be given at once, with [`Self::into_response`].
    pub(crate) fn is_due(&self) -> bool {
        true
    }

    /// Gives the whole response now.
    pub(crate) fn into_response(self) -> Response {
        self.response
    }

    /// The response, a chunk at a time, for a caller that can wait.
    pub(crate) fn into_answer(mut self, timer: &'static dyn Timer) -> Answer {
        let error = &mut self.response.error;
        let Some(cancelled) = error.take_if(|error| error.kind() == TransportErrorKind::Cancelled)
        else {
            return ready_answer(self.response);
        };
        let give_up = async move {
            timer.sleep(timer.limit(Wait::GiveUp)).await;
            Err(cancelled.into())
        };
        ready_answer(self.response)
            .chain(stream::once(give_up))
            .boxed()
    }

    /// The same for a caller that blocks its thread. The answer is ready whenever it is polled.
    pub(crate) fn into_blocking_answer(self) -> Answer {
        ready_answer(self.response)
    }
}
