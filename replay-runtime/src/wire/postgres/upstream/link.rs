//! An open session with the real server, which is asked one thing at a time.

use std::collections::HashMap;
use std::io;

use bytes::Bytes;
use postgres_types::Type as BuiltIn;
use tokio::sync::mpsc::UnboundedSender;

use super::catalog::{CATALOG_QUERY, Catalog};
use super::columns::{COLUMNS_QUERY, PRIVILEGE_QUERY, read_column};
use super::login::{Canceller, Login, Progress};
use super::renumber::{Renumbering, Toward, is_about_catalog};
use crate::exchange::{Error, ResponseChunk, TransportError};
use crate::protocol::sql::Table;
use crate::syntax::{MAX_BODY, too_large};
use crate::wire::call::Admitted;
use crate::wire::postgres::entry::{Column, notification_chunk};
use crate::wire::postgres::messages::{
    Backend, Bind, Connection, Frontend, Object, Parse, Startup, Status,
};

/// The name of this library's own statement and portal.
const OWN_NAME: &str = "replay-runtime";

/// What the server answered, and the failure that ended it.
#[derive(Default)]
pub(crate) struct Received {
    pub(crate) messages: Vec<Backend>,
    pub(crate) failure: Option<TransportError>,
}

/// Where the server is in the protocol.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// It has said that it is ready.
    Ready(Status),
    /// It has had messages since, and no Sync.
    InBatch,
    /// After an error, it ignores all until a Sync.
    Skipping,
    /// It is reading the data of a COPY, which a simple query or an Execute started.
    CopyingForQuery,
    CopyingForExecute,
}

/// A session with the real server. Its callers see only stable OIDs.
pub(crate) struct Upstream {
    connection: Connection,
    canceller: Canceller,
    /// What it takes to open another session like it.
    login: (Startup, Option<Bytes>),
    phase: Phase,
    /// Whether a statement has been bound since the server was last ready.
    has_work: bool,
    catalog: Catalog,
    /// The server's OIDs for the parameters of each prepared statement.
    parameter_types: HashMap<String, Vec<u32>>,
    /// Takes each notification from another session as a chunk.
    notifications: UnboundedSender<Result<ResponseChunk, TransportError>>,
}

impl Upstream {
    pub(crate) fn new(
        login: Login,
        notifications: UnboundedSender<Result<ResponseChunk, TransportError>>,
    ) -> Self {
        Self {
            connection: login.connection,
            canceller: login.canceller,
            login: (login.startup, login.password),
            phase: Phase::Ready(Status::Idle),
            has_work: false,
            catalog: Catalog::default(),
            parameter_types: HashMap::new(),
            notifications,
        }
    }

    pub(crate) fn canceller(&self) -> Canceller {
        self.canceller.clone()
    }

