//! Entries that are stored once, although their answer may change.
//!
//! A statement's description differs after ALTER TABLE. The new one is stored as a revision, with
//! the moment from which it applies. Moments are counts of events, which replay counts too.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use super::answer::respond;
use crate::broker::{Broker, Mode};
use crate::exchange::{Error, Request, Response};

/// A request header: which answer this is. The first has none.
const REVISION: &str = "revision";
/// A response header: the moment from which the answer applies.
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
    /// The response to `request` at the moment `now`. `live` is the real server's.
    pub(crate) async fn respond(
        &self,
        broker: &Broker,
        mut request: Request,
        now: u64,
        mut live: Option<Response>,
    ) -> Result<Response, Error> {
        let revision = match &live {
            Some(live) if broker.mode() == Mode::Record => self.observe(&request, live, now),
            _ => recorded_revision(broker, &request, now),
        };
        if revision.number > 0 {
            request = request.with_header(REVISION, revision.number.to_string());
            live = live.map(|live| live.with_header(SINCE, revision.since.to_string()));
        }
        respond(broker.route_repeatable(&request)?, live).await
    }

    fn observe(&self, request: &Request, response: &Response, now: u64) -> Revision {
        let mut parts = vec![
            request.action.as_bytes(),
            request.target.as_bytes(),
            &request.body,
        ];
        parts.extend(
            request
                .headers
                .iter()
                .flat_map(|(name, value)| [name.as_bytes(), value]),
        );
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let first = || {
            (
                Revision {
                    number: 0,
                    since: now,
                },
                response.clone(),
            )
        };
        let (revision, latest) = all.entry(parts.join(&0)).or_insert_with(first);
        // Replay could not tell two answers of one moment apart, so the first stays.
        if latest != response && now > revision.since {
            revision.number += 1;
            revision.since = now;
            latest.clone_from(response);
        }
        *revision
    }
}

fn recorded_revision(broker: &Broker, request: &Request, now: u64) -> Revision {
    let stored = |number: u64| {
        let response = broker.peek(&request.clone().with_header(REVISION, number.to_string()))?;
        let since = str::from_utf8(response.headers.get(SINCE)?)
            .ok()?
            .parse()
            .ok()?;
        Some(Revision { number, since })
    };
    let applying = (1..)
        .map_while(stored)
        .take_while(|revision| revision.since <= now);
    applying.last().unwrap_or_default()
}
