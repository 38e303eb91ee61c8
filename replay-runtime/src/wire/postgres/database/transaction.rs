//! A session's open transaction, which is a conversation.
//!
//! Drivers roll a dropped transaction back in the background, and the test may end first. So one
//! that is left open is stored as rolled back, which is what the server does with it.

use std::sync::{Mutex, MutexGuard, PoisonError};

use futures_util::FutureExt;

use super::answer::{collect, hand_over};
use super::step::action;
use crate::broker::{Broker, Conversation, Route};
use crate::exchange::{Error, Headers, Request, Response};
use crate::protocol::postgres::NAME;
use crate::wire::postgres::entry::{Formats, Recorder};
use crate::wire::postgres::messages::{Backend, Status};

pub(crate) const ROLLBACK: &str = "ROLLBACK";

/// A conversation between two of its statements, and the headers of its requests.
#[derive(Default)]
pub(crate) struct OpenTransaction(Mutex<Option<(Conversation, Headers)>>);

impl OpenTransaction {
    pub(crate) fn take(&self) -> Option<Conversation> {
        self.lock().take().map(|(conversation, _)| conversation)
    }

    pub(crate) fn put(&self, conversation: Conversation, headers: Headers) {
        *self.lock() = Some((conversation, headers));
    }

    /// For the client's own ROLLBACK. It is stored at once, so the test's end can't interrupt it.
    pub(crate) fn roll_back(&self) -> Result<Response, Error> {
        let mut open = self.lock();
        match open.take() {
            Some((mut conversation, headers)) => respond(conversation.route(&request(headers))?),
            None => Ok(rolled_back()),
        }
    }

    /// For a session or a test that ends. If the recording went on, its entries stay unused.
    pub(crate) fn abandon(&self, broker: &Broker) {
        let mut open = self.lock();
        let Some((mut conversation, headers)) = open.take().filter(|_| !broker.is_finished())
        else {
            return;
        };
        let request = request(headers);
        if broker.goes_live() || conversation.peek(&request).is_some() {
            // An error has been noted as a fault, and no client is waiting.
            let _ = conversation.route(&request).and_then(respond);
        }
    }

    fn lock(&self) -> MutexGuard<'_, Option<(Conversation, Headers)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn request(headers: Headers) -> Request {
    Request::new(NAME, action::QUERY, ROLLBACK).with_headers(headers)
}

fn respond(route: Route) -> Result<Response, Error> {
    match route {
        Route::Replay(playback) => Ok(playback.into_response()),
        Route::Live(live_call) => {
            let response = collect(hand_over(live_call, rolled_back())).now_or_never();
            response.unwrap_or_else(|| Ok(rolled_back()))
        }
    }
}

fn rolled_back() -> Response {
    Recorder::new(ROLLBACK, Formats::Stored, Status::Open).record(vec![
        Backend::CommandComplete(ROLLBACK.into()),
        Backend::Ready(Status::Idle),
    ])
}
