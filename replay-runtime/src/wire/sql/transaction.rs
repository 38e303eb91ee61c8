//! A session's open transaction, which is a conversation.
//!
//! Drivers roll a dropped transaction back in the background, and the test may end first. So one
//! that is left open is stored as rolled back, which is what the server does with it.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::broker::{Broker, Conversation};
use crate::exchange::{Error, Request, Response};
use crate::wire::call::follow_now;

/// A conversation between two of its statements.
pub(crate) struct OpenTransaction {
    /// The conversation, and the request that would roll it back.
    open: Mutex<Option<(Conversation, Request)>>,
    /// Gives the server's response to that request.
    rolled_back: fn() -> Response,
}

impl OpenTransaction {
    pub(crate) fn new(rolled_back: fn() -> Response) -> Self {
        Self {
            open: Mutex::default(),
            rolled_back,
        }
    }

    pub(crate) fn take(&self) -> Option<Conversation> {
        self.lock().take().map(|(conversation, _)| conversation)
    }

    pub(crate) fn put(&self, conversation: Conversation, rollback: Request) {
        *self.lock() = Some((conversation, rollback));
    }

    /// For the client's own ROLLBACK. It is stored at once, so the test's end can't interrupt it.
    pub(crate) fn roll_back(&self) -> Result<Response, Error> {
        let known = (self.rolled_back)();
        let mut open = self.lock();
        match open.take() {
            Some((mut conversation, rollback)) => follow_now(conversation.route(&rollback)?, known),
            None => Ok(known),
        }
    }

    /// For a session or a test that ends. If the recording went on, its entries stay unused.
    pub(crate) fn abandon(&self, broker: &Broker) {
        let mut open = self.lock();
        if let Some((mut conversation, rollback)) = open.take()
            && !broker.is_finished()
            && (broker.goes_live() || conversation.peek(&rollback).is_some())
            // An error has been noted as a fault, and no client is waiting.
            && let Ok(route) = conversation.route(&rollback)
        {
            let _ = follow_now(route, (self.rolled_back)());
        }
    }

    fn lock(&self) -> MutexGuard<'_, Option<(Conversation, Request)>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
