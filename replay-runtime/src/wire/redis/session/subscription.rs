//! Publish and subscribe, as a duplex call.
//!
//! It lasts from a connection's first subscription until it has none left. Each of its commands is
//! a turn, which holds the confirmations and the messages that follow.

use std::pin::pin;
use std::sync::Arc;

use futures_util::TryFutureExt;
use futures_util::future::{Either, select};
use futures_util::stream::{self, StreamExt, TryStreamExt};
use tokio::sync::{mpsc, oneshot};

use super::channels::Channels;
use super::output::Output;
use super::state::Setup;
use crate::broker::conversation::duplex::{Duplex, Link, Outbox};
use crate::broker::{Answer, Broker};
use crate::exchange::{Error, Request, ResponseChunk};
use crate::wire::redis::entry::{Form, reply, request};
use crate::wire::redis::resp::command::{Command, Operation};
use crate::wire::redis::resp::frame::Frame;
use crate::wire::redis::upstream::{self, Upstream};
use crate::wire::stand_in::StandIn;

/// A command, and the means to say that it has been confirmed.
type Turn = (Command, oneshot::Sender<()>);

/// A connection's handle to the task that passes messages on, even while other commands run.
pub(super) struct Subscription(mpsc::UnboundedSender<Turn>);

/// What that task needs.
pub(super) struct Subscriber {
    pub(super) stand_in: Arc<StandIn>,
    pub(super) broker: Broker,
    pub(super) setup: Setup,
    pub(super) output: Output,
}

impl Subscription {
    pub(super) fn start(subscriber: Subscriber) -> Self {
        let (sender, turns) = mpsc::unbounded_channel();
        tokio::spawn(subscriber.run(turns));
        Self(sender)
    }

    /// Gives the subscription back once the command is confirmed, unless it has ended.
    pub(super) async fn change(self, command: Command) -> Option<Self> {
        let (confirm, confirmed) = oneshot::channel();
        self.0.send((command, confirm)).ok()?;
        confirmed.await.ok().map(|()| self)
    }
}

impl Subscriber {
    async fn run(self, mut turns: mpsc::UnboundedReceiver<Turn>) {
        let Some((first, confirm)) = turns.recv().await else {
            return;
        };
        // It outlives the relay, so that an error is written before the reply to a later command.
        let mut waiting = Some(confirm);
        if let Err(error) = self.relay(&first, &mut waiting, &mut turns).await {
            let call = self.request(&first);
            self.stand_in.log(|| call.clone(), Err(&error));
            self.output.fail(&self.broker, &call, &error);
        }
    }

    async fn relay(
        &self,
        first: &Command,
        waiting: &mut Option<oneshot::Sender<()>>,
        turns: &mut mpsc::UnboundedReceiver<Turn>,
    ) -> Result<(), Error> {
        let connect = |opening: &Request| Ok(self.connect(opening));
        let mut duplex = Duplex::open(&self.broker, &self.request(first), connect)?;
        self.log(first);
        let mut channels = Channels::default();
        channels.expect(first);
        loop {
            let frame = match select(duplex.next(), pin!(turns.recv())).await {
                Either::Left((Some(chunk), _)) => match chunk? {
                    ResponseChunk::Data(json) => Some(reply::decode(&json)?),
                    _ => None,
                },
                Either::Right((Some((command, confirm)), _)) => {
                    *waiting = Some(confirm);
                    let command = channels.spell_out(command);
                    channels.expect(&command);
                    let local = channels.confirm_nothing(&command);
                    if local.is_none() {
                        duplex.send(&self.request(&command));
                        self.log(&command);
                    }
                    local
                }
                _ => return Ok(()),
            };
            let Some(frame) = frame else { continue };
            self.output.send(&frame, self.setup.version);
            channels.note(&frame);
            if channels.is_settled() {
                if channels.is_empty() {
                    return Ok(());
                }
                if let Some(confirm) = waiting.take() {
                    let _ = confirm.send(());
                }
            }
        }
    }

    fn log(&self, command: &Command) {
        self.stand_in.log(|| self.request(command), Ok("sent"));
    }

    fn request(&self, command: &Command) -> Request {
        self.stand_in.labelled(request::encode(
            &Operation::Single(command.clone()),
            &self.setup,
        ))
    }

    /// A subscription has a connection of its own, so every reply on the other has its command.
    fn connect(&self, opening: &Request) -> Link {
        let mut upstream = Upstream::new(self.stand_in.clone());
        let (sender, mut commands) = mpsc::unbounded_channel();
        let mut outbox = Commands(sender);
        outbox.send(opening);
        let setup = self.setup.clone();
        let frames = async move {
            let link = match upstream.take_link(&setup).await? {
                Ok(link) => link,
                Err(rejection) => return Ok(stream::iter([Ok(rejection)]).boxed()),
            };
            let mut writer = link.writer;
            tokio::spawn(async move {
                while let Some(command) = commands.recv().await {
                    // If the server has gone, the reader finds out.
                    let _ = upstream::send(&mut writer, &[&command]).await;
                }
            });
            let frames = stream::unfold(link.replies, async |mut replies| {
                Some((replies.next().await, replies))
            });
            Ok::<_, Error>(frames.boxed())
        };
        let form = Form::of(&self.stand_in);
        let as_chunk =
            move |frame: Frame| ResponseChunk::Data(reply::encode_message(&frame, form).body());
        let chunks: Answer = frames.try_flatten_stream().map_ok(as_chunk).boxed();
        Link::new(outbox, self.broker.source(opening, chunks))
    }
}

/// The commands that are on their way to the real server.
struct Commands(mpsc::UnboundedSender<Command>);

impl Outbox for Commands {
    fn send(&mut self, request: &Request) {
        if let Ok(Operation::Single(command)) = request::decode(request) {
            let _ = self.0.send(command);
        }
    }
}
