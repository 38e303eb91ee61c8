//! What a session has in place of a database: the broker, and behind it the real server.
//!
//! A client gets what was read back from an entry while recording too, so replay can't differ.

use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;

use super::changes::{USE, changes};
use super::sql::{Purpose, SOCKET, Sql};
use crate::broker::Broker;
use crate::broker::conditions::Question;
use crate::exchange::{Error, ErrorKind, Headers, Request, Response};
use crate::host::durations::OUTLASTED;
use crate::protocol::names::TOOK;
use crate::protocol::sql::Dialect::MySql;
use crate::protocol::sql::{MYSQL, action, without_columns, without_strings};
use crate::wire::call::{self, Admitted};
use crate::wire::mysql::entry::{
    Layouts, Parameters, load_answer, load_description, store_answer, store_description,
    tolerance_for,
};
use crate::wire::mysql::packets::{Bound, Description, Done, Failure, Format, Part, code, status};
use crate::wire::mysql::upstream::Upstream;
use crate::wire::queue::Queue;
use crate::wire::sql::session::{Change, SessionState};
use crate::wire::sql::{Listing, Member, Sessions, Tolerance};
use crate::wire::stand_in::StandIn;

const ROLLBACK: &str = "ROLLBACK";

/// One session's database.
pub(super) struct Database {
    pub(super) stand_in: Arc<StandIn>,
    sessions: Arc<Sessions>,
    member: Member,
    /// The headers that say whose session it is.
    identity: Headers,
    state: SessionState,
    layouts: Layouts,
    pub(super) status: u16,
    status_at_login: u16,
    /// Set if calls go live.
    pub(super) upstream: Option<Upstream>,
}

/// A prepared statement.
pub(super) struct Statement {
    pub(super) sql: Sql,
    pub(super) parameters: Parameters,
    /// Those of its latest run.
    pub(super) bound: Bound,
    /// What the real server calls it.
    pub(super) real_id: Option<u32>,
}

/// A query, or a run of a prepared statement.
#[derive(Clone, Copy)]
struct Step<'s> {
    sql: &'s Sql,
    prepared: Option<&'s Statement>,
}

impl Step<'_> {
    fn format(self) -> Format {
        self.prepared.map_or(Format::Text, |_| Format::Binary)
    }

    fn request(self, headers: Headers) -> Request {
        let request = |action| Request::new(MYSQL, action, self.sql.target()).with_headers(headers);
        match self.prepared {
            Some(own) => request(action::EXECUTE).with_body(own.parameters.body(&own.bound)),
            None => request(action::QUERY),
        }
    }

    fn changes(self) -> Vec<Change> {
        let parameter = |number| Parameters::text(&self.prepared?.bound, number);
        match self.sql.changes_session {
            true => changes(&MySql.tokens(&self.sql.text), &|own| {
                parameter(own).unwrap_or_default()
            }),
            false => Vec::new(),
        }
    }
}

pub(super) fn corrupt(problem: String) -> Error {
    let report = format!(
        "a MySQL entry can't be replayed: {problem}. Correct it, or record again with RECORD=1."
    );
    Error::new(ErrorKind::Corrupt, report)
}

/// The response, unless its connection has failed.
pub(super) fn whole(mut response: Response) -> Result<Response, Error> {
    response
        .error
        .take()
        .map_or(Ok(response), |failure| Err(failure.into()))
}

fn rolled_back() -> Response {
    store_answer(
        ROLLBACK,
        &[Part::Done(Done::default())],
        Format::Text,
        [status::IN_TRANSACTION, 0],
    )
}

impl Database {
    pub(super) fn new(
        stand_in: Arc<StandIn>,
        sessions: Arc<Sessions>,
        identity: Headers,
        status: u16,
        upstream: Option<Upstream>,
    ) -> Self {
        Self {
            stand_in,
            member: sessions.join(rolled_back),
            sessions,
            identity,
            state: SessionState::default(),
            layouts: Layouts::default(),
            status,
            status_at_login: status,
            upstream,
        }
    }

