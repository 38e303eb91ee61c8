//! The real socket behind a conversation.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::stream::{self, StreamExt};
use futures_util::{TryFutureExt, future};
use http::StatusCode;
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::error::ProtocolError;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::protocol::Role;
use tokio_tungstenite::tungstenite::{self, Message};

use super::message;
use super::socket::{self, Messages, Sender};
use crate::broker::conversation::duplex::{Link, Outbox};
use crate::broker::{Answer, Broker};
use crate::exchange::TransportErrorKind::{CutShort, Reset};
use crate::exchange::{Error, ErrorKind, Request, ResponseChunk, TransportError};
use crate::host::durations::PARTING;
use crate::host::sleep;
use crate::http::body::Body;
use crate::http::live::LiveResponse;
use crate::http::live::failure::classify;
use crate::http::message::from_map;
use crate::http::received::Transport;
use crate::protocol::http::reply::remove_hop_by_hop;
use crate::protocol::websocket::OPEN;
use crate::syntax::too_large;

/// The way to the real server. In replay it leads nowhere.
#[derive(Clone)]
pub(super) struct ToServer {
    sender: Sender,
    has_closed: Arc<AtomicBool>,
}

/// The other end of a [`ToServer`].
pub(super) type Queue = mpsc::UnboundedReceiver<Message>;

impl ToServer {
    pub(super) fn new() -> (Self, Queue) {
        let (sender, queue) = mpsc::unbounded_channel();
        let has_closed = Arc::default();
        (Self { sender, has_closed }, queue)
    }

    pub(super) fn pass(&self, message: Message) {
        if message.is_close() {
            self.has_closed.store(true, Ordering::Relaxed);
        }
        let _ = self.sender.send(message);
    }

    /// Makes the real handshake. Its head is the first reply.
    pub(super) fn connect(
        self,
        queue: Queue,
        broker: &Broker,
        transport: Transport,
        handshake: &Request,
    ) -> Result<Link, Error> {
        let request = handshake
            .clone()
            .with_header("connection", "Upgrade")
            .with_header("upgrade", "websocket")
            .with_header("sec-websocket-key", generate_key());
        let sending = transport.send(&request, Body::whole(request.body.clone()))?;
        let outbox = self.clone();
        let chunks = async move {
            let response = sending.await?;
            if response.status() == StatusCode::SWITCHING_PROTOCOLS {
                return self.upgrade(response, queue).await;
            }
            let mut rejection = LiveResponse::new(response);
            rejection.read_ahead(&request).await;
            rejection.into_chunks(&request)
        };
        let replies = broker.source(handshake, chunks.try_flatten_stream().boxed());
        Ok(Link::new(outbox, replies))
    }

    async fn upgrade(self, response: http::Response<Body>, queue: Queue) -> Result<Answer, Error> {
        let status = Some(response.status().as_u16());
        let mut headers = from_map(response.headers());
        remove_hop_by_hop(&mut headers);
        headers.remove("sec-websocket-accept");
        let connection = hyper::upgrade::on(response).await;
        let connection = connection.map_err(|error| classify(&error, Reset))?;
        let messages = socket::open(connection, Role::Client, self.sender.clone(), queue).await;
        let head = future::ready(Ok(ResponseChunk::Head { status, headers }));
        Ok(stream::once(head).chain(self.chunks(messages)).boxed())
    }

    fn chunks(self, messages: Messages) -> Answer {
        let as_chunk = move |message: Result<Message, _>| match message {
            // The client has closed, and gets its echo from us, however the server leaves.
            Ok(Message::Close(_)) | Err(_) if self.has_closed.load(Ordering::Relaxed) => None,
            Ok(message) => {
                if message.is_close() {
                    self.pass(message.clone());
                }
                message::to_chunk(message).map(Ok)
            }
            Err(error) => Some(Err(explain(error))),
        };
        let hold_failure = async |message: Result<Message, _>| {
            if message.is_err() {
                sleep(PARTING).await;
            }
            message
        };
        let messages = messages.then(hold_failure);
        let chunks = messages.filter_map(move |message| future::ready(as_chunk(message)));
        chunks.boxed()
    }
}

impl Outbox for ToServer {
    fn send(&mut self, request: &Request) {
        if request.action != OPEN
            && let Ok(message) = message::from_request(request)
        {
            self.pass(message);
        }
    }
}

fn explain(error: tungstenite::Error) -> Error {
    match error {
        tungstenite::Error::Capacity(_) => too_large(),
        // Whether the system reports a reset or an end depends on what was unread at the time.
        tungstenite::Error::Io(_)
        | tungstenite::Error::Protocol(ProtocolError::ResetWithoutClosingHandshake) => {
            TransportError::new(CutShort, "the server left without a close frame").into()
        }
        error => {
            let report = format!("the server broke the WebSocket protocol: {error}");
            Error::new(ErrorKind::Uninspectable, report)
        }
    }
}
