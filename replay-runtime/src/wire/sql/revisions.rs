//! Entries that are stored once, although their answer may change.
//!
//! A statement's description differs after ALTER TABLE. The new one is stored as a revision. The
//! caller counts the events that may change an answer, in replay too, and a revision notes the
//! count from which it applies.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use crate::broker::{Broker, Mode};
use crate::exchange::{Error, Request, Response};
use crate::wire::call::follow;
use crate::wire::queue::Queue;

/// A request header: which answer this is. The first has none.
const REVISION: &str = "revision";
/// Response headers: the counts from which the answer applies.
const SINCE: &str = "since";
const SINCE_STATEMENTS: &str = "since-statements";

/// What has happened at a server so far.
#[derive(Clone, Copy, Default)]
pub(crate) struct Events {
    /// Those that are known to change answers.
    pub(crate) changes: u64,
    /// Any statement that does more than read may, through a function or a trigger. Concurrent
    /// code shifts this count, so it is used only where the other does not explain a change.
    pub(crate) statements: u64,
}

/// One of a request's answers.
#[derive(Clone, Copy, Default)]
struct Revision {
    number: u64,
    since: Events,
}

/// The latest answer to a request, and when it was last given.
struct Latest {
    revision: Revision,
    response: Response,
    seen: Events,
}

/// The latest answer to each request of a recording.
#[derive(Default)]
pub(crate) struct Revisions(Mutex<HashMap<Vec<u8>, Latest>>);

impl Revisions {
    /// The response to `request` after these events. `live` is the real server's.
    pub(crate) async fn respond(
        &self,
        broker: &Broker,
        mut request: Request,
        events: Events,
        live: Option<Response>,
    ) -> Result<Response, Error> {
        let Revision { number, since } = match &live {
            Some(live) if broker.mode() == Mode::Record => self.observe(&request, live, events),
            _ => recorded_revision(broker, &request, events),
        };
        let mut live = live.unwrap_or_default();
        if number > 0 {
            request = request.with_header(REVISION, number.to_string());
            live = live.with_header(SINCE, since.changes.to_string());
        }
        if since.statements > 0 {
            live = live.with_header(SINCE_STATEMENTS, since.statements.to_string());
        }
        let route = broker.route_repeatable(&request)?;
        follow(route, &Queue::default(), async |_, _| Ok(live)).await
    }

    fn observe(&self, request: &Request, response: &Response, events: Events) -> Revision {
        let mut key = vec![
            request.action.as_bytes(),
            request.target.as_bytes(),
            &request.body,
        ];
        for (name, value) in request.headers.iter() {
            key.extend([name.as_bytes(), value]);
        }
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let latest = all.entry(key.join(&0)).or_insert_with(|| Latest {
            revision: Revision::default(),
            response: response.clone(),
            seen: events,
        });
        let is_explained = events.changes > latest.seen.changes;
        // Replay could not tell two answers with the same counts apart, so the first stays.
        if latest.response != *response
            && (is_explained || events.statements > latest.seen.statements)
        {
            let statements = if is_explained { 0 } else { events.statements };
            latest.revision = Revision {
                number: latest.revision.number + 1,
                since: Events {
                    statements,
                    ..events
                },
            };
            latest.response.clone_from(response);
        }
        latest.seen = events;
        latest.revision
    }
}

fn recorded_revision(broker: &Broker, request: &Request, events: Events) -> Revision {
    let stored = |number: u64| {
        let response = broker.peek(&request.clone().with_header(REVISION, number.to_string()))?;
        let count = |name: &str| response.headers.text(name).parse().ok();
        let since = Events {
            changes: count(SINCE)?,
            statements: count(SINCE_STATEMENTS).unwrap_or(0),
        };
        Some(Revision { number, since })
    };
    let applies = |own: &Revision| {
        (own.since.changes, own.since.statements) <= (events.changes, events.statements)
    };
    (1..)
        .map_while(stored)
        .take_while(applies)
        .last()
        .unwrap_or_default()
}
