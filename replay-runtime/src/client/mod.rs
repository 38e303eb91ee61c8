//! Clients for any protocol, and for plain functions.

mod arguments;
mod call;
mod exact;
pub mod replayable;
mod some_nulls;

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::FutureExt;
use futures_util::stream::{self, Stream, StreamExt, TryStreamExt};

use crate::broker::{Answer, Broker, Responders, Route};
use crate::exchange::{Error, ErrorKind, Request, Response, ResponseChunk, TransportError};
use crate::harness::{Binding, Destination, LiveFunction};

pub use call::{call, call_async};

/// Sends [`Request`]s of any protocol through the current test's broker.
///
/// Its *live responder* makes the real call. That runs for every call when recording, and never in
/// replay.
///
/// ```
/// # use replay_runtime::{Client, Request, ResponseChunk};
/// # fn query_the_real_database(_: &str) -> std::io::Result<Vec<String>> { Ok(Vec::new()) }
/// # fn test() -> Result<(), replay_runtime::Error> {
/// let database = Client::new(|request| {
///     let rows = query_the_real_database(request.target())?;
///     Ok(rows.into_iter().map(ResponseChunk::data))
/// });
/// let rows = database.send(Request::new("sql", "query", "SELECT name FROM users"))?;
/// # Ok(()) }
/// ```
///
/// `Client::default()` uses the responder that was given to the broker.
#[derive(Clone, Default)]
pub struct Client {
    binding: Binding,
    responders: Responders,
}

impl Client {
    /// A client whose live responder returns the chunks of an answer, or a failure.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let broker = Broker::builder(MemoryStore::new()).mode(Mode::Record).build()?;
    /// # let _entered = broker.enter();
    /// let client = Client::new(|_request| Ok([ResponseChunk::data("PONG")]));
    /// assert_eq!(client.send(Request::new("queue", "PING", ""))?.body(), "PONG");
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn new<F, I>(responder: F) -> Self
    where
        F: Fn(&Request) -> Result<I, TransportError> + Send + Sync + 'static,
        I: IntoIterator<
                Item: Into<Result<ResponseChunk, TransportError>>,
                IntoIter: Send + 'static,
            >,
    {
        let mut client = Self::default();
        client.responders.set_blocking(responder);
        client
    }

    /// A client whose live responder returns a stream. Only the asynchronous methods can use it.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let broker = Broker::builder(MemoryStore::new()).mode(Mode::Record).build()?;
    /// # let _entered = broker.enter();
    /// # tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
    /// use futures_util::stream;
    ///
    /// let client = Client::new_async(|_request| stream::iter([ResponseChunk::data("PONG")]));
    /// assert_eq!(client.send_async(Request::new("queue", "PING", "")).await?.body(), "PONG");
    /// # Ok::<(), Error>(()) })?;
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn new_async<F, S>(responder: F) -> Self
    where
        F: Fn(&Request) -> S + Send + Sync + 'static,
        S: Stream<Item: Into<Result<ResponseChunk, TransportError>>> + Send + 'static,
    {
        let mut client = Self::default();
        client.responders.set_async(responder);
        client
    }

    /// Sends every call to this broker, whichever is current.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let broker = Broker::builder(MemoryStore::new()).mode(Mode::Record).build()?;
    /// # let client = Client::new(|_request| Ok([ResponseChunk::data("PONG")]));
    /// client.with_broker(broker.clone()).send(Request::new("queue", "PING", ""))?;
    /// assert!(broker.finish()?.saved());
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    #[must_use]
    pub fn with_broker(mut self, broker: Broker) -> Self {
        self.binding.given = Some(broker);
        self
    }

    /// Lets calls go to the real service, unrecorded, as long as no test has built or used this
    /// client.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// // No test is running, as in production.
    /// let client = Client::new(|_request| Ok([ResponseChunk::data("PONG")])).allow_live();
    /// assert_eq!(client.send(Request::new("queue", "PING", ""))?.body(), "PONG");
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    #[must_use]
    pub fn allow_live(mut self) -> Self {
        self.binding.allows_live = true;
        self
    }

    /// Makes a call and gathers its answer. A failure of the service is an error of kind
    /// [`ErrorKind::Transport`].
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let broker = Broker::builder(MemoryStore::new()).mode(Mode::Record).build()?;
    /// # let _entered = broker.enter();
    /// # let client = Client::new(|_request| Ok([ResponseChunk::data("PONG")]));
    /// let response = client.send(Request::new("queue", "PING", ""))?;
    /// assert_eq!(response.body(), "PONG");
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn send(&self, request: Request) -> Result<Response, Error> {
        self.stream(request)?
            .try_fold(Response::new(), |response, chunk| Ok(response.with(chunk?)))
    }

    /// Like [`send`](Self::send), without blocking.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let broker = Broker::builder(MemoryStore::new()).mode(Mode::Record).build()?;
    /// # let _entered = broker.enter();
    /// # let client = Client::new(|_request| Ok([ResponseChunk::data("PONG")]));
    /// # tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
    /// let response = client.send_async(Request::new("queue", "PING", "")).await?;
    /// assert_eq!(response.body(), "PONG");
    /// # Ok::<(), Error>(()) })?;
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub async fn send_async(&self, request: Request) -> Result<Response, Error> {
        self.stream_async(request)?
            .try_fold(Response::new(), async |response, chunk| {
                Ok(response.with(chunk))
            })
            .await
    }

