//! A connection whose protocol is not known yet.

use std::future::pending;
use std::io;
use std::pin::pin;
use std::time::Duration;

use futures_util::future::{Either, select};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;

use super::sniff::{self, Speech};
use crate::host::durations::{PORT_CHECK, QUICK_PORT_CHECK};
use crate::intercept::endpoint::Endpoint;
use crate::intercept::rules::Expectation;
use crate::net::{Stream, rewind};

/// What is known of a connection as it is made.
pub(in crate::intercept) struct Connection {
    pub(in crate::intercept) endpoint: Endpoint,
    pub(super) expectation: Expectation,
    /// Its twin to the real server, if that has been dialled.
    pub(super) real: Option<Stream>,
}

/// Both sides of a connection, with what each has sent.
pub(super) struct Arrival {
    client: Stream,
    pub(super) first_bytes: Vec<u8>,
    real: Option<Stream>,
    greeting: Vec<u8>,
}

/// The outcome of waiting for a client's first bytes.
pub(super) enum Heard {
    Speech(Speech),
    /// The real server has spoken first.
    Greeting(Speech),
    /// Not enough, so far.
    Nothing,
    /// One of the two has left.
    End,
}

impl Connection {
    pub(in crate::intercept) fn new(endpoint: Endpoint, expectation: Expectation) -> Self {
        Self {
            endpoint,
            expectation,
            real: None,
        }
    }

    pub(in crate::intercept) fn to(endpoint: Endpoint, real: Stream) -> Self {
        Self {
            real: Some(real),
            ..Self::new(endpoint, Expectation::Anything)
        }
    }
}

impl Arrival {
    pub(super) fn new(client: Stream, real: Option<Stream>) -> Self {
        Self {
            client,
            first_bytes: Vec::new(),
            real,
            greeting: Vec::new(),
        }
    }

    /// Where the real server is there to speak or to leave, there is no need for `patience`.
    pub(super) async fn listen(&mut self, patience: Duration) -> Heard {
        match self.real {
            Some(_) => self.hear().await,
            None => timeout(patience, self.hear())
                .await
                .unwrap_or(Heard::Nothing),
        }
    }

    async fn hear(&mut self) -> Heard {
        loop {
            if let Some(speech) = sniff::recognize(&self.first_bytes) {
                return Heard::Speech(speech);
            }
            if let Some(speech) = sniff::recognize_greeting(&self.greeting) {
                return Heard::Greeting(speech);
            }
            self.first_bytes.reserve(4096);
            let from_client = self.client.read_buf(&mut self.first_bytes);
            let from_server = async {
                match &mut self.real {
                    Some(real) => real.read_buf(&mut self.greeting).await,
                    None => pending().await,
                }
            };
            let read = match select(pin!(from_client), pin!(from_server)).await {
                Either::Left((read, _)) | Either::Right((read, _)) => read,
            };
            if !matches!(read, Ok(1..)) {
                return Heard::End;
            }
        }
    }

    pub(super) fn has_real_server(&self) -> bool {
        self.real.is_some()
    }

    pub(super) async fn stays_silent(&mut self, silence: Duration) -> bool {
        silence.is_zero()
            || (matches!(self.listen(silence).await, Heard::Nothing) && self.first_bytes.is_empty())
    }

    /// Whether the client leaves at once, as one does that only checks whether a server is up.
    pub(super) async fn leaves(&mut self) -> bool {
        let read = timeout(
            QUICK_PORT_CHECK,
            self.client.read_buf(&mut self.first_bytes),
        );
        matches!(read.await, Ok(Ok(0) | Err(_)))
    }

    /// Passes the greeting on. A client that only checks whether a server is up leaves without reading
    /// it, and the system then resets its connection.
    pub(super) async fn takes_greeting(&mut self) -> bool {
        let has_read = async {
            self.client.write_all(&self.greeting).await?;
            if self.client.read_buf(&mut self.first_bytes).await? == 0 {
                // This fails if the client had left before the greeting came.
                self.client.write_all(b"\n").await?;
            }
            io::Result::Ok(())
        };
        !matches!(timeout(PORT_CHECK, has_read).await, Ok(Err(_)))
    }

    /// The client's side and the real one, each from its start.
    pub(super) fn into_streams(self) -> (Stream, Option<Stream>) {
        let real = self.real.map(|real| rewind(real, self.greeting));
        (rewind(self.client, self.first_bytes), real)
    }
}