    pub(super) async fn query(&mut self, text: Bytes) -> Result<Vec<Part>, Error> {
        let sql = self.read_sql(text).await?;
        self.run(Step {
            sql: &sql,
            prepared: None,
        })
        .await
    }

    pub(super) async fn prepare(
        &mut self,
        text: Bytes,
    ) -> Result<Result<(Statement, Description), Failure>, Error> {
        let sql = self.read_sql(text).await?;
        let (description, real_id) = self.describe(&sql).await?;
        Ok(description.map(|description| {
            let parameters = Parameters::new(sql.listed(), description.parameters.into());
            (
                Statement {
                    sql,
                    parameters,
                    bound: Bound::default(),
                    real_id,
                },
                description,
            )
        }))
    }

    pub(super) async fn execute(&mut self, statement: &Statement) -> Result<Vec<Part>, Error> {
        self.run(Step {
            sql: &statement.sql,
            prepared: Some(statement),
        })
        .await
    }

    pub(super) fn close_statement(&mut self, real_id: Option<u32>) {
        if let Some((upstream, id)) = self.upstream.as_mut().zip(real_id) {
            upstream.close_statement(id);
        }
    }

    /// For a pool's health check, which is no call: whether the server has kept the session.
    pub(super) async fn ping(&mut self) -> Result<bool, Error> {
        let (broker, question) = (
            self.stand_in.broker()?,
            Question::new("ping", &self.stand_in.label(MYSQL)),
        );
        if self.upstream.is_none() {
            return Ok(broker.recorded_condition(&question).is_none());
        }
        let is_open = self.pass_on(&[code::PING]).await.is_ok();
        broker.note_condition(question, (!is_open).then(|| "closed".into()));
        Ok(is_open)
    }

    /// For a pool that makes the session as new. It keeps its database.
    pub(super) async fn reset(&mut self) -> Result<(), Error> {
        self.member.transaction.roll_back()?;
        self.state.reset_but_for(USE);
        self.status = self.status_at_login;
        self.pass_on(&[code::RESET_SESSION]).await
    }

    /// Sends a command that is not stored, since it always succeeds.
    pub(super) async fn pass_on(&mut self, command: &[u8]) -> Result<(), Error> {
        let Some(upstream) = &mut self.upstream else {
            return Ok(());
        };
        match upstream.ask(command, Format::Text).await?.pop() {
            Some(Part::Failed(failure)) => Err(crate::wire::end::refused(failure.message)),
            _ => Ok(()),
        }
    }

    /// Asks for the columns that an INSERT does not list, so that its values have their names.
    async fn read_sql(&mut self, text: Bytes) -> Result<Sql, Error> {
        let mut sql = Sql::new(text);
        if sql.loads_local_file {
            let report = "LOAD DATA LOCAL can't be recorded. Use INSERT, or wrap the code in `replay_runtime::call`.";
            return Err(Error::new(ErrorKind::Uninspectable, report));
        }
        let mut known = Vec::new();
        for (table, at) in &sql.unlisted {
            let (description, real_id) = self
                .describe(&Sql::new(format!("SELECT * FROM {table}").into()))
                .await?;
            self.close_statement(real_id);
            known.extend(description.ok().map(|own| (*at, own.columns)));
        }
        let lists = known
            .iter()
            .map(|(at, columns)| (*at, columns.iter().map(|own| &*own.name).collect()));
        sql.listing = Listing::new(MySql, &sql.text, &Vec::from_iter(lists));
        Ok(sql)
    }

