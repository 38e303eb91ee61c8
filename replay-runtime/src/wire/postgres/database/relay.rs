//! Passing one session's calls to the broker.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::FutureExt;

use super::changes::is_harmless;
use super::cluster::{Cluster, Process, ROLLBACK};
use super::notifications::Notifications;
use super::purpose::{Purpose, Sql};
use super::reported::Reported;
use super::sqlx_types::{Lookup, TypeQuery, merge};
use super::step::{Reply, Step, action};
use crate::broker::conditions::Question;
use crate::broker::{Broker, Conversation, Route};
use crate::exchange::{Error, ErrorKind, Headers, Request, Response};
use crate::host::durations::GIVE_UP;
use crate::host::timeout;
use crate::protocol::postgres::NAME;
use crate::protocol::sql::Dialect::Postgres;
use crate::protocol::sql::without_strings;
use crate::wire::call::{self, Admitted};
use crate::wire::postgres::entry::{
    Formats, Layouts, Loader, Recorder, TRANSACTION, Tolerance, tolerance_for,
};
use crate::wire::postgres::messages::{Backend, Frontend, Object, Status};
use crate::wire::postgres::upstream::{Login, Upstream};
use crate::wire::queue::Queue;
use crate::wire::sql::session::{Change, SessionState};
use crate::wire::sql::{Events, Member};

/// A response header, present if the client cancelled the statement.
const CANCELLED: &str = "cancelled";
/// How the condition of a session that the server ended starts, before an error's code and message.
const CLOSED_WITH: &str = "closed with ";
const QUERY_CANCELED: &str = "57014";

/// What is known of the work since the session was last idle.
#[derive(Default)]
struct Work {
    /// An entry has been answered that a Sync has yet to follow.
    needs_sync: bool,
    changed_schema: bool,
    /// A statement has done more than read, and the transaction's end may undo that.
    has_acted: bool,
    /// The session's state before the work changed it.
    state_before: Option<SessionState>,
    /// A call was refused, so the recording has nothing for what follows.
    has_fault: bool,
    /// The conversation of the call that is being answered.
    conversation: Option<Conversation>,
}

/// One session's database.
pub(crate) struct Database {
    pub(super) cluster: Arc<Cluster>,
    member: Member,
    process: Arc<Process>,
    identity: Headers,
    state: SessionState,
    reported: Reported,
    layouts: Layouts,
    pub(crate) queue: Arc<Queue>,
    /// Set if calls go live.
    pub(super) upstream: Option<Upstream>,
    notifications: Notifications,
    status: Status,
    work: Work,
}

impl Database {
    /// Opens a session, and gives what the server greets it with. `live` is the real server's
    /// response to `request`, and `login` the session there.
    pub(crate) async fn open(
        cluster: Arc<Cluster>,
        request: Request,
        live: Option<Response>,
        login: Option<Login>,
    ) -> Result<(Self, Vec<Backend>), Error> {
        let broker = cluster.stand_in.broker()?;
        let identity = request.headers.clone();
        let response = cluster.sessions.log_in(&broker, request, live).await?;
        if let Some(failure) = response.error {
            return Err(failure.into());
        }
        let notifications = Notifications::new();
        let upstream = login.map(|login| Upstream::new(login, notifications.sender.clone()));
        let (member, process) = cluster.start_process(upstream.as_ref().map(Upstream::canceller));
        let mut database = Self {
            member,
            process,
            cluster,
            identity,
            state: SessionState::default(),
            reported: Reported::default(),
            layouts: Layouts::default(),
            queue: Arc::default(),
            upstream,
            notifications,
            status: Status::Idle,
            work: Work::default(),
        };
        let greeting = database.read(&response, "", Formats::Stored).await;
        Ok((database, greeting.messages))
    }

    pub(crate) fn status(&self) -> Status {
        self.status
    }

    pub(crate) fn key(&self) -> Bytes {
        self.process.key()
    }

    /// Whether the cassette is of today's format.
    pub(crate) fn is_newest(&self) -> bool {
        self.cluster.stand_in.server.is_told_apart
    }

