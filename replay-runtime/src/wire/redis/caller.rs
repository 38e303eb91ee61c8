//! One operation's way through the broker.

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::stream::{self, StreamExt};

use super::entry::{reply, request};
use super::resp::frame::Frame;
use super::session::state::Setup;
use super::upstream::Upstream;
use crate::broker::{Answer, Broker, LiveCall, Mode, Route};
use crate::exchange::{Error, Request, ResponseChunk};

/// What it takes to answer a client's command.
pub(crate) struct Caller<'a> {
    pub(super) broker: &'a Broker,
    pub(super) upstream: &'a mut Upstream,
    pub(super) setup: &'a Setup,
}

impl Caller<'_> {
    /// The reply, from the cassette or from the real server.
    pub(super) async fn follow(&mut self, route: Route) -> Result<Frame, Error> {
        let mut answer = match route {
            Route::Replay(playback) => playback.into_answer(),
            Route::Live(live_call) => {
                let operation = request::decode(&live_call.request)?;
                let outcome = self.upstream.call(&operation, self.setup).await;
                let chunk = outcome.map(|frame| reply::encode(&frame, &operation));
                store(live_call.spaced(), chunk)?
            }
        };
        // A reply counts only once its answer has ended well.
        let mut json = Vec::new();
        while let Some(chunk) = answer.next().await {
            if let ResponseChunk::Data(data) = chunk? {
                json.extend_from_slice(&data);
            }
        }
        reply::decode(&json)
    }
}

/// While recording, stores something that replay looks up and no client asks for as such.
pub(super) fn store_once(
    broker: &Broker,
    request: &Request,
    outcome: Result<Bytes, Error>,
) -> Result<(), Error> {
    if broker.mode() == Mode::Record
        && let Route::Live(live_call) = broker.route_repeatable(request)?
    {
        store(live_call, outcome)?.count().now_or_never();
    }
    Ok(())
}

/// Gives the broker what the real server did. An error that is not the server's is passed on.
fn store(live_call: Box<LiveCall>, outcome: Result<Bytes, Error>) -> Result<Answer, Error> {
    let item = match outcome {
        Ok(json) => Ok(ResponseChunk::Data(json)),
        Err(error) => Err(error.transport().cloned().ok_or(error)?),
    };
    Ok(live_call.answer(stream::iter([item]).boxed()))
}
