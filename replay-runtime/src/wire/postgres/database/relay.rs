//! Passing one session's calls to the broker.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use futures_util::FutureExt;

use super::answer::respond_in_turn;
use super::cluster::{Cluster, Process};
use super::notifications::Notifications;
use super::purpose::{Purpose, Sql};
use super::session_settings::SessionSettings;
use super::sqlx_types::{Lookup, TypeQuery, merge};
use super::step::{Reply, Step, action};
use super::transaction::ROLLBACK;
use crate::broker::{Broker, Conversation, Route};
use crate::exchange::{Error, ErrorKind, Headers, Request, Response};
use crate::harness::no_broker;
use crate::host::durations::GIVE_UP;
use crate::host::timeout;
use crate::protocol::postgres::NAME;
use crate::wire::postgres::entry::{Formats, Loader, Recorder, TRANSACTION};
use crate::wire::postgres::messages::{Backend, Frontend, Object, Status};
use crate::wire::postgres::upstream::{Login, Upstream};

/// A request header, once for each setting that SET has changed.
const SETTINGS: &str = "settings";
/// A response header, present if the client cancelled the statement.
const CANCELLED: &str = "cancelled";
const QUERY_CANCELED: &str = "57014";

/// What is known of the work since the session was last idle.
#[derive(Default)]
struct Work {
    /// An entry has been answered that a Sync has yet to follow.
    needs_sync: bool,
    changed_schema: bool,
    /// A call was refused, so the recording has nothing for what follows.
    has_fault: bool,
    /// The conversation of the call that is being answered.
    conversation: Option<Conversation>,
}

/// One session's database.
pub(crate) struct Database {
    cluster: Arc<Cluster>,
    process: Arc<Process>,
    identity: Headers,
    settings: SessionSettings,
    /// Set if calls go live.
    upstream: Option<Upstream>,
    notifications: Notifications,
    status: Status,
    work: Work,
}

impl Database {
    pub(super) fn new(
        cluster: Arc<Cluster>,
        identity: Headers,
        login: Option<io::Result<Login>>,
    ) -> Self {
        let notifications = Notifications::new();
        let login = login.and_then(Result::ok);
        let upstream = login.map(|login| Upstream::new(login, notifications.sender.clone()));
        Self {
            process: cluster.start_process(upstream.as_ref().map(Upstream::canceller)),
            cluster,
            identity,
            settings: SessionSettings::default(),
            upstream,
            notifications,
            status: Status::Idle,
            work: Work::default(),
        }
    }

    pub(crate) fn status(&self) -> Status {
        self.status
    }

    pub(super) fn key(&self) -> Bytes {
        self.process.key()
    }

    pub(crate) async fn call(&mut self, call: Step<'_>) -> Reply {
        let lookup = Some(call.sql).filter(|sql| sql.purpose == Purpose::TypeLookup);
        let lookup =
            lookup.filter(|_| call.action == action::QUERY && self.status != Status::Failed);
        let Some(query) = lookup.and_then(|sql| TypeQuery::parse(&sql.text)) else {
            return self.single_call(call).await;
        };
        self.look_up_types(query).await
    }