    pub(crate) async fn call(&mut self, step: Step<'_>) -> Reply {
        let lookup = Some(step.sql).filter(|sql| sql.purpose == Purpose::TypeLookup);
        let lookup =
            lookup.filter(|_| step.action == action::QUERY && self.status != Status::Failed);
        let Some(query) = lookup.and_then(|sql| TypeQuery::parse(&sql.text)) else {
            return self.single_call(step).await;
        };
        Box::pin(self.look_up_types(query)).await
    }

    pub(crate) async fn sync(&mut self) -> Reply {
        if self.work.needs_sync && !self.work.has_fault {
            let label = Sql::label(String::new());
            let mut step = Step::new(action::SYNC, &label, Vec::new());
            step.then_sync();
            return self.call(step).await;
        }
        if let Some(upstream) = &mut self.upstream {
            upstream.sync().await;
        }
        self.work.needs_sync = false;
        self.end_if_idle();
        Reply::default()
    }

    /// For a pool's health check, which is no call: the server's last words, if it has ended the
    /// session.
    pub(crate) async fn farewell(&mut self) -> Option<Reply> {
        let stand_in = &self.cluster.stand_in;
        let broker = stand_in.broker().ok().filter(|_| self.is_idle())?;
        let question = Question::new("ping", &stand_in.label(NAME));
        let outcome = match &mut self.upstream {
            Some(upstream) => {
                let outcome = upstream.last_words().await.map(|words| closed_with(&words));
                broker.note_condition(question, outcome.clone());
                outcome?
            }
            None => broker.recorded_condition(&question)?,
        };
        let error = outcome
            .strip_prefix(CLOSED_WITH)
            .and_then(|error| error.split_once(' '));
        Some(Reply {
            messages: Vec::from_iter(error.map(|(code, text)| Backend::fatal(code, text))),
            is_broken: true,
        })
    }

    pub(crate) fn close(&mut self, object: Object, name: String) {
        if let Some(upstream) = &mut self.upstream {
            upstream.close(object, name);
        }
    }

    /// Answers with an error that no server was asked for. A transaction fails as it would there.
    pub(crate) async fn fail(&mut self, error: Backend) -> Reply {
        if let Some(upstream) = &mut self.upstream {
            upstream.fail().await;
        }
        self.status = self.status.after_error();
        Reply::of(error)
    }

    /// Fails the test, and gives the client the report.
    pub(crate) async fn refuse(&mut self, error: Error) -> Reply {
        self.work.has_fault = true;
        let error = match self.cluster.stand_in.broker() {
            Ok(broker) if !error.is_noted() => broker.fault(error),
            _ => error,
        };
        self.fail(Backend::error(Reply::FAULT, error.to_string()))
            .await
    }

    /// Waits for a notification. Like a server, it holds them back during a transaction.
    pub(crate) async fn pushed(&mut self) -> Reply {
        if !self.is_idle() {
            return std::future::pending().await;
        }
        if let Some(request) = self.notifications.confirmed(self.upstream.as_mut()).await
            && let Ok(broker) = self.cluster.stand_in.broker()
        {
            // An error has been noted as a fault.
            let _ = self.notifications.open(&broker, &request);
        }
        let response = self.notifications.next(self.upstream.as_mut()).await;
        self.read(&response, "", Formats::Stored).await
    }

    /// Whether the work in hand has changed the schema, which no other session can see yet.
    pub(super) fn has_changed_schema(&self) -> bool {
        self.work.changed_schema
    }

    pub(super) fn events(&self) -> Events {
        self.cluster.sessions.events()
    }

    async fn look_up_types(&mut self, query: TypeQuery<'_>) -> Reply {
        let mut results = Vec::new();
        for lookup in query.lookups() {
            let reply = self.look_up_type(lookup).await;
            if reply.is_failure() {
                return reply;
            }
            if self.upstream.is_some() {
                for alias in query.aliases(&reply.messages) {
                    let reply = self.look_up_type(alias).await;
                    if reply.is_failure() {
                        return reply;
                    }
                }
            }
            results.push(reply.messages);
        }
        Reply {
            messages: merge(results),
            is_broken: false,
        }
    }

