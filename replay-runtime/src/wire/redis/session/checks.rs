//! The commands with which a client logs in, or checks on its connection.
//!
//! A pool sends them as often as it likes, so they are no calls. While the test is live the real
//! server is asked all the same. What it refuses is stored as a condition, and so is what it says of
//! itself.

use std::sync::{Arc, Mutex};

use bytes::Bytes;

use super::greeting;
use super::state::Setup;
use crate::broker::Broker;
use crate::broker::conditions::Question;
use crate::exchange::{Error, TransportError, TransportErrorKind};
use crate::host::lock;
use crate::protocol::redis::NAME;
use crate::wire::call;
use crate::wire::redis::entry::{reply, request};
use crate::wire::redis::resp::command::{Command, Operation};
use crate::wire::redis::resp::frame::Frame;
use crate::wire::redis::upstream::Upstream;
use crate::wire::stand_in::StandIn;

/// The outcome if the server has closed the connection, or can't be reached.
const CLOSED: &str = "closed";

/// Checks the clients of one server.
#[derive(Clone)]
pub(super) struct Checks {
    stand_in: Arc<StandIn>,
    /// The logins in the order of their first use. A cassette knows each by its number.
    logins: Arc<Mutex<Vec<Vec<Bytes>>>>,
}

impl Checks {
    pub(super) fn new(stand_in: Arc<StandIn>) -> Self {
        let logins = Arc::default();
        Self { stand_in, logins }
    }

    pub(super) fn covers(name: &str) -> bool {
        matches!(name, "AUTH" | "HELLO" | "PING" | "SELECT")
    }

    /// The server's answer to the command `name`, which leads to `setup`, if it is not the usual one.
    pub(super) async fn real_reply(
        &self,
        name: &str,
        setup: &Setup,
        upstream: &mut Upstream,
        broker: &Broker,
    ) -> Result<Option<Frame>, Error> {
        let question = Question::new(name, &self.describe(setup));
        let mut live = None;
        let outcome = if broker.goes_live() {
            let outcome = match self.ask(name, setup, upstream, broker).await {
                Ok(reply) => live
                    .insert(reply)
                    .as_error()
                    .map(|text| String::from_utf8_lossy(text).into()),
                Err(error) if error.transport().is_some() => Some(CLOSED.to_owned()),
                Err(error) => return Err(error),
            };
            broker.note_condition(question, outcome.clone());
            outcome
        } else {
            broker.recorded_condition(&question)
        };
        match outcome.as_deref() {
            Some(CLOSED) => {
                let cause = "the server has closed the connection, or can't be reached";
                Err(TransportError::new(TransportErrorKind::Reset, cause).into())
            }
            None if name == "HELLO" => self.greeting(live, setup, broker),
            text => Ok(text.map(Frame::error)),
        }
    }

    /// Stores the real server's answer to `HELLO`, or gives the stored one.
    fn greeting(
        &self,
        live: Option<Frame>,
        setup: &Setup,
        broker: &Broker,
    ) -> Result<Option<Frame>, Error> {
        let (server, version) = (self.stand_in.label(NAME), setup.version.number());
        let question = Question::new("greeting", &format!("{server}, RESP{version}"));
        let stored = match live {
            Some(live) => {
                let json = greeting::stable(live).map(|own| reply::encode_plain(&own).body());
                let outcome = json.map(|own| String::from_utf8_lossy(&own).into_owned());
                broker.note_condition(question, outcome.clone());
                outcome
            }
            None => broker.recorded_condition(&question),
        };
        stored.map(|own| reply::decode(own.as_bytes())).transpose()
    }

    async fn ask(
        &self,
        name: &str,
        setup: &Setup,
        upstream: &mut Upstream,
        broker: &Broker,
    ) -> Result<Frame, Error> {
        if name == "HELLO" {
            return upstream.greet(setup).await;
        } else if name != "PING" {
            return upstream.set_up(setup).await;
        }
        let ping = Operation::Single(Command::new(name, []));
        let admitted = call::admit_unstored(broker, &request::encode(&ping, setup))?;
        upstream.call(&admitted, &ping, setup).await
    }

    fn describe(&self, setup: &Setup) -> String {
        let mut text = self.stand_in.label(NAME);
        if !setup.credentials.is_empty() {
            let mut logins = lock(&self.logins);
            if !logins.contains(&setup.credentials) {
                logins.push(setup.credentials.clone());
            }
            let earlier = logins.iter().take_while(|own| **own != setup.credentials);
            text += &format!(", login {}", earlier.count() + 1);
        }
        if setup.database != 0 {
            text += &format!(", database {}", setup.database);
        }
        text
    }
}