    /// Makes a call and gives each chunk as it arrives.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let broker = Broker::builder(MemoryStore::new()).mode(Mode::Record).build()?;
    /// # let _entered = broker.enter();
    /// let client = Client::new(|_request| Ok(["1:0", "1:1"].map(ResponseChunk::data)));
    /// let mut scores = client.stream(Request::new("scores", "WATCH", "final"))?;
    /// assert_eq!(scores.next(), Some(Ok(ResponseChunk::data("1:0"))));
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn stream(&self, request: Request) -> Result<Chunks, Error> {
        self.answer(&request, false).map(Chunks)
    }

    /// Like [`stream`](Self::stream), without blocking.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let broker = Broker::builder(MemoryStore::new()).mode(Mode::Record).build()?;
    /// # let _entered = broker.enter();
    /// # let client = Client::new(|_request| Ok(["1:0", "1:1"].map(ResponseChunk::data)));
    /// # tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
    /// use futures_util::StreamExt;
    ///
    /// let mut scores = client.stream_async(Request::new("scores", "WATCH", "final"))?;
    /// assert_eq!(scores.next().await, Some(Ok(ResponseChunk::data("1:0"))));
    /// # Ok::<(), Error>(()) })?;
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn stream_async(&self, request: Request) -> Result<ChunkStream, Error> {
        self.answer(&request, true).map(ChunkStream)
    }

    fn answer(&self, request: &Request, can_wait: bool) -> Result<Answer, Error> {
        let Destination::Broker(broker) = self.binding.destination()? else {
            let responder = self.responders.choose(can_wait).ok_or_else(no_responder)?;
            return Ok(responder(request).err_into().boxed());
        };
        let live_call = match broker.route(request)? {
            Route::Replay(playback) if can_wait => return Ok(playback.into_answer()),
            Route::Replay(playback) => return Ok(playback.into_blocking_answer()),
            Route::Live(live_call) if can_wait => live_call.spaced(),
            Route::Live(live_call) => live_call,
        };
        let responder = self
            .responders
            .choose(can_wait)
            .or(broker.responders().choose(can_wait));
        let responder = responder.ok_or_else(|| broker.fault_in(request, &no_responder()))?;
        let nested = broker.nested();
        let mut running = Some(LiveFunction::start());
        let mut source = {
            let _entered = nested.enter();
            responder(&live_call.request)
        };
        let source = stream::poll_fn(move |context| {
            let _entered = nested.enter();
            // Between two chunks, the responder is at rest.
            running.get_or_insert_with(LiveFunction::start);
            let poll = source.poll_next_unpin(context);
            running.take_if(|_| poll.is_ready());
            poll
        });
        Ok(live_call.answer(source.boxed()))
    }
}

impl Broker {
    /// A client that sends its calls to this broker, and uses its responder.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let builder = Broker::builder(MemoryStore::new()).mode(Mode::Record);
    /// let broker = builder.responder(|_| Ok([ResponseChunk::data("PONG")])).build()?;
    /// assert_eq!(broker.client().send(Request::new("queue", "PING", ""))?.body(), "PONG");
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn client(&self) -> Client {
        Client::default().with_broker(self.clone())
    }
}

fn no_responder() -> Error {
    let headline = "this call must go live, and there is no live responder to make it";
    let advice = "Give one to `Client::new` or to the builder's `responder`. An asynchronous one \
                  serves only `send_async` and `stream_async`.";
    Error::new(ErrorKind::NoResponder, headline).with_detail(advice)
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("binding", &self.binding)
            .finish_non_exhaustive()
    }
}

/// The chunks of an answer, as they arrive. If it is dropped early, the answer is recorded as
/// incomplete.
///
/// ```no_run
/// # use replay_runtime::{Client, Error, Request};
/// # fn test(client: Client) -> Result<(), Error> {
/// for chunk in client.stream(Request::new("scores", "WATCH", "final"))? {
///     println!("{:?}", chunk?);
/// }
/// # Ok(()) }
/// ```
pub struct Chunks(Answer);

/// Like [`Chunks`], as a stream.
///
/// ```no_run
/// # use replay_runtime::{Client, Error, Request};
/// # async fn test(client: Client) -> Result<(), Error> {
/// use futures_util::StreamExt;
///
/// let mut chunks = client.stream_async(Request::new("scores", "WATCH", "final"))?;
/// while let Some(chunk) = chunks.next().await {
///     println!("{:?}", chunk?);
/// }
/// # Ok(()) }
/// ```
pub struct ChunkStream(Answer);

impl Iterator for Chunks {
    type Item = Result<ResponseChunk, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        // An answer for a caller that can't wait is always ready.
        self.0.next().now_or_never().flatten()
    }
}

impl Stream for ChunkStream {
    type Item = Result<ResponseChunk, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.poll_next_unpin(context)
    }
}

impl fmt::Debug for Chunks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chunks").finish_non_exhaustive()
    }
}

impl fmt::Debug for ChunkStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ChunkStream").finish_non_exhaustive()
    }
}