    async fn look_up_type(&mut self, lookup: Lookup) -> Reply {
        let mut label = Sql::label(lookup.label);
        label.purpose = Purpose::TypeLookup;
        let step = Step::new(action::TYPE, &label, vec![Frontend::Query(lookup.sql)]);
        self.single_call(step).await
    }

    async fn single_call(&mut self, mut step: Step<'_>) -> Reply {
        self.cluster.stand_in.backlog.note_progress();
        let changes = step.changes();
        let result = self.respond(&mut step, &changes).await;
        let failure = result.as_ref().map(|it| it.error.clone().map(Error::from));
        let outcome = match &failure {
            Ok(None) => Ok("answered"),
            Ok(Some(error)) | &Err(error) => Err(error),
        };
        self.cluster.stand_in.log(
            || Request {
                target: without_strings(Postgres, &step.sql.text),
                ..step.request(&self.identity)
            },
            outcome,
        );
        let mut reply = match result {
            Ok(response) => self.read(&response, &step.sql.text, step.formats).await,
            Err(error) => self.refuse(error).await,
        };
        if reply.has_tag(|_| true) {
            self.note_effects(&step, &reply, &changes);
        }
        let is_undone = reply.has_error() || reply.has_tag(|tag| tag == ROLLBACK);
        if is_undone && self.status == Status::Idle {
            reply.messages.extend(self.reported.roll_back());
            if let Some(before) = self.work.state_before.take() {
                self.state.roll_back_to(before);
            }
        }
        if let Some(Backend::CopyIn(_)) = reply.messages.last() {
            self.work.needs_sync = true;
        }
        let goes_on = !reply.is_broken && !self.is_idle();
        if let Some(conversation) = self.work.conversation.take().filter(|_| goes_on) {
            let rollback = Request::new(NAME, action::QUERY, ROLLBACK).with_headers(self.headers());
            self.member.transaction.put(conversation, rollback);
        }
        self.end_if_idle();
        reply
    }

    async fn respond(
        &mut self,
        step: &mut Step<'_>,
        changes: &[Change],
    ) -> Result<Response, Error> {
        let broker = self.cluster.stand_in.broker()?;
        let is_describing = step.action == action::DESCRIBE;
        let has_failed = self.status == Status::Failed && !self.work.needs_sync;
        let is_rollback = step.action == action::QUERY && step.sql.text == ROLLBACK;
        match step.sql.purpose {
            _ if is_describing && has_failed && !step.sql.ends_failure() => {
                call::admit(&broker, &step.request(&self.headers()))?;
                let message = "current transaction is aborted, commands ignored until end of \
                               transaction block";
                self.unstored(&broker, step, vec![Backend::error("25P02", message)])
                    .await
            }
            _ if self.work.has_fault && step.sql.is_rollback() => {
                let status = if step.sql.names_savepoint() {
                    Status::Open
                } else {
                    Status::Idle
                };
                self.work.needs_sync = false;
                self.unstored(&broker, step, step.success(ROLLBACK, status))
                    .await
            }
            Purpose::Upkeep(tag) if !has_failed || tag.is_empty() => {
                self.unstored(&broker, step, step.success(tag, self.status))
                    .await
            }
            Purpose::Setup if self.is_idle() => self.repeatable(&broker, step).await,
            Purpose::TypeLookup if !has_failed => self.repeatable(&broker, step).await,
            Purpose::Ordinary
                if !has_failed && self.cluster.stored_once.contains(&step.sql.text) =>
            {
                self.repeatable(&broker, step).await
            }
            _ if is_describing => self.repeatable(&broker, step).await,
            _ if is_rollback && self.status != Status::Idle => {
                let response = self.member.transaction.roll_back()?;
                self.work.needs_sync = false;
                self.unstored(&broker, step, Vec::new()).await?;
                Ok(response)
            }
            _ => self.turn(&broker, step, changes).await,
        }
    }

