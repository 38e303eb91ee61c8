//! Serving one client. Its commands are answered one at a time, so pipelining changes no entry.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::{Either, FutureExt, join, pending, select};
use tokio::sync::watch;

use super::channels::{Channels, Direction, direction_of};
use super::checks::Checks;
use super::clients::ClientIds;
use super::input::Input;
use super::output::Output;
use super::scripts::{Caller, Folded, Scripts};
use super::state::{Next, Session, Subscribed, is_plain};
use super::subscription::{Subscriber, Subscription};
use crate::broker::{Broker, Conversation};
use crate::exchange::{Error, ErrorKind, Request};
use crate::net::Stream;
use crate::protocol::redis::{NAME, TRANSACTION, may_wait};
use crate::wire::call;
use crate::wire::connection::Malformed;
use crate::wire::end::End;
use crate::wire::protocol::Service;
use crate::wire::redis::entry::{Form, reply, request};
use crate::wire::redis::resp::command::{Command, Operation};
use crate::wire::redis::resp::frame::Frame;
use crate::wire::redis::resp::reader::ReadError;
use crate::wire::redis::upstream::Upstream;
use crate::wire::stand_in::StandIn;

pub(crate) fn service(broker: &Broker, stand_in: Arc<StandIn>) -> Service {
    let (scripts, ids) = (Scripts::of(broker), ClientIds::default());
    let checks = Checks::new(stand_in.clone());
    Arc::new(move |stream| {
        serve(
            stand_in.clone(),
            scripts.clone(),
            ids.clone(),
            checks.clone(),
            stream,
        )
        .boxed()
    })
}

async fn serve(
    stand_in: Arc<StandIn>,
    scripts: Scripts,
    ids: ClientIds,
    checks: Checks,
    stream: Stream,
) {
    stand_in.see_tls(stand_in.has_tls);
    let (reader, writer) = tokio::io::split(stream);
    let (input, reading) = Input::new(reader);
    let (output, writing) = Output::new(writer);
    let (presence, departure) = watch::channel(());
    let reading = async {
        reading.await;
        drop(presence);
        pending::<()>().await;
    };
    let connection = Connection {
        upstream: Upstream::new(stand_in.clone()),
        stand_in,
        scripts,
        ids,
        checks,
        id: None,
        input,
        arrival: Instant::now(),
        output,
        departure,
        session: Session::default(),
        watch: None,
        subscription: None,
    };
    let working = async {
        connection.run().await;
        pending::<()>().await;
    };
    // Only the writer ends the connection, once it has sent all that was queued.
    select(pin!(join(reading, working)), pin!(writing)).await;
}

/// One client's state.
struct Connection {
    stand_in: Arc<StandIn>,
    scripts: Scripts,
    ids: ClientIds,
    checks: Checks,
    id: Option<i64>,
    input: Input,
    /// When the current command came.
    arrival: Instant,
    output: Output,
    /// Closes when the client sends no more.
    departure: watch::Receiver<()>,
    session: Session,
    upstream: Upstream,
    /// The calls from `WATCH` on, until the keys are no longer watched.
    watch: Option<Conversation>,
    subscription: Option<Subscription>,
}

impl Connection {
    async fn run(mut self) {
        while let Some(received) = self.input.next().await {
            self.arrival = received.arrival;
            let Ok(broker) = self
                .stand_in
                .broker()
                .inspect_err(|ended| self.output.report(ended))
            else {
                break;
            };
            match received.command {
                Ok(command) => {
                    if self.handle(command, &broker).await.is_break() {
                        break;
                    }
                }
                Err(ReadError::Io(_)) => {}
                Err(ReadError::Malformed(problem)) => {
                    End::Malformed(Malformed::new(problem)).report(&self.stand_in, "Redis");
                    self.reply(&Frame::error(&format!("ERR Protocol error: {problem}")));
                }
                Err(ReadError::Limit(error)) => {
                    let unread = Request::new(NAME, "command", "");
                    self.output.report(&broker.fault_in(&unread, &error));
                }
            }
        }
        self.output.close();
    }

