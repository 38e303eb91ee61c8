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

/// A request header: which answer this is. The first has none.
const REVISION: &str = "revision";
/// A response header: the count of events from which the answer applies.
const SINCE: &str = "since";

/// One of a request's answers.
#[derive(Clone, Copy, Default)]
struct Revision {
    number: u64,
    since: u64,
}

/// The latest answer to each request of a recording.
#[derive(Default)]
pub(crate) struct Revisions(Mutex<HashMap<Vec<u8>, (Revision, Response)>>);

impl Revisions {
    /// The response to `request` after this many events. `live` is the real server's.
    pub(crate) async fn respond(
        &self,
        broker: &Broker,
        mut request: Request,
        events: u64,
        live: Option<Response>,
    ) -> Result<Response, Error> {
        let revision = match &live {
            Some(live) if broker.mode() == Mode::Record => self.observe(&request, live, events),
            _ => recorded_revision(broker, &request, events),
        };
        let mut live = live.unwrap_or_default();
        if revision.number > 0 {
            request = request.with_header(REVISION, revision.number.to_string());
            live = live.with_header(SINCE, revision.since.to_string());
        }
        follow(broker.route_repeatable(&request)?, async |_, _| Ok(live)).await
    }

    fn observe(&self, request: &Request, response: &Response, events: u64) -> Revision {
        let mut key = vec![
            request.action.as_bytes(),
            request.target.as_bytes(),
            &request.body,
        ];
        for (name, value) in request.headers.iter() {
            key.extend([name.as_bytes(), value]);
        }
        let first = Revision {
            number: 0,
            since: events,
        };
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = all.entry(key.join(&0));
        let (revision, latest) = entry.or_insert_with(|| (first, response.clone()));
        // Replay could not tell two answers with one count apart, so the first stays.
        if latest != response && events > revision.since {
            revision.number += 1;
            revision.since = events;
            latest.clone_from(response);
        }
        *revision
    }
}

fn recorded_revision(broker: &Broker, request: &Request, events: u64) -> Revision {
    let stored = |number: u64| {
        let response = broker.peek(&request.clone().with_header(REVISION, number.to_string()))?;
        let since = str::from_utf8(response.headers.get(SINCE)?).ok()?;
        let since = since.parse().ok()?;
        Some(Revision { number, since })
    };
    let applying = (1..)
        .map_while(stored)
        .take_while(|revision| revision.since <= events);
    applying.last().unwrap_or_default()
}
