//! What all the sessions with one server share.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::revisions::{Events, Revisions};
use super::starvation::Starvation;
use super::transaction::OpenTransaction;
use crate::broker::{Broker, Route, WeakBroker};
use crate::exchange::{Error, Request, Response};
use crate::host::lock;
use crate::wire::call::{self, Admitted};
use crate::wire::queue::Queue;

/// One server's sessions, and what has happened in them.
pub(crate) struct Sessions {
    broker: WeakBroker,
    pub(crate) revisions: Revisions,
    /// Counts logins. Replay uses this to pick the stored revision of a login's answer.
    logins: AtomicU64,
    /// Counts schema changes, which pick the revision of any other answer.
    schema_changes: AtomicU64,
    statements: AtomicU64,
    starvation: Starvation,
    transactions: Mutex<BTreeMap<u32, Arc<OpenTransaction>>>,
    last_id: AtomicU32,
}

/// One session's place among the others, until this is dropped.
pub(crate) struct Member {
    sessions: Arc<Sessions>,
    pub(crate) id: u32,
    pub(crate) transaction: Arc<OpenTransaction>,
}

impl Sessions {
    pub(crate) fn new(broker: &Broker) -> Arc<Self> {
        let sessions = Arc::new(Self {
            broker: broker.downgrade(),
            revisions: Revisions::default(),
            logins: AtomicU64::new(0),
            schema_changes: AtomicU64::new(0),
            statements: AtomicU64::new(0),
            starvation: Starvation::default(),
            transactions: Mutex::default(),
            last_id: AtomicU32::new(0),
        });
        let ending = sessions.clone();
        broker.before_finish(move || {
            let ids = Vec::from_iter(lock(&ending.transactions).keys().copied());
            ids.into_iter().for_each(|id| ending.leave(id));
        });
        sessions
    }

    /// The response to a login. `live` is the real server's.
    pub(crate) async fn log_in(
        &self,
        broker: &Broker,
        request: Request,
        live: Option<Response>,
    ) -> Result<Response, Error> {
        let logins = Events {
            changes: self.logins.fetch_add(1, Ordering::Relaxed),
            statements: 0,
        };
        self.revisions.respond(broker, request, logins, live).await
    }

    /// `rolled_back` gives the server's response to a ROLLBACK.
    pub(crate) fn join(self: &Arc<Self>, rolled_back: fn() -> Response) -> Member {
        let member = Member {
            sessions: self.clone(),
            id: self.last_id.fetch_add(1, Ordering::Relaxed) + 1,
            transaction: Arc::new(OpenTransaction::new(rolled_back)),
        };
        let mut transactions = lock(&self.transactions);
        transactions.insert(member.id, member.transaction.clone());
        self.starvation.set_sessions(transactions.len());
        member
    }

    fn leave(&self, id: u32) {
        let transaction = lock(&self.transactions).get(&id).cloned();
        if let Some((transaction, broker)) = transaction.zip(self.broker.upgrade()) {
            transaction.abandon(&broker);
        }
        let mut transactions = lock(&self.transactions);
        transactions.remove(&id);
        self.starvation.set_sessions(transactions.len());
    }

    pub(crate) fn events(&self) -> Events {
        Events {
            changes: self.schema_changes.load(Ordering::Relaxed),
            statements: self.statements.load(Ordering::Relaxed),
        }
    }

    pub(crate) fn note_schema_change(&self) {
        self.schema_changes.fetch_add(1, Ordering::Relaxed);
    }

    /// For a statement that does more than read.
    pub(crate) fn note_statement(&self) {
        self.statements.fetch_add(1, Ordering::Relaxed);
    }

    /// The response that a statement's route leads to. Many transactions may start with a
    /// preamble, and it can't block or win a race.
    pub(crate) async fn follow(
        &self,
        route: Route,
        queue: &Queue,
        is_preamble: bool,
        send: impl AsyncFnOnce(Admitted, &Request) -> Result<Response, Error>,
    ) -> Result<Response, Error> {
        match route {
            // This may be another task's BEGIN, whose turn comes after this task's next statement.
            Route::Replay(playback) if is_preamble && playback.response().error.is_none() => {
                Ok(playback.into_response())
            }
            Route::Replay(playback) => call::replay(playback, queue, self.starvation.wait()).await,
            live => call::follow(live, queue, send).await,
        }
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        self.sessions.leave(self.id);
    }
}