    /// Sends `messages`, and reads up to the answer to the last of them.
    pub(crate) async fn ask(
        &mut self,
        _: &Admitted,
        messages: &[Frontend],
    ) -> Result<Received, Error> {
        let mut received = Vec::new();
        match self.try_ask(messages, &mut received).await {
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                // The rest of the result may have no end, so the session ends here.
                self.connection.disconnect();
                Err(too_large())
            }
            result => Ok(Received {
                messages: received,
                failure: result.err().map(TransportError::from),
            }),
        }
    }

    /// A table's columns, which are none if there is no such table or the server won't tell. The
    /// session is left as it was. `None` if it takes no query now.
    pub(crate) async fn columns(&mut self, _: &Admitted, table: &Table) -> Option<Vec<Column>> {
        let values = [table.schema.clone(), Some(table.name.clone())];
        let query = (
            COLUMNS_QUERY,
            &values.map(|value| value.map(Bytes::from))[..],
        );
        if self.phase == Phase::InBatch && !self.has_work {
            self.sync().await;
        }
        let rows = match self.phase {
            Phase::Ready(Status::Idle) => self.run_own(&[query]).await?,
            Phase::Ready(Status::Open) => {
                let release = ("RELEASE replay_runtime", &[][..]);
                let rows = self
                    .run_own(&[("SAVEPOINT replay_runtime", &[]), query, release])
                    .await?;
                if self.phase == Phase::Ready(Status::Failed) {
                    self.run_own(&[("ROLLBACK TO replay_runtime", &[]), release])
                        .await?;
                }
                rows
            }
            // A Sync would commit the batch, and it has no savepoints, so nothing here may fail.
            Phase::InBatch => match self.run_own(&[(PRIVILEGE_QUERY, &[])]).await?[..] {
                [] => Vec::new(),
                _ => self.run_own(&[query]).await?,
            },
            _ => return None,
        };
        rows.into_iter().map(read_column).collect()
    }

    /// The same through a session of its own, which sees only what has been committed.
    pub(crate) async fn columns_aside(
        &mut self,
        admitted: &Admitted,
        table: &Table,
    ) -> Option<Vec<Column>> {
        let (startup, password) = self.login.clone();
        let mut login = Login::start(admitted, self.canceller.server.clone(), startup)
            .await
            .ok()?;
        login.password = password;
        if !matches!(login.advance().await, Ok(Progress::Done))
            || login.greeting.iter().any(Backend::is_error)
        {
            return None;
        }
        let mut other = Self::new(login, self.notifications.clone());
        let columns = other.columns(admitted, table).await;
        Frontend::Terminate.write(&mut other.connection.output);
        other.connection.closed(|| {}).await;
        columns
    }

    /// Runs statements of ours with their parameters, and gives the rows. Inside a batch it takes
    /// only one. They are prepared, since a simple query would close the client's unnamed statement.
    async fn run_own(&mut self, statements: &[(&str, &[Option<Bytes>])]) -> Option<Vec<Bytes>> {
        let name = || OWN_NAME.to_owned();
        let mut messages = Vec::new();
        for (sql, values) in statements {
            messages.extend([
                Frontend::Close(Object::Portal, name()),
                Frontend::Parse(Parse {
                    name: name(),
                    sql: (*sql).into(),
                    types: Vec::new(),
                }),
                Frontend::Bind(Bind {
                    portal: name(),
                    statement: name(),
                    values: values.to_vec(),
                    ..Bind::default()
                }),
                Frontend::Close(Object::Statement, name()),
                Frontend::Execute {
                    portal: name(),
                    limit: 0,
                },
            ]);
        }
        if self.phase != Phase::InBatch {
            messages.push(Frontend::Sync);
        }
        let mut received = Vec::new();
        // A failure shows again in whatever is asked next.
        self.exchange(&messages, &mut received).await.ok()?;
        self.close(Object::Portal, name());
        self.close(Object::Statement, name());
        let row = |message| match message {
            Backend::DataRow(row) => Some(row),
            _ => None,
        };
        Some(received.into_iter().filter_map(row).collect())
    }

    /// Has a statement or a portal closed before whatever is asked next.
    pub(crate) fn close(&mut self, object: Object, name: String) {
        if object == Object::Statement {
            self.parameter_types.remove(&name);
        }
        Frontend::Close(object, name).write(&mut self.connection.output);
    }

    /// Ends the batch, if there is one. A failure shows again in whatever is asked next.
    pub(crate) async fn sync(&mut self) {
        if !matches!(self.phase, Phase::Ready(_)) {
            let _ = self.try_ask(&[Frontend::Sync], &mut Vec::new()).await;
        }
    }

    /// What an idle server said as it ended this session, unless it still has it.
    pub(crate) async fn last_words(&mut self) -> Option<Vec<Backend>> {
        let mut received = Vec::new();
        let result = self.try_ask(&[Frontend::Sync], &mut received).await;
        result.is_err().then_some(received)
    }

    /// Makes the server's transaction fail, since its client has been told of an error.
    pub(crate) async fn fail(&mut self) {
        let unknown = Frontend::Describe(Object::Statement, OWN_NAME.into());
        let _ = self
            .try_ask(&[unknown, Frontend::Sync], &mut Vec::new())
            .await;
    }

    /// Whether the next thing that an idle server says is a notification. It stays to be taken.
    pub(crate) async fn notifies_next(&mut self) -> bool {
        loop {
            match self.connection.next_type().await {
                // That a statement has been closed.
                Ok(b'3') if self.connection.message(Backend::parse).await.is_ok() => {}
                other => return matches!(other, Ok(b'A')),
            }
        }
    }

    /// Takes notifications until the server ends the session. It may be dropped at any time.
    pub(crate) async fn listen(&mut self) -> Received {
        let mut received = Received::default();
        while received.failure.is_none() {
            match self.next().await {
                Ok(message) => received
                    .messages
                    .extend(Some(message).filter(Backend::is_error)),
                Err(error) => received.failure = Some(error.into()),
            }
        }
        received
    }

    async fn try_ask(
        &mut self,
        messages: &[Frontend],
        received: &mut Vec<Backend>,
    ) -> io::Result<()> {
        self.catch_up(messages).await?;
        let mut outgoing = self.for_server(messages);
        if outgoing.1 && self.load_catalog().await? {
            outgoing = self.for_server(messages);
        }
        let mut original = Vec::new();
        let result = self.exchange(&outgoing.0, &mut original).await;
        self.note_parameter_types(messages, &original);
        let renumbering = Renumbering::new(&self.catalog, Toward::Client);
        *received = renumbering.backend(&original);
        result?;
        if renumbering.has_unknown() && self.load_catalog().await? {
            *received = Renumbering::new(&self.catalog, Toward::Client).backend(&original);
        }
        Ok(())
    }

    /// Under `verify` the client follows the recording, from which the server may have departed.
    async fn catch_up(&mut self, messages: &[Frontend]) -> io::Result<()> {
        let is_copy = messages.iter().any(ends_copy);
        let abandon = Frontend::CopyFail("the recording has no COPY here".into());
        let steps = match self.phase {
            Phase::CopyingForQuery | Phase::CopyingForExecute if is_copy => return Ok(()),
            _ if is_copy => return Err(io::Error::other("the server did not start the COPY")),
            Phase::CopyingForQuery => vec![abandon],
            Phase::CopyingForExecute => vec![abandon, Frontend::Sync],
            Phase::Skipping if messages != [Frontend::Sync] => vec![Frontend::Sync],
            _ => return Ok(()),
        };
        self.exchange(&steps, &mut Vec::new()).await
    }

    /// The messages with the server's OIDs, and whether any was not known.
    fn for_server(&self, messages: &[Frontend]) -> (Vec<Frontend>, bool) {
        let renumbering = Renumbering::new(&self.catalog, Toward::Server);
        let renumber = |message: &Frontend| {
            let types = match message {
                Frontend::Bind(bind) => self.parameter_types.get(&bind.statement),
                _ => None,
            };
            renumbering.frontend(message, types.map_or(&[], Vec::as_slice))
        };
        let messages = messages.iter().map(renumber).collect();
        (messages, renumbering.has_unknown())
    }

    fn note_parameter_types(&mut self, sent: &[Frontend], received: &[Backend]) {
        let Some(Frontend::Parse(parse)) = sent.first() else {
            return;
        };
        for message in received {
            if let Backend::ParameterDescription(types) = message {
                // JDBC's driver sends OIDs as integers.
                let types = types.iter().map(|ty| match ty.name() {
                    "int4" if is_about_catalog(&parse.sql) => BuiltIn::OID.oid(),
                    _ => ty.oid(),
                });
                self.parameter_types
                    .insert(parse.name.clone(), types.collect());
            }
        }
    }

    /// Reads the catalog in this session, which sees the types of its own transaction. Says whether
    /// that was possible now.
    async fn load_catalog(&mut self) -> io::Result<bool> {
        let name = || OWN_NAME.to_owned();
        let mut messages = vec![
            Frontend::Parse(Parse {
                name: name(),
                sql: CATALOG_QUERY.into(),
                types: Vec::new(),
            }),
            Frontend::Bind(Bind {
                portal: name(),
                statement: name(),
                ..Bind::default()
            }),
            Frontend::Close(Object::Statement, name()),
            Frontend::Execute {
                portal: name(),
                limit: 0,
            },
        ];
        match self.phase {
            Phase::Ready(Status::Idle | Status::Open) => messages.push(Frontend::Sync),
            Phase::InBatch if self.has_work => {}
            // Left in the batch, our query would put the client's statement in a transaction
            // block, where a procedure can't commit.
            Phase::InBatch => messages.push(Frontend::Sync),
            _ => return Ok(false),
        }
        let mut received = Vec::new();
        self.exchange(&messages, &mut received).await?;
        self.close(Object::Portal, name());
        for message in received {
            if let Backend::DataRow(row) = message {
                self.catalog.add(row);
            }
        }
        Ok(true)
    }

    async fn exchange(
        &mut self,
        messages: &[Frontend],
        received: &mut Vec<Backend>,
    ) -> io::Result<()> {
        let last = messages.last().unwrap_or(&Frontend::Sync);
        let is_simple = matches!(last, Frontend::Query(_)) || self.phase == Phase::CopyingForQuery;
        let ends_when_ready = is_simple || *last == Frontend::Sync;
        for message in messages {
            self.has_work |= matches!(message, Frontend::Bind(_) | Frontend::Execute { .. });
            message.write(&mut self.connection.output);
        }
        if !ends_when_ready {
            Frontend::Flush.write(&mut self.connection.output);
        }
        let mut size = 0;
        loop {
            let message = self.next().await?;
            let end = match &message {
                Backend::DataRow(bytes) | Backend::CopyData(bytes) => {
                    size += bytes.len();
                    None
                }
                Backend::Ready(status) => Some(Phase::Ready(*status)),
                Backend::CopyIn(_) if is_simple => Some(Phase::CopyingForQuery),
                Backend::CopyIn(_) => Some(Phase::CopyingForExecute),
                _ if ends_when_ready => None,
                Backend::Error(_) => Some(Phase::Skipping),
                _ => answers(last, &message).then_some(Phase::InBatch),
            };
            received.push(message);
            if size > MAX_BODY {
                received.clear();
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            if let Some(phase) = end {
                self.has_work &= !matches!(phase, Phase::Ready(_));
                self.phase = phase;
                return Ok(());
            }
        }
    }

    /// A session's notifications to itself are part of the answer that commits them.
    async fn next(&mut self) -> io::Result<Backend> {
        loop {
            match self.connection.message(Backend::parse).await? {
                Backend::CloseComplete => {}
                Backend::Notification {
                    process,
                    channel,
                    payload,
                } if self.canceller.process() != Some(process) => {
                    let chunk = notification_chunk(&channel, &payload, false);
                    // Nobody takes it once the entry has ended.
                    let _ = self.notifications.send(Ok(ResponseChunk::Data(chunk)));
                }
                message => return Ok(message),
            }
        }
    }
}

fn ends_copy(message: &Frontend) -> bool {
    matches!(message, Frontend::CopyDone | Frontend::CopyFail(_))
}

/// Whether `answer` is the last that a server says to `message`, when nothing goes wrong.
fn answers(message: &Frontend, answer: &Backend) -> bool {
    match answer {
        Backend::RowDescription(_) | Backend::NoData => matches!(message, Frontend::Describe(..)),
        Backend::CommandComplete(_) | Backend::EmptyQuery | Backend::PortalSuspended => true,
        _ => false,
    }
}