    async fn handle(&mut self, command: Option<Command>, broker: &Broker) -> ControlFlow<()> {
        let Some(command) = command else {
            self.session.fail_transaction();
            self.reply(&Frame::error("ERR unknown command"));
            return ControlFlow::Continue(());
        };
        let subscribed = match self.subscription {
            Some(_) => Subscribed::Yes,
            None => Subscribed::No,
        };
        let name = command.name.clone();
        // A replayed command has used its entry as soon as it is routed.
        let must_end = broker.goes_live() && !may_block(&command);
        let _work = must_end.then(|| self.stand_in.backlog.begin());
        self.stand_in.backlog.note_progress();
        if !self.input.queue.is_empty() && !self.upstream.is_ahead() && broker.may_send_ahead() {
            self.send_ahead(&command, broker).await;
        }
        let asks_for_id = name == "CLIENT ID" && self.stand_in.server.is_told_apart;
        let is_checked = Checks::covers(&name)
            && !self.session.is_in_transaction()
            && self.subscription.is_none();
        let setup_before = is_checked.then(|| self.session.setup.clone());
        match self.session.receive(command, subscribed) {
            Next::Reply(reply) if is_checked && reply.as_error().is_none() => {
                let setup = &self.session.setup;
                match self
                    .checks
                    .real_reply(&name, setup, &mut self.upstream, broker)
                    .await
                {
                    Ok(None) => self.reply(&reply),
                    Ok(Some(real)) => {
                        if real.as_error().is_some() {
                            self.session.setup = setup_before.unwrap_or_default();
                        }
                        self.reply(&real);
                    }
                    Err(error) => return self.fail(broker, &Request::new(NAME, name, ""), &error),
                }
            }
            Next::Reply(Frame::Integer(_)) if asks_for_id => {
                let id = self.id(broker).await;
                self.reply(&Frame::Integer(id));
            }
            Next::Reply(reply) => self.reply(&reply),
            Next::Call(Operation::Single(command)) if direction_of(&command).is_some() => {
                self.change_subscription(command, broker).await;
            }
            Next::Call(operation) => return self.answer(operation, None, broker).await,
            Next::Discard(reply) => {
                let unwatch = Operation::Single(Command::new("UNWATCH", []));
                return self.answer(unwatch, Some(reply), broker).await;
            }
            Next::Reset => {
                self.watch = None;
                self.subscription = None;
                self.upstream.disconnect();
                self.reply(&Frame::status("RESET"));
            }
            Next::Quit => {
                self.reply(&Frame::status("OK"));
                return ControlFlow::Break(());
            }
            Next::Refuse(reason) => {
                let report = format!("this command can't be recorded: {reason}.");
                let error = Error::new(ErrorKind::Uninspectable, report);
                return self.fail(broker, &Request::new(NAME, name, ""), &error);
            }
        }
        ControlFlow::Continue(())
    }

    /// Sends `first` to the real server together with the plain commands that have come behind it.
    async fn send_ahead(&mut self, first: &Command, broker: &Broker) {
        if self.session.is_in_transaction() || self.subscription.is_some() {
            return;
        }
        let (stand_in, setup) = (&self.stand_in, &self.session.setup);
        let admit = |command: &Command| {
            let request =
                stand_in.labelled(request::encode(&Operation::Single(command.clone()), setup));
            let is_plain = is_plain(command) && !request.rules().waits_for_others(&request);
            Some((
                is_plain.then(|| call::admit(broker, &request).ok())??,
                command.clone(),
            ))
        };
        let commands = Vec::from_iter(
            [first]
                .into_iter()
                .chain(self.input.upcoming())
                .map_while(admit),
        );
        if commands.len() > 1 {
            self.upstream.send_ahead(commands, setup).await;
        }
    }

    async fn id(&mut self, broker: &Broker) -> i64 {
        if let Some(id) = self.id {
            return id;
        }
        let question = Operation::Single(Command::new("CLIENT ID", []));
        let mut real = None;
        if broker.goes_live()
            && let Ok(admitted) = call::admit_unstored(broker, &self.request(&question))
            && let Ok(Frame::Integer(id)) = self
                .upstream
                .call(&admitted, &question, &self.session.setup)
                .await
        {
            real = Some(id);
        }
        *self.id.insert(self.ids.add(real))
    }

    fn request(&self, operation: &Operation) -> Request {
        self.stand_in.labelled(request::encode_as(
            operation,
            &self.session.setup,
            Form::of(&self.stand_in),
        ))
    }

    /// Gives the client the operation's reply, or `instead`.
    async fn answer(
        &mut self,
        operation: Operation,
        instead: Option<Frame>,
        broker: &Broker,
    ) -> ControlFlow<()> {
        let call = self.request(&operation);
        let may_block = call.rules().waits_for_others(&call);
        let departure = may_block.then(|| self.departure.clone());
        let outcome = {
            let answering = pin!(self.call(operation, &call, broker));
            match departure {
                None => answering.await,
                Some(mut departure) => match select(answering, pin!(departure.changed())).await {
                    Either::Left((outcome, _)) => outcome,
                    Either::Right(_) => return ControlFlow::Break(()),
                },
            }
        };
        match outcome {
            Ok(reply) => {
                let outcome = reply.as_error().map_or("ok", |_| "error");
                self.stand_in.log(|| call, Ok(outcome));
                self.reply(&instead.unwrap_or(reply));
                ControlFlow::Continue(())
            }
            Err(error) => self.fail(broker, &call, &error),
        }
    }