    /// Prepares a statement, and gives what the real server calls it too.
    async fn describe(
        &mut self,
        sql: &Sql,
    ) -> Result<(Result<Description, Failure>, Option<u32>), Error> {
        let broker = self.stand_in.broker()?;
        // Each result has its columns again, so only the database matters here.
        let mut request =
            Request::new(MYSQL, action::DESCRIBE, sql.target()).with_headers(self.identity.clone());
        self.state
            .add_settings(&mut request.headers, |name| name == USE);
        let (mut live, mut real_id) = (None, None);
        if let Some(upstream) = &mut self.upstream {
            let answer = upstream
                .prepare(&call::admit(&broker, &request)?, &sql.bytes)
                .await;
            live = Some(call::with_failure(answer.map(|own| {
                real_id = own.as_ref().ok().map(|description| description.id);
                store_description(own.as_ref())
            }))?);
        }
        let result = self
            .sessions
            .revisions
            .respond(&broker, request.clone(), self.sessions.events(), live)
            .await;
        self.log(request, &result);
        Ok((
            load_description(&self.whole(result?)?).map_err(corrupt)?,
            real_id,
        ))
    }

    async fn run(&mut self, step: Step<'_>) -> Result<Vec<Part>, Error> {
        let (broker, changes) = (self.stand_in.broker()?, step.changes());
        let request = step.request(self.headers_for(step.sql, &changes));
        let was_open = self.status & status::IN_TRANSACTION != 0;
        let mut conversation = None;
        let result = match step.sql.purpose {
            Purpose::Rollback => self.roll_back(&broker, step, &request).await,
            Purpose::Lookup => self.repeatable(&broker, step, &request).await,
            Purpose::Setup if !was_open => self.repeatable(&broker, step, &request).await,
            _ => {
                let own = self
                    .member
                    .transaction
                    .take()
                    .unwrap_or_else(|| broker.conversation());
                let route = conversation.insert(own).route(&request);
                let sessions = self.sessions.clone();
                let send = async |admitted, outgoing: &Request| {
                    self.ask(&admitted, step, &request, outgoing).await
                };
                match route {
                    Ok(route) => {
                        sessions
                            .follow(route, &Queue::default(), step.sql.is_preamble, send)
                            .await
                    }
                    Err(error) => Err(error),
                }
            }
        };
        self.log(request, &result);
        let response = self.whole(result?)?;
        let mut load = |tolerance| {
            load_answer(
                &response,
                step.format(),
                self.status,
                tolerance,
                &mut self.layouts,
            )
        };
        let loaded = load(Tolerance::default()).or_else(|_| {
            load(
                broker
                    .replayed_cassette()
                    .map_or(Tolerance::ALL, tolerance_for),
            )
        });
        let (parts, status) = loaded.map_err(corrupt)?;
        self.status = status;
        self.note_effects(step.sql, &parts, &changes);
        if let Some(conversation) = conversation.filter(|_| status & status::IN_TRANSACTION != 0) {
            let rollback =
                Request::new(MYSQL, action::QUERY, ROLLBACK).with_headers(self.headers());
            self.member.transaction.put(conversation, rollback);
        }
        Ok(parts)
    }

    /// Drivers roll back in the background, and pools do so whether or not there is a transaction.
    async fn roll_back(
        &mut self,
        broker: &Broker,
        step: Step<'_>,
        request: &Request,
    ) -> Result<Response, Error> {
        let response = self.member.transaction.roll_back()?;
        if self.upstream.is_some() {
            self.ask(
                &call::admit_unstored(broker, request)?,
                step,
                request,
                request,
            )
            .await?;
        }
        Ok(response)
    }

    /// Its key depends on its answer, so the server is asked first. No such call writes.
    async fn repeatable(
        &mut self,
        broker: &Broker,
        step: Step<'_>,
        request: &Request,
    ) -> Result<Response, Error> {
        let mut live = None;
        if self.upstream.is_some() {
            let admitted = call::admit(broker, request)?;
            live = Some(call::with_failure(
                self.ask(&admitted, step, request, request).await,
            )?);
        }
        self.sessions
            .revisions
            .respond(broker, request.clone(), self.sessions.events(), live)
            .await
    }