    /// Carries a call out, and answers with `messages` whatever the server says.
    async fn unstored(
        &mut self,
        broker: &Broker,
        step: &Step<'_>,
        messages: Vec<Backend>,
    ) -> Result<Response, Error> {
        let admitted = call::admit_unstored(broker, &step.request(&self.identity))?;
        Box::pin(self.ask(&admitted, step)).await?;
        Ok(Recorder::new(&step.sql.text, step.formats, self.status).record(messages))
    }

    /// Its key depends on its answer, so the server is asked first. No such call writes.
    async fn repeatable(&mut self, broker: &Broker, step: &Step<'_>) -> Result<Response, Error> {
        let request = match step.sql.purpose {
            Purpose::Setup => step.request(&self.identity),
            _ => step.request(&self.headers()),
        };
        let mut live = None;
        if self.upstream.is_some() {
            let response = Box::pin(self.ask(&call::admit(broker, &request)?, step)).await?;
            // The status depends on when it is asked, and it changes none.
            live.insert(response).headers.remove(TRANSACTION);
        }
        let events = self.events();
        self.cluster
            .sessions
            .revisions
            .respond(broker, request, events, live)
            .await
    }

    /// The next turn of the transaction's conversation, or the first of a new one.
    async fn turn(
        &mut self,
        broker: &Broker,
        step: &mut Step<'_>,
        changes: &[Change],
    ) -> Result<Response, Error> {
        let conversation = self.member.transaction.take();
        let mut conversation = conversation.unwrap_or_else(|| broker.conversation());
        let route = conversation.route(&step.request(&self.headers_for(step.sql, changes)))?;
        let queue = self.queue.clone();
        let is_replayed = matches!(route, Route::Replay(_));
        let (sessions, is_preamble) = (self.cluster.sessions.clone(), step.sql.is_preamble());
        let send = async |admitted, outgoing: &Request| {
            let followed = step.follow(outgoing);
            followed.map_err(|error| broker.fault_in(outgoing, &error))?;
            self.ask(&admitted, step).await
        };
        let response = sessions.follow(route, &queue, is_preamble, send).await?;
        if is_replayed && response.headers.get(CANCELLED).is_some() {
            timeout(GIVE_UP, self.process.cancellation.notified()).await;
        }
        self.work.needs_sync = !step.ends_batch;
        self.work.conversation = Some(conversation);
        Ok(response)
    }

    /// The real server's response. In replay it is empty.
    async fn ask(&mut self, admitted: &Admitted, step: &Step<'_>) -> Result<Response, Error> {
        self.learn_written_tables(admitted, step).await;
        let Some(upstream) = &mut self.upstream else {
            return Ok(Response::new());
        };
        let received = upstream.ask(admitted, &step.messages).await?;
        let quotable = self.quotable(admitted, step, &received.messages).await;
        let is_cancel =
            |it: &Backend| matches!(it, Backend::Error(it) if it.get(b'C') == Some(QUERY_CANCELED));
        let was_cancelled = received.messages.iter().any(is_cancel)
            && self
                .process
                .cancellation
                .notified()
                .now_or_never()
                .is_some();
        let recorder = Recorder::new(&step.sql.text, step.formats, self.status);
        let mut response = recorder
            .knowing(step.sql.copied.as_deref(), quotable)
            .record(received.messages);
        response.error = received.failure;
        if was_cancelled {
            response.headers.append(CANCELLED, "by the client");
        }
        Ok(response)
    }

