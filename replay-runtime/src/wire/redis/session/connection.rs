//! Serving one client. Its commands are taken one at a time, so pipelining changes nothing.

use std::ops::ControlFlow;
use std::pin::pin;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::{Either, FutureExt, join, pending, select};
use tokio::sync::{mpsc, watch};

use super::channels::{Channels, Direction, direction_of};
use super::output::Output;
use super::scripts::{Caller, Folded, Scripts};
use super::state::{Next, Session, Subscribed};
use super::subscription::{Subscriber, Subscription};
use crate::broker::{Broker, Conversation};
use crate::exchange::{Error, ErrorKind, Request};
use crate::net::Stream;
use crate::protocol::redis::{NAME, TRANSACTION};
use crate::wire::call;
use crate::wire::protocol::Service;
use crate::wire::redis::entry::{reply, request};
use crate::wire::redis::resp::command::{Command, Operation};
use crate::wire::redis::resp::frame::Frame;
use crate::wire::redis::resp::reader::{ReadError, Reader};
use crate::wire::redis::upstream::Upstream;
use crate::wire::stand_in::StandIn;

/// A command's words, or the reason why no more come.
type Received = Result<Vec<Bytes>, ReadError>;

pub(crate) fn service(broker: &Broker, stand_in: Arc<StandIn>) -> Service {
    let scripts = Scripts::of(broker);
    Arc::new(move |stream| serve(stand_in.clone(), scripts.clone(), stream).boxed())
}

async fn serve(stand_in: Arc<StandIn>, scripts: Scripts, stream: Stream) {
    let (input, socket) = tokio::io::split(stream);
    let (output, writing) = Output::new(socket);
    let (sender, commands) = mpsc::unbounded_channel();
    let (presence, departure) = watch::channel(());
    let reading = async {
        read_commands(Reader::new(input), sender).await;
        drop(presence);
        pending::<()>().await;
    };
    let connection = Connection {
        upstream: Upstream::new(stand_in.clone()),
        stand_in,
        scripts,
        output,
        departure,
        session: Session::default(),
        watch: None,
        subscription: None,
    };
    let working = async {
        connection.run(commands).await;
        pending::<()>().await;
    };
    // Only the writer ends the connection, once it has sent all that was queued.
    select(pin!(join(reading, working)), pin!(writing)).await;
}

/// Reads ahead, in order to notice a client that leaves while its command blocks.
async fn read_commands(
    mut reader: Reader<tokio::io::ReadHalf<Stream>>,
    commands: mpsc::UnboundedSender<Received>,
) {
    loop {
        let received = reader.command().await;
        let is_last = received.is_err();
        if commands.send(received).is_err() || is_last {
            return;
        }
    }
}

/// One client's state.
struct Connection {
    stand_in: Arc<StandIn>,
    scripts: Scripts,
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
    async fn run(mut self, mut commands: mpsc::UnboundedReceiver<Received>) {
        while let Some(received) = commands.recv().await {
            let Ok(broker) = self
                .stand_in
                .broker()
                .inspect_err(|ended| self.output.report(ended))
            else {
                break;
            };
            match received {
                Ok(words) if words.is_empty() => {}
                Ok(words) => {
                    if self.handle(words, &broker).await.is_break() {
                        break;
                    }
                }
                Err(ReadError::Io(_)) => {}
                Err(ReadError::Malformed(problem)) => {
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

    async fn handle(&mut self, words: Vec<Bytes>, broker: &Broker) -> ControlFlow<()> {
        let Some(command) = Command::from_words(words) else {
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
        let must_end = broker.goes_live() && !command.may_block();
        let _work = must_end.then(|| self.stand_in.backlog.begin());
        self.stand_in.backlog.note_progress();
        match self.session.receive(command, subscribed) {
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

    /// Gives the client the operation's reply, or `instead`.
    async fn answer(
        &mut self,
        operation: Operation,
        instead: Option<Frame>,
        broker: &Broker,
    ) -> ControlFlow<()> {
        let call = request::encode(&operation, &self.session.setup);
        let may_block = matches!(&operation, Operation::Single(command) if command.may_block());
        let mut departure = self.departure.clone();
        let given_up = async move {
            if !may_block {
                pending::<()>().await;
            }
            let _ = departure.changed().await;
        };
        let outcome = match select(pin!(self.call(operation, broker)), pin!(given_up)).await {
            Either::Left((outcome, _)) => outcome,
            Either::Right(_) => return ControlFlow::Break(()),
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

    async fn call(&mut self, operation: Operation, broker: &Broker) -> Result<Frame, Error> {
        let mut caller = Caller {
            broker,
            upstream: &mut self.upstream,
            setup: &self.session.setup,
        };
        let operation = match operation {
            Operation::Single(command) => match self.scripts.fold(command, &mut caller).await? {
                Folded::Reply(reply) => return Ok(reply),
                Folded::Call(command) => Operation::Single(command),
            },
            transaction => transaction,
        };
        let call = request::encode(&operation, caller.setup);
        let route = match (call.action(), &mut self.watch) {
            // Clients ask these of each new connection, so their number depends on the pool.
            ("COMMAND" | "COMMAND DOCS" | "INFO", _) => broker.route_repeatable(&call),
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
        let response = call::follow(route?, async |admitted, outgoing| {
            let operation = request::decode(outgoing)?;
            let reply = self
                .upstream
                .call(&admitted, &operation, &self.session.setup)
                .await?;
            Ok(reply::encode(&reply, &operation))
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