    /// The real server's response. Under `verify`, `outgoing` holds today's values.
    async fn ask(
        &mut self,
        admitted: &Admitted,
        step: Step<'_>,
        request: &Request,
        outgoing: &Request,
    ) -> Result<Response, Error> {
        let not_sent =
            |cause: &str| Error::new(ErrorKind::Drift, format!("statement not sent: {cause}"));
        let upstream = self
            .upstream
            .as_mut()
            .ok_or_else(|| not_sent("replay has no server"))?;
        let todays = (outgoing.target != request.target)
            .then(|| Bytes::from(without_columns(MySql, &outgoing.target)));
        let mut temporary = None;
        let command = match step.prepared {
            None => [
                &[code::QUERY][..],
                todays.as_ref().unwrap_or(&step.sql.bytes),
            ]
            .concat(),
            Some(statement) => {
                if let Some(text) = &todays {
                    temporary = Some(
                        upstream
                            .prepare(admitted, text)
                            .await?
                            .ok()
                            .map(|own| own.id),
                    );
                }
                let id = temporary.unwrap_or(statement.real_id);
                let id = id.ok_or_else(|| not_sent("the server has refused to prepare it"))?;
                let rebound = (outgoing.body != request.body).then(|| {
                    let bound = statement
                        .parameters
                        .rebind(&statement.bound, &outgoing.body);
                    bound.ok_or_else(|| not_sent("today's values don't fit its parameters"))
                });
                rebound
                    .transpose()?
                    .as_ref()
                    .unwrap_or(&statement.bound)
                    .to_packet(id)
            }
        };
        let start = Instant::now();
        let (mut parts, after) = upstream
            .run(admitted, &command, step.format(), self.status)
            .await?;
        self.close_statement(temporary.flatten());
        if step.sql.purpose == Purpose::Lookup {
            hide_socket(&mut parts);
        }
        let mut response =
            store_answer(&step.sql.text, &parts, step.format(), [self.status, after]);
        // A client that gives up sends nothing that would show it, so replay must take as long.
        if step.sql.waits && start.elapsed() >= OUTLASTED {
            response
                .headers
                .append(TOOK, start.elapsed().as_millis().to_string());
        }
        Ok(response)
    }

    fn whole(&self, response: Response) -> Result<Response, Error> {
        // The server may have restarted. Start a new revision, so that changed answers are stored.
        whole(response).inspect_err(|_| self.sessions.note_schema_change())
    }

    fn note_effects(&mut self, sql: &Sql, parts: &[Part], changes: &[Change]) {
        if !matches!(parts.last(), Some(Part::Failed(_))) {
            let is_true = |part: &Part| matches!(part, Part::Row(row) if matches!(row.last().and_then(Option::as_deref), Some([1 | b'1', ..])));
            let is_true = !changes.is_empty() && parts.iter().any(is_true);
            changes
                .iter()
                .for_each(|change| self.state.apply(change, is_true));
            self.state.has_inserted |= sql.may_write;
        }
        if sql.purpose == Purpose::Ordinary && (sql.may_write || sql.runs_unknown_code) {
            self.sessions.note_statement();
        }
        if sql.changes_schema {
            self.sessions.note_schema_change();
        }
    }

    fn log(&self, request: Request, result: &Result<Response, Error>) {
        let logged = || Request {
            target: without_strings(MySql, &request.target),
            ..request
        };
        self.stand_in.log_result(logged, result);
    }

    fn headers(&self) -> Headers {
        let mut headers = self.identity.clone();
        self.state.add_settings(&mut headers, |_| true);
        headers
    }

    fn headers_for(&self, sql: &Sql, changes: &[Change]) -> Headers {
        // A pooled connection may still have the settings that are about to be replaced.
        let mut headers = match changes.iter().any(|own| matches!(own, Change::Setting(_))) {
            true => self.identity.clone(),
            false => self.headers(),
        };
        self.state.add_uses(&mut headers, MySql, &sql.text, changes);
        headers
    }
}

/// mysql_async would connect again through the server's socket, past a stand-in.
fn hide_socket(parts: &mut [Part]) {
    if let [Part::Columns(columns), Part::Row(row), ..] = parts
        && let Some(at) = columns
            .iter()
            .position(|own| own.name.eq_ignore_ascii_case(SOCKET))
    {
        (columns[at].length, row[at]) = (0, None);
    }
}