    pub(crate) async fn sync(&mut self) -> Reply {
        if self.work.needs_sync && !self.work.has_fault {
            let label = Sql::label(String::new());
            let mut call = Step::new(action::SYNC, &label, Vec::new());
            call.then_sync();
            return self.call(call).await;
        }
        if let Some(upstream) = &mut self.upstream {
            upstream.sync().await;
        }
        self.work.needs_sync = false;
        self.end_if_idle();
        Reply::default()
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
        let error = match self.broker() {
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
        let response = self.notifications.next(self.upstream.as_mut()).await;
        self.read(&response, "", Formats::Stored).await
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
        let call = Step::new(action::TYPE, &label, vec![Frontend::Query(lookup.sql)]);
        self.single_call(call).await
    }

    async fn single_call(&mut self, mut call: Step<'_>) -> Reply {
        let result = self.respond(&mut call).await;
        self.log(&call, &result);
        let reply = match result {
            Ok(response) => self.read(&response, &call.sql.text, call.formats).await,
            Err(error) => self.refuse(error).await,
        };
        if reply.has_tag(|_| true) {
            self.note_effects(&call, &reply);
        }
        if let Some(Backend::CopyIn(_)) = reply.messages.last() {
            self.work.needs_sync = true;
        }
        let goes_on = !reply.is_broken && !self.is_idle();
        if let Some(conversation) = self.work.conversation.take().filter(|_| goes_on) {
            self.process.transaction.put(conversation, self.headers());
        }
        self.end_if_idle();
        reply
    }

    async fn respond(&mut self, call: &mut Step<'_>) -> Result<Response, Error> {
        let broker = self.broker()?;
        let is_describing = call.action == action::DESCRIBE;
        let has_failed = self.status == Status::Failed && !self.work.needs_sync;
        let is_rollback = call.action == action::QUERY && call.sql.text == ROLLBACK;
        match call.sql.purpose {
            _ if is_describing && has_failed && !call.sql.ends_failure() => {
                broker.admit(&call.request(&self.headers()))?;
                let message = "current transaction is aborted, commands ignored until end of \
                               transaction block";
                self.unstored(call, vec![Backend::error("25P02", message)])
                    .await
            }
            _ if self.work.has_fault && call.sql.is_rollback() => {
                broker.admit_secrets(&call.request(&self.identity))?;
                let status = if call.sql.names_savepoint() {
                    Status::Open
                } else {
                    Status::Idle
                };
                self.work.needs_sync = false;
                self.unstored(call, call.success(ROLLBACK, status)).await
            }
            Purpose::Upkeep(tag) if !has_failed || tag.is_empty() => {
                broker.admit_secrets(&call.request(&self.identity))?;
                self.unstored(call, call.success(tag, self.status)).await
            }
            Purpose::Setup if self.is_idle() => self.repeatable(&broker, call).await,
            Purpose::TypeLookup if !has_failed => self.repeatable(&broker, call).await,
            Purpose::Ordinary if !has_failed && self.cluster.is_stored_once(call) => {
                self.repeatable(&broker, call).await
            }
            _ if is_describing => self.repeatable(&broker, call).await,
            _ if is_rollback && self.status != Status::Idle => {
                let response = self.process.transaction.roll_back()?;
                self.work.needs_sync = false;
                self.ask(call).await?;
                Ok(response)
            }
            _ => self.turn(&broker, call).await,
        }
    }

    /// Carries a call out, and answers with `messages` whatever the server says.
    async fn unstored(
        &mut self,
        call: &Step<'_>,
        messages: Vec<Backend>,
    ) -> Result<Response, Error> {
        self.ask(call).await?;
        Ok(Recorder::new(&call.sql.text, call.formats, self.status).record(messages))
    }

    /// Its key depends on its answer, so the server is asked first. No such call writes.
    async fn repeatable(&mut self, broker: &Broker, call: &Step<'_>) -> Result<Response, Error> {
        let request = match call.sql.purpose {
            Purpose::Setup => call.request(&self.identity),
            _ => call.request(&self.headers()),
        };
        if self.upstream.is_some() {
            broker.admit(&request)?;
        }
        let mut live = self.ask(call).await?;
        // The status depends on when it is asked, and it changes none.
        live.iter_mut()
            .for_each(|live| live.headers.remove(TRANSACTION));
        let now = self.cluster.schema_changes.load(Ordering::Relaxed);
        self.cluster
            .revisions
            .respond(broker, request, now, live)
            .await
    }

    /// The next turn of the transaction's conversation, or the first of a new one.
    async fn turn(&mut self, broker: &Broker, call: &mut Step<'_>) -> Result<Response, Error> {
        let conversation = self.process.transaction.take();
        let mut conversation = conversation.unwrap_or_else(|| broker.conversation());
        let route = conversation.route(&call.request(&self.headers()))?;
        let mut live = None;
        if let Route::Live(live_call) = &route {
            call.follow(&live_call.request);
            live = self.ask(call).await?;
        }
        let is_replayed = live.is_none();
        let response = match route {
            // This may be another task's BEGIN, whose turn comes after this task's next statement.
            Route::Replay(playback)
                if call.sql.is_preamble() && playback.response().error.is_none() =>
            {
                playback.into_response()
            }
            route => respond_in_turn(route, live, &self.cluster.starvation).await?,
        };
        if is_replayed && response.headers.get(CANCELLED).is_some() {
            timeout(GIVE_UP, self.process.cancellation.notified()).await;
        }
        self.work.needs_sync = !call.ends_batch;
        self.work.conversation = Some(conversation);
        Ok(response)
    }

    /// The real server's response, if calls go live.
    async fn ask(&mut self, call: &Step<'_>) -> Result<Option<Response>, Error> {
        let Some(upstream) = &mut self.upstream else {
            return Ok(None);
        };
        let received = upstream.ask(&call.messages).await?;
        let is_cancel =
            |it: &Backend| matches!(it, Backend::Error(it) if it.get(b'C') == Some(QUERY_CANCELED));
        let was_cancelled = received.messages.iter().any(is_cancel)
            && self
                .process
                .cancellation
                .notified()
                .now_or_never()
                .is_some();
        let recorder = Recorder::new(&call.sql.text, call.formats, self.status);
        let mut response = recorder.record(received.messages);
        response.error = received.failure;
        if was_cancelled {
            response.headers.append(CANCELLED, "by the client");
        }
        Ok(Some(response))
    }

    /// Turns a response into messages, and follows the transaction's status.
    pub(super) async fn read(
        &mut self,
        response: &Response,
        sql: &str,
        formats: Formats<'_>,
    ) -> Reply {
        let mut messages = match Loader::new(sql, formats, self.process.id).load(response) {
            Ok(messages) => messages,
            Err(problem) => {
                let report = format!(
                    "a Postgres entry can't be replayed: {problem}. Correct it, or record again \
                     with RECORD=1."
                );
                return self.refuse(Error::new(ErrorKind::Corrupt, report)).await;
            }
        };
        if messages.iter().any(Backend::is_error) {
            self.status = self.status.after_error();
        }
        if let Some(&Backend::Ready(status)) = messages.last() {
            self.status = status;
            messages.pop();
        }
        if response.error.is_some() {
            // What a new connection is told must not be taken for the same moment's answer.
            self.cluster.schema_changes.fetch_add(1, Ordering::Relaxed);
        }
        Reply {
            messages,
            is_broken: response.error.is_some(),
        }
    }

    fn note_effects(&mut self, call: &Step<'_>, reply: &Reply) {
        let mut changes_schema = call.sql.changes_schema;
        for change in &call.sql.setting_changes {
            if call.sql.purpose == Purpose::Setup && self.status == Status::Idle {
                self.settings.apply(change);
            } else {
                changes_schema |= change.moves_names();
            }
        }
        if changes_schema || (self.work.changed_schema && call.sql.ends_failure()) {
            self.work.changed_schema = true;
            self.cluster.schema_changes.fetch_add(1, Ordering::Relaxed);
        }
        if reply.has_tag(|tag| tag == "LISTEN")
            && let Ok(broker) = self.broker()
        {
            let request = Request::new(NAME, action::NOTIFICATIONS, &call.sql.text);
            // An error has been noted as a fault, and the LISTEN itself has succeeded.
            let _ = self
                .notifications
                .open(&broker, &request.with_headers(self.identity.clone()));
        }
    }

    fn is_idle(&self) -> bool {
        self.status == Status::Idle && !self.work.needs_sync
    }

    fn end_if_idle(&mut self) {
        if self.is_idle() {
            self.process.transaction.take();
            self.work = Work::default();
        }
    }

    fn headers(&self) -> Headers {
        let mut headers = self.identity.clone();
        self.settings
            .pairs()
            .for_each(|pair| headers.append(SETTINGS, pair));
        headers
    }

    fn broker(&self) -> Result<Broker, Error> {
        self.cluster
            .broker
            .upgrade()
            .ok_or_else(|| no_broker("this statement"))
    }

    fn log(&self, call: &Step<'_>, result: &Result<Response, Error>) {
        if let (Some(observer), Ok(broker)) = (&self.cluster.observer, self.broker()) {
            let outcome = match result.as_ref().map(Response::error) {
                Ok(None) => "answered",
                Ok(Some(failure)) => failure.kind().as_str(),
                Err(error) => error.kind().as_str(),
            };
            observer(&format!(
                "{} -> {outcome}",
                broker.title(&call.request(&self.identity))
            ));
        }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.cluster.end_process(&self.process);
    }
}
