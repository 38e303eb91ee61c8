//! What all the sessions with one server share.

use std::collections::{BTreeMap, HashSet};

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use tokio::sync::Notify;

use super::step::action::{EXECUTE, QUERY};
use super::tables::Tables;
use crate::broker::Broker;
use crate::cassette::{Entry, Usage};
use crate::exchange::Response;
use crate::wire::postgres::entry::{Formats, Recorder};
use crate::wire::postgres::messages::{Backend, Status};
use crate::wire::postgres::upstream::Canceller;
use crate::wire::sql::{Member, Sessions};
use crate::wire::stand_in::StandIn;

pub(super) const ROLLBACK: &str = "ROLLBACK";

/// One server, as its clients see it.
pub(crate) struct Cluster {
    pub(crate) stand_in: Arc<StandIn>,
    pub(super) sessions: Arc<Sessions>,
    pub(super) tables: Tables,
    processes: Mutex<BTreeMap<u32, Arc<Process>>>,

    /// The SQL that the cassette has as a driver's own, which today's rules may not take it for.
    pub(super) stored_once: HashSet<String>,
}

/// The part of a session that is reached from outside it.
pub(super) struct Process {
    pub(super) id: u32,

    canceller: Option<Canceller>,
    /// Has a permit when the client has asked to cancel.
    pub(super) cancellation: Notify,
}

impl Process {
    /// The id, and a secret that is the same again. Only this machine can connect.
    pub(super) fn key(&self) -> Bytes {
        self.id.to_be_bytes().repeat(2).into()
    }
}

impl Cluster {
    pub(crate) fn new(broker: &Broker, stand_in: Arc<StandIn>) -> Arc<Self> {
        Arc::new(Self {
            stand_in,
            sessions: Sessions::new(broker),
            tables: Tables::default(),
            processes: Mutex::default(),
            stored_once: stored_once(broker),
        })
    }

    /// Passes on a request to cancel what the session with this key is doing.
    pub(crate) async fn cancel(&self, key: &[u8]) {
        let process = self
            .processes()
            .values()
            .find(|process| process.key() == key)
            .cloned();
        let Some(process) = process else {
            return;
        };
        process.cancellation.notify_one();
        if let Some(canceller) = &process.canceller {
            canceller.clone().cancel().await;
        }
    }

    pub(super) fn start_process(&self, canceller: Option<Canceller>) -> (Member, Arc<Process>) {
        let member = self.sessions.join(rolled_back);
        let process = Arc::new(Process {
            id: member.id,
            canceller,
            cancellation: Notify::new(),
        });
        self.processes().insert(process.id, process.clone());
        (member, process)
    }

    pub(super) fn end_process(&self, process: &Process) {
        self.processes().remove(&process.id);
    }

    fn processes(&self) -> MutexGuard<'_, BTreeMap<u32, Arc<Process>>> {
        self.processes
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

fn rolled_back() -> Response {
    Recorder::new(ROLLBACK, Formats::Stored, Status::Open).record(vec![
        Backend::CommandComplete(ROLLBACK.into()),
        Backend::Ready(Status::Idle),
    ])
}

fn stored_once(broker: &Broker) -> HashSet<String> {
    let entries = broker.replayable_entries().iter();
    let repeatable = entries.filter(|entry| entry.placement.usage == Usage::Repeatable);
    let requests = repeatable.filter_map(Entry::request);
    let queries = requests.filter(|request| matches!(request.action(), QUERY | EXECUTE));
    queries.map(|request| request.target.clone()).collect()
}
