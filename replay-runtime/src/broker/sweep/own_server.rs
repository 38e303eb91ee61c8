//! Failing a call to a server that the test has started, such as a mock.
//!
//! No cassette has these calls. They are numbered after its entries, in the order in which they begin.

use std::time::Duration;

use super::decide::{injected, possible_injections, repetition_of};
use super::event::{Answer, Event, LoggedCall};
use super::likeness;
use crate::broker::handle::Broker;
use crate::exchange::{Request, Response, short_digest, shorten};
use crate::host::durations::OWN_SERVER_HOLD;
use crate::protocol::injection::{Injection, Repetition};

/// A call to one of the test's own servers, until it is answered.
pub(crate) struct OwnCall<'a> {
    broker: &'a Broker,
    request: Request,
    repetition: Repetition,
    injection: Option<Injection>,
    /// Without what only its answer tells.
    logged: LoggedCall,
    number: usize,
    needs_hold: bool,
}

impl Broker {
    /// Whether the calls to the test's own servers are to be shown to [`Self::begin_own_call`].
    pub(crate) fn sweeps_own_servers(&self) -> bool {
        let state = self.run().state();
        state.injector.as_ref().is_some_and(|own| {
            let is_planned = own
                .orders
                .plan
                .is_some_and(|plan| plan.call() > self.run().entries().len());
            own.orders.lists_own_calls || is_planned
        })
    }

    /// `port` is the server's.
    pub(crate) fn begin_own_call(&self, request: Request, port: u16) -> OwnCall<'_> {
        let run = self.run();
        let repetition = repetition_of(run, &request);
        let url = request.target.split('?').next().unwrap_or_default();
        let title = shorten(&run.mask(&format!("{} {url}", request.action)), 200);
        let identity = likeness::of_own_call(&request);
        let mut state = run.state();
        let injector = super::decide::injector(&mut state);
        injector.own_calls += 1;
        let number = run.entries().len() + injector.own_calls;
        let is_retry = injector.failed_own_call.as_ref() == Some(&identity);
        let plan = injector
            .orders
            .plan
            .filter(|own| own.call() == number || (own.is_lasting() && is_retry));
        if plan.is_some() {
            injector.failed_own_call = Some(identity.clone());
        }
        let keys = match &repetition {
            Repetition::Keyed(key) => vec![short_digest(key)],
            _ => Vec::new(),
        };
        OwnCall {
            broker: self,
            needs_hold: injector.orders.lists_own_calls && !injector.applications.contains(&port),
            logged: LoggedCall {
                likeness: identity.clone(),
                identity,
                title,
                number: Some(number),
                keys,
                server: Some(port),
                during: injector.note_busy_server(Some(port)),
                ..LoggedCall::default()
            },
            injection: plan.map(|own| own.injection),
            request,
            repetition,
            number,
        }
    }
}

impl OwnCall<'_> {
    pub(crate) fn is_failed(&self) -> bool {
        self.injection.is_some()
    }

    /// Whether the server is to carry the call out.
    pub(crate) fn reaches_server(&self) -> bool {
        self.injection
            .is_none_or(|own| own.loses_answer() || own.is_in_body())
    }

    /// From now on, a call that begins is taken to be one that this server makes.
    pub(crate) async fn hand_over<F: Future>(&mut self, sleep: impl FnOnce(Duration) -> F) {
        if self.needs_hold {
            sleep(OWN_SERVER_HOLD).await;
        }
        let busy = (self.number, self.logged.server.unwrap_or_default());
        super::decide::injector(&mut self.broker.run().state())
            .busy_servers
            .push(busy);
    }

    /// Logs the call, and gives what takes the place of the server's `answer`.
    pub(crate) fn end(mut self, answer: &Response) -> Option<Response> {
        let (run, rules) = (self.broker.run(), self.request.rules());
        let mut logged = std::mem::take(&mut self.logged);
        logged.injections = possible_injections(&self.request, answer);
        logged.has_failed = rules.is_failure(answer);
        let failure = self
            .injection
            .and_then(|own| rules.fail(own, &self.request, answer));
        let mut state = run.state();
        let injector = super::decide::injector(&mut state);
        if let Some((injection, failure)) = self.injection.zip(failure.as_ref()) {
            let is_harmful = self.repetition != Repetition::Harmless;
            logged.answer = injected(injection, failure, logged.has_failed, is_harmful);
            injector.has_injected = true;
            run.pacer.abandon();
        }
        if logged.answer != Answer::Recorded {
            injector.announce(&logged.title);
        }
        (injector.orders.log)(Event::Call(logged));
        failure
    }
}

impl Drop for OwnCall<'_> {
    fn drop(&mut self) {
        let mut state = self.broker.run().state();
        super::decide::injector(&mut state)
            .busy_servers
            .retain(|own| own.0 != self.number);
    }
}
