//! A client's open WebSocket.

use futures_util::future::{Either, select};
use futures_util::stream::StreamExt;
use hyper::upgrade::OnUpgrade;
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::error::ProtocolError;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role};
use tokio_tungstenite::tungstenite::{self, Message};

use super::link::ToServer;
use super::message;
use super::socket::{self, Messages, Sender};
use crate::broker::Broker;
use crate::broker::conversation::duplex::Duplex;
use crate::exchange::{Error, Request, ResponseChunk, TransportErrorKind};
use crate::host::durations::SILENCE;
use crate::host::sleep;
use crate::net::Backlog;
use crate::syntax::too_large;

/// Passes messages between a client and its conversation.
pub(super) struct Session {
    pub(super) broker: Broker,
    /// The turn that opened the socket. It names the socket in reports.
    pub(super) opening: Request,
    pub(super) duplex: Duplex,
    pub(super) to_server: ToServer,
    pub(super) backlog: Backlog,
    pub(super) tell: Box<dyn Fn(&str) + Send + Sync>,
}

/// How a session ends.
enum Ending {
    /// With this close frame.
    Close(Message),
    /// With no close frame.
    Disconnect,
    /// With none, once the client's own timer has had time to fire.
    Silence,
}

impl Session {
    pub(super) async fn run(mut self, upgrade: OnUpgrade) {
        let Ok(connection) = upgrade.await else {
            return;
        };
        let (client, queue) = mpsc::unbounded_channel();
        let mut messages = socket::open(connection, Role::Server, client.clone(), queue).await;
        let ending = match self.relay(&mut messages, &client).await {
            Ok(ending) => ending,
            Err(error) => self.ending_for(error),
        };
        drop(self);
        match ending {
            Ending::Disconnect => {}
            Ending::Silence => sleep(SILENCE).await,
            Ending::Close(frame) => {
                let _ = client.send(frame);
                // Closing with input unread would reset the connection, and might lose the frame.
                while let Some(Ok(_)) = messages.next().await {}
            }
        }
    }

    async fn relay(&mut self, messages: &mut Messages, client: &Sender) -> Result<Ending, Error> {
        loop {
            // What is due goes first, so that replay does not depend on the client's speed.
            let message = match select(self.duplex.next(), messages.next()).await {
                Either::Left((Some(chunk), _)) => match pass_on(chunk?, client)? {
                    Some(close) => return Ok(Ending::Close(close)),
                    None => continue,
                },
                Either::Right((Some(message), _)) => message,
                _ => return Ok(Ending::Disconnect),
            };
            self.backlog.note_progress();
            match message {
                // It may be what keeps the real connection open.
                Ok(ping @ Message::Ping(_)) => self.to_server.pass(ping),
                Ok(Message::Close(frame)) => return self.close(frame, client).await,
                Ok(message) => self.take_turn(message),
                Err(error) => return Ok(self.reject(error)),
            }
        }
    }

    /// The client has closed. It gets what the server still sends, and then the echo.
    async fn close(&mut self, frame: Option<CloseFrame>, client: &Sender) -> Result<Ending, Error> {
        let code = frame.as_ref().map(|frame| frame.code);
        let close = Message::Close(frame);
        match code {
            // Clients send these as they are dropped, which may be before or after a test's end.
            None | Some(CloseCode::Normal | CloseCode::Away) => self.to_server.pass(close.clone()),
            Some(_) => self.take_turn(close.clone()),
        }
        self.duplex.end();
        while let Some(chunk) = self.duplex.next().await {
            if let Some(servers_close) = pass_on(chunk?, client)? {
                return Ok(Ending::Close(servers_close));
            }
        }
        Ok(Ending::Close(close))
    }

    fn take_turn(&mut self, message: Message) {
        if let Some(request) = message::to_request(message, &self.opening.target) {
            self.duplex.send(&request);
        }
    }

    /// What a server does about a client's frame that it can't read.
    fn reject(&self, error: tungstenite::Error) -> Ending {
        let code = match error {
            tungstenite::Error::Io(_)
            | tungstenite::Error::Protocol(ProtocolError::ResetWithoutClosingHandshake) => {
                return Ending::Disconnect;
            }
            tungstenite::Error::Capacity(_) => {
                self.broker.fault_in(&self.opening, &too_large());
                CloseCode::Size
            }
            tungstenite::Error::Utf8(_) => CloseCode::Invalid,
            _ => CloseCode::Protocol,
        };
        Ending::Close(message::close(code.into(), &error.to_string()))
    }

    /// The server's failure breaks the connection. A fault closes it, with the start of its report.
    fn ending_for(&self, error: Error) -> Ending {
        let title = self.broker.title(&self.opening);
        if let Some(failure) = error.transport() {
            (self.tell)(&format!("{title} -> {}", failure.kind().as_str()));
            return match failure.kind() {
                TransportErrorKind::TimedOut => Ending::Silence,
                _ => Ending::Disconnect,
            };
        }
        let error = self.broker.fault_in(&self.opening, &error);
        (self.tell)(&format!("{title} -> closed ({})", error.kind().as_str()));
        let report = error.to_string();
        let headline = report.lines().next().unwrap_or_default();
        Ending::Close(message::close(CloseCode::Error.into(), headline))
    }
}

/// Sends a chunk to the client, unless it is the server's close frame, which is returned.
fn pass_on(chunk: ResponseChunk, client: &Sender) -> Result<Option<Message>, Error> {
    match chunk {
        ResponseChunk::Data(data) => {
            let _ = client.send(message::from_data(data)?);
            Ok(None)
        }
        ResponseChunk::Trailers(trailers) => message::from_close_headers(&trailers).map(Some),
        _ => Ok(None),
    }
}
