//! Serving one connection, from its first byte to its end.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::FutureExt;

use super::database::{Database, Statement};
use super::startup;
use crate::broker::Broker;
use crate::exchange::{Error, ErrorKind};
use crate::net::Stream;
use crate::syntax::{MAX_BODY, too_large};
use crate::wire::end::End;
use crate::wire::mysql::packets::{Command, Done, Failure, Format, Packets, Part, code};
use crate::wire::protocol::Service;
use crate::wire::sql::Sessions;
use crate::wire::stand_in::StandIn;

/// The code and the SQLSTATE of a miss or a refusal: an unknown error, from which no code recovers.
const FAULT: (u16, &str) = (1105, "HY000");

/// Those of a packet that can't be read.
const MALFORMED: (u16, &str) = (1835, "HY000");

/// A client that has logged in.
struct Session<'c> {
    client: &'c mut Packets,
    database: Database,
    /// Its prepared statements, each with the parameters that it has sent in pieces.
    statements: HashMap<u32, (Statement, HashMap<usize, Vec<u8>>)>,
    last_id: u32,
}

pub(crate) fn service(broker: &Broker, stand_in: Arc<StandIn>) -> Service {
    let sessions = Sessions::new(broker);
    Arc::new(move |stream| serve(stream, stand_in.clone(), sessions.clone()).boxed())
}

async fn serve(stream: Stream, stand_in: Arc<StandIn>, sessions: Arc<Sessions>) {
    let mut client = Packets::of_client(stream);
    let mut upstream = None;
    let end = match startup::open(&mut client, &stand_in, &sessions).await {
        Ok(Some(database)) => {
            let mut session = Session {
                client: &mut client,
                database,
                statements: HashMap::new(),
                last_id: 0,
            };
            let result = session.run().await;
            upstream = session.database.upstream.take();
            result.err()
        }
        result => result.err(),
    };
    let (code, state) = if matches!(end, Some(End::Malformed(_))) {
        MALFORMED
    } else {
        FAULT
    };
    if let Some(report) = end.and_then(|end| end.report(&stand_in, "MySQL")) {
        client.write(&Failure::new(code, state, report).to_packet());
    }
    client.connection.close().await;
    if let Some(upstream) = upstream {
        upstream.quit().await;
    }
}

impl Session<'_> {
    async fn run(&mut self) -> Result<(), End> {
        loop {
            self.client.start_command();
            let command = Command::parse(self.client.read().await?)?;
            self.database.stand_in.backlog.note_progress();
            match self.serve(command).await {
                // The session goes on, as it does after any error of a statement.
                Err(End::Fault(error))
                    if !matches!(
                        error.kind(),
                        ErrorKind::Limit | ErrorKind::NoBroker | ErrorKind::Uninspectable
                    ) =>
                {
                    let report = self.database.stand_in.fault(error).to_string();
                    self.client
                        .write(&Failure::new(FAULT.0, FAULT.1, report).to_packet());
                }
                result => result?,
            }
        }
    }

    /// If the client leaves before its answer, the call is recorded as one that it gave up on.
    async fn serve(&mut self, command: Command) -> Result<(), End> {
        let (database, connection) = (&mut self.database, &mut self.client.connection);
        let done = || vec![Part::Done(Done::default())];
        let unknown = || {
            vec![Part::Failed(Failure::new(
                1243,
                "HY000",
                "Unknown prepared statement handler",
            ))]
        };
        let mut format = Format::Text;
        let parts = match command {
            Command::Quit => return Err(End::Closed),
            Command::Query(sql) => connection.unless_closed(database.query(sql)).await??,
            Command::Use(name) => {
                let name = String::from_utf8_lossy(&name).replace('`', "``");
                database.query(format!("USE `{name}`").into()).await?
            }
            Command::Prepare(sql) => return self.prepare(sql).await,
            Command::Execute(id, parameters) => match self.statements.get_mut(&id) {
                Some((statement, pieces)) => {
                    let count = statement.parameters.count();
                    statement
                        .bound
                        .read(parameters, count, std::mem::take(pieces))?;
                    format = Format::Binary;
                    connection
                        .unless_closed(database.execute(statement))
                        .await??
                }
                None => unknown(),
            },
            Command::LongData(id, index, piece) => {
                if let Some((_, pieces)) = self.statements.get_mut(&id) {
                    pieces
                        .entry(index.into())
                        .or_default()
                        .extend_from_slice(&piece);
                    if pieces.values().map(Vec::len).sum::<usize>() > MAX_BODY {
                        return Err(too_large().into());
                    }
                }
                return Ok(());
            }
            Command::Close(id) => {
                database
                    .close_statement(self.statements.remove(&id).and_then(|(own, _)| own.real_id));
                return Ok(());
            }
            Command::ResetStatement(id) => {
                self.statements
                    .get_mut(&id)
                    .map_or_else(unknown, |(_, pieces)| {
                        pieces.clear();
                        done()
                    })
            }
            Command::Ping => database.ping().await?.then(done).ok_or(End::Closed)?,
            Command::SetOption(option) => {
                database
                    .pass_on(&[&[code::SET_OPTION][..], &option].concat())
                    .await?;
                self.client.write(&Done::default().to_end(database.status));
                return Ok(());
            }
            Command::ResetSession => {
                self.statements.clear();
                database.reset().await?;
                done()
            }
            Command::Unsupported(what) => {
                let report = format!(
                    "in MySQL, {what} can't be recorded. Wrap the code in `replay_runtime::call`."
                );
                return Err(Error::new(ErrorKind::Uninspectable, report).into());
            }
        };
        Part::write_all(&parts, format, self.database.status, self.client);
        Ok(())
    }

    async fn prepare(&mut self, sql: Bytes) -> Result<(), End> {
        match self
            .client
            .connection
            .unless_closed(self.database.prepare(sql))
            .await??
        {
            Ok((statement, mut description)) => {
                self.last_id += 1;
                description.id = self.last_id;
                self.statements
                    .insert(self.last_id, (statement, HashMap::new()));
                description.write(self.database.status, self.client);
            }
            Err(failure) => self.client.write(&failure.to_packet()),
        }
        Ok(())
    }
}