    /// Turns a response into messages, and follows the transaction's status.
    async fn read(&mut self, response: &Response, sql: &str, formats: Formats<'_>) -> Reply {
        let mut load = |tolerance| {
            Loader::new(sql, formats, self.process.id, tolerance, &mut self.layouts).load(response)
        };
        let loaded = load(Tolerance::default()).or_else(|problem| {
            let broker = self.cluster.stand_in.broker().map_err(|_| problem)?;
            load(
                broker
                    .replayed_cassette()
                    .map_or(Tolerance::ALL, tolerance_for),
            )
        });
        let mut messages = match loaded {
            Ok(messages) => messages,
            Err(problem) => {
                let report = format!(
                    "a Postgres entry can't be replayed: {problem}. Correct it, or record again \
                     with RECORD=1."
                );
                return self.refuse(Error::new(ErrorKind::Corrupt, report)).await;
            }
        };
        self.reported.note(&messages);
        if messages.iter().any(Backend::is_error) {
            self.status = self.status.after_error();
        }
        if let Some(&Backend::Ready(status)) = messages.last() {
            self.status = status;
            messages.pop();
        }
        if response.error.is_some() {
            // The server may have restarted. Start a new revision, so that changed answers are stored.
            self.cluster.sessions.note_schema_change();
        }
        Reply {
            messages,
            is_broken: response.error.is_some(),
        }
    }

    fn note_effects(&mut self, step: &Step<'_>, reply: &Reply, changes: &[Change]) {
        let is_setup = step.sql.purpose == Purpose::Setup && self.status == Status::Idle;
        // An older cassette knows only of the SETs that stand alone.
        if (is_setup || self.cluster.stand_in.server.is_told_apart) && !reply.has_error() {
            for change in changes {
                self.work
                    .state_before
                    .get_or_insert_with(|| self.state.clone());
                self.state.apply(change, reply.is_true());
            }
            self.state.has_inserted |= step.sql.may_write;
        }
        let sql = step.sql;
        let may_change_answers = sql.may_write || sql.runs_unknown_code || sql.may_change_session;
        if (may_change_answers && sql.purpose == Purpose::Ordinary)
            || (self.work.has_acted && sql.ends_failure())
        {
            self.work.has_acted = true;
            self.cluster.sessions.note_statement();
        }
        let changes_schema = step.sql.changes_schema || (step.sql.moves_names && !is_setup);
        if changes_schema || (self.work.changed_schema && step.sql.ends_failure()) {
            self.work.changed_schema = true;
            self.cluster.sessions.note_schema_change();
        }
        let listens = reply.has_tag(|tag| tag == "LISTEN");
        if (listens || step.sql.runs_unknown_code)
            && let Ok(broker) = self.cluster.stand_in.broker()
        {
            let request = Request::new(NAME, action::NOTIFICATIONS, &step.sql.text)
                .with_headers(self.identity.clone());
            // An error has been noted as a fault, and the statement itself has succeeded.
            let _ = match listens {
                true => self.notifications.open(&broker, &request),
                false => self.notifications.suspect(&broker, request),
            };
        }
    }

    pub(super) fn is_idle(&self) -> bool {
        self.status == Status::Idle && !self.work.needs_sync
    }

    fn end_if_idle(&mut self) {
        if self.is_idle() {
            self.member.transaction.take();
            self.reported.settle();
            self.work = Work::default();
        }
    }

    pub(super) fn headers(&self) -> Headers {
        let mut headers = self.identity.clone();
        // An older cassette has no timeouts among them.
        let has_timeouts = self.cluster.stand_in.server.is_told_apart;
        self.state
            .add_settings(&mut headers, |name| !is_harmless(name, has_timeouts));
        headers
    }

    fn headers_for(&self, sql: &Sql, changes: &[Change]) -> Headers {
        // A pooled connection may still have the settings that are about to be replaced.
        let is_setting = |own: &Change| matches!(own, Change::Setting(_));
        let mut headers =
            match changes.iter().any(is_setting) && self.cluster.stand_in.server.is_told_apart {
                true => self.identity.clone(),
                false => self.headers(),
            };
        self.state
            .add_uses(&mut headers, Postgres, &sql.text, changes);
        headers
    }
}

fn closed_with(last_words: &[Backend]) -> String {
    let described = |message: &Backend| match message {
        Backend::Error(error) => Some(format!("{} {}", error.get(b'C')?, error.get(b'M')?)),
        _ => None,
    };
    match last_words.iter().find_map(described) {
        Some(error) => format!("{CLOSED_WITH}{}", error.replace('\n', " ")),
        None => "closed".into(),
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.cluster.end_process(&self.process);
    }
}