    fn fail(&self, broker: &Broker, call: &Request, error: &Error) -> ControlFlow<()> {
        self.stand_in.log(|| call.clone(), Err(error));
        self.output.fail(broker, call, error);
        match error.transport() {
            Some(_) => ControlFlow::Break(()),
            None => ControlFlow::Continue(()),
        }
    }

    /// `call` is the operation's request.
    async fn call(
        &mut self,
        operation: Operation,
        call: &Request,
        broker: &Broker,
    ) -> Result<Frame, Error> {
        let mut caller = Caller {
            broker,
            upstream: &mut self.upstream,
            setup: &self.session.setup,
        };
        let (operation, call) = match operation {
            Operation::Single(command) if Scripts::covers(&command) => {
                let operation = match Box::pin(self.scripts.fold(command, &mut caller)).await? {
                    Folded::Reply(reply) => return Ok(reply),
                    Folded::Call(command) => Operation::Single(command),
                };
                let call = self.request(&operation);
                (operation, Cow::Owned(call))
            }
            other => (other, Cow::Borrowed(call)),
        };
        let has_login = !self.session.setup.credentials.is_empty();
        broker.see_login(&self.stand_in.server, &call, has_login)?;
        let route = match (call.action(), &mut self.watch) {
            _ if is_asked_by_drivers(&call) => broker.route_repeatable(&call),
            ("UNWATCH", None) => return Ok(Frame::status("OK")),
            ("WATCH", watch) => watch
                .get_or_insert_with(|| broker.conversation())
                .route(&call),
            (_, Some(watch)) => watch.route(&call),
            (_, None) => broker.route(&call),
        };
        if matches!(call.action(), TRANSACTION | "UNWATCH") {
            self.watch = None;
        }
        let route = route?;
        // The client's timer has been running while the command was queued.
        if let Some((ticket, longest)) = route.ticket().zip(call.rules().longest_hold(&call)) {
            ticket.limit(longest.saturating_sub(self.arrival.elapsed()));
        }
        let form = Form::of(&self.stand_in);
        let response = call::follow(route, &self.input.queue, async |admitted, outgoing| {
            let mut operation = request::decode(outgoing)?;
            if let Operation::Single(command) = &mut operation {
                self.ids.make_real(command);
            }
            let reply = self
                .upstream
                .call(&admitted, &operation, &self.session.setup)
                .await?;
            Ok(reply::encode(&reply, &operation, form))
        });
        let reply = reply::of(response.await?)?;
        if let Operation::Transaction(commands) = &operation {
            self.session.note_results(commands, &reply);
        }
        Ok(reply)
    }

    /// Returns once the client has its confirmations, which must come before any later reply.
    async fn change_subscription(&mut self, command: Command, broker: &Broker) {
        let subscription = match self.subscription.take() {
            Some(subscription) => subscription,
            None if direction_of(&command) == Some(Direction::Subscribe) => self.subscribe(broker),
            None => return self.unsubscribe_from_nothing(&command),
        };
        self.subscription = subscription.change(command).await;
    }

    fn unsubscribe_from_nothing(&self, command: &Command) {
        let none = Channels::default();
        for channel in &command.arguments {
            self.reply(&none.confirmation(command, Frame::bulk(channel.clone())));
        }
        if let Some(reply) = none.confirm_nothing(command) {
            self.reply(&reply);
        }
    }

    fn subscribe(&self, broker: &Broker) -> Subscription {
        let subscriber = Subscriber {
            stand_in: self.stand_in.clone(),
            broker: broker.clone(),
            setup: self.session.setup.clone(),
            output: self.output.clone(),
        };
        Subscription::start(subscriber)
    }

    fn reply(&self, frame: &Frame) {
        self.output.send(frame, self.session.setup.version);
    }
}

/// Whether clients ask this of each new connection, so that its number depends on the pool.
fn is_asked_by_drivers(call: &Request) -> bool {
    match call.action() {
        "COMMAND" | "COMMAND DOCS" => true,
        // The other sections count keys, memory and the like, which a test may be watching.
        "INFO" => {
            let sections = ["", "cluster", "persistence", "replication", "server"];
            sections
                .iter()
                .any(|section| call.target.eq_ignore_ascii_case(section))
        }
        _ => false,
    }
}

/// Whether the server may hold a command's reply back until another client acts.
fn may_block(command: &Command) -> bool {
    if !may_wait(&command.name) {
        return false;
    }
    let request = request::encode_command(command);
    request.rules().waits_for_others(&request)
}
