//! A run of calls that share state: a stream, a socket, a transaction, a subscription.

use super::history::History;
use crate::broker::handle::{Broker, WeakBroker};
use crate::broker::replay::lookup;
use crate::broker::route::Route;
use crate::cassette::Usage;
use crate::exchange::{Error, ErrorKind, Request, Response};

/// The calls of one conversation. Each is answered only by an entry that was recorded after the
/// same turns. If there is just one, it is stored like any other call.
pub(crate) struct Conversation {
    broker: WeakBroker,
    history: History,
}

impl Broker {
    /// The recorded response that a request would get. No entry is used up, and no guard is asked.
    pub(crate) fn peek(&self, request: &Request) -> Option<Response> {
        self.peek_turn(request, History::default())
    }

    fn peek_turn(&self, request: &Request, history: History) -> Option<Response> {
        lookup::peek(self.run(), request, history.last_turn).unwrap_or(None)
    }

    pub(crate) fn conversation(&self) -> Conversation {
        Conversation {
            broker: self.downgrade(),
            history: History::default(),
        }
    }
}

impl Conversation {
    /// Decides what answers the next turn. An error has been noted as a fault.
    pub(crate) fn route(&mut self, request: &Request) -> Result<Route, Error> {
        let Some(broker) = self.broker.upgrade() else {
            let report = "call refused: its test has already ended";
            return Err(Error::new(ErrorKind::NoBroker, report));
        };
        broker.route_turn(request, &mut self.history, Usage::Once)
    }

    /// The recorded response that this request would get as the next turn.
    #[cfg(feature = "_sql")]
    pub(crate) fn peek(&self, request: &Request) -> Option<Response> {
        self.broker.upgrade()?.peek_turn(request, self.history)
    }
}
