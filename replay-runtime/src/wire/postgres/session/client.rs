//! A client's connection, together with the database that answers it.

use std::collections::VecDeque;
use std::pin::pin;

use futures_util::FutureExt;
use futures_util::future::{Either, select};

use crate::exchange::{Error, ErrorKind};
use crate::syntax::too_large;
use crate::wire::postgres::database::{Database, Reply, Step};
use crate::wire::postgres::messages::{Backend, Connection, Frontend, WireError};

/// Output past this size is sent before more is made.
const OUTPUT_LIMIT: usize = 256 << 10;

/// Why a session is over.
pub(super) enum End {
    /// The client has left, or the connection to the server has failed.
    Closed,
    /// The client is to get this error.
    Refused(Backend),
    /// The client sent what can't be recorded. It gets the first error, and the test the second.
    Fault(Backend, Box<Error>),
}

impl End {
    pub(super) fn unrecordable(code: &str, cause: &str) -> Self {
        let report = format!(
            "a Postgres session was refused: {cause}. If the client is right, wrap its code in \
             `replay_runtime::call`, or use `pass_through`."
        );
        let error = Error::new(ErrorKind::Uninspectable, report);
        Self::Fault(Backend::fatal(code, cause), error.into())
    }
}

impl From<WireError> for End {
    fn from(error: WireError) -> Self {
        match error {
            WireError::Io(_) => Self::Closed,
            WireError::TooLarge(problem) => {
                Self::Fault(Backend::fatal("08P01", problem.0), too_large().into())
            }
            WireError::Malformed(problem) => Self::unrecordable("08P01", &problem.0),
        }
    }
}

/// For an error that keeps a session from opening.
impl From<Error> for End {
    fn from(error: Error) -> Self {
        Self::Refused(match error.transport() {
            Some(failure) => Backend::fatal(
                "08001",
                format!("can't reach the real Postgres server: {failure}"),
            ),
            None if error.kind() == ErrorKind::NoBroker => {
                Backend::fatal("57P03", "the test that started this server has ended")
            }
            None => Backend::fatal(Reply::FAULT, error.to_string()),
        })
    }
}

/// A client that has logged in.
pub(super) struct Client<'c> {
    connection: &'c mut Connection,
    pub(super) database: Database,
    /// Messages that have been looked at, and not taken.
    upcoming: VecDeque<Frontend>,
}

impl<'c> Client<'c> {
    pub(super) fn new(connection: &'c mut Connection, database: Database) -> Self {
        Self {
            connection,
            database,
            upcoming: VecDeque::new(),
        }
    }

    pub(super) async fn next(&mut self) -> Result<Frontend, End> {
        match self.upcoming.pop_front() {
            Some(message) => Ok(message),
            None => Ok(self.connection.message(Frontend::parse).await?),
        }
    }

    /// The client's next message between batches, where notifications may be sent meanwhile.
    pub(super) async fn next_when_idle(&mut self) -> Result<Frontend, End> {
        while self.upcoming.is_empty() {
            let pushed = {
                let pushed = pin!(self.database.pushed());
                match select(pushed, pin!(self.connection.message(Frontend::parse))).await {
                    Either::Left((pushed, _)) => pushed,
                    Either::Right((message, _)) => return Ok(message?),
                }
            };
            self.send_reply(pushed).await?;
        }
        self.next().await
    }

    /// The message after `skipped` others, which stays to be taken.
    pub(super) async fn peek(&mut self, skipped: usize) -> Result<&Frontend, End> {
        while self.upcoming.len() <= skipped {
            let message = self.connection.message(Frontend::parse).await?;
            self.upcoming.push_back(message);
        }
        Ok(&self.upcoming[skipped])
    }

    /// Whether the batch ends before anything else runs. A client waits only after a Sync or a
    /// Flush, so looking ahead can't block it.
    pub(super) async fn syncs_next(&mut self) -> Result<bool, End> {
        let mut skipped = 0;
        while let Frontend::Close(..) = self.peek(skipped).await? {
            skipped += 1;
        }
        Ok(self.upcoming[skipped] == Frontend::Sync)
    }

    /// If the client leaves first, the call is recorded as one that it gave up on.
    pub(super) async fn call(&mut self, step: Step<'_>) -> Result<Reply, End> {
        let queue = self.database.queue.clone();
        queue.clear();
        // What follows a step in its own batch is no other caller's.
        let ends_batch = step.ends_batch;
        let note_input = || {
            if ends_batch {
                queue.push();
            }
        };
        if self.connection.has_input() {
            note_input();
        }
        let closed = self.connection.closed(note_input);
        match select(pin!(self.database.call(step)), pin!(closed)).await {
            Either::Left((reply, _)) => Ok(reply),
            Either::Right(_) => Err(End::Closed),
        }
    }

    pub(super) fn send(&mut self, message: &Backend) {
        message.write(&mut self.connection.output);
    }

    pub(super) async fn send_reply(&mut self, reply: Reply) -> Result<(), End> {
        for message in reply.messages {
            self.send(&message);
            if self.connection.output.len() > OUTPUT_LIMIT {
                self.connection.drain().await.map_err(|_| End::Closed)?;
            }
        }
        if reply.is_broken {
            Err(End::Closed)
        } else {
            Ok(())
        }
    }

    /// Some clients look for notifications only here, so those that are due go first.
    pub(super) async fn send_ready(&mut self) -> Result<(), End> {
        while let Some(pushed) = self.database.pushed().now_or_never() {
            self.send_reply(pushed).await?;
        }
        self.send(&Backend::Ready(self.database.status()));
        Ok(())
    }
}
