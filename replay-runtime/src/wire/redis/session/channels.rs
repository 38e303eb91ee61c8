//! What a connection is subscribed to, going by the server's confirmations.

use std::collections::BTreeSet;

use bytes::Bytes;

use crate::wire::redis::resp::command::Command;
use crate::wire::redis::resp::frame::{Aggregate, Frame, Scalar};

/// What a subscription names. Each has its own pair of commands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Topic {
    Channel,
    Pattern,
    ShardChannel,
}

/// What a command, or the confirmation of the same name, does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Subscribe,
    Unsubscribe,
}

/// One connection's subscriptions.
#[derive(Default)]
pub(super) struct Channels {
    active: BTreeSet<(Topic, Bytes)>,
    /// How many confirmations of the last command are still to come.
    unconfirmed: usize,
}

impl Channels {
    pub(super) fn is_empty(&self) -> bool {
        self.active.is_empty()
    }

    pub(super) fn is_settled(&self) -> bool {
        self.unconfirmed == 0
    }

    /// Names the channels that a bare `UNSUBSCRIBE` leaves. The server would confirm them in an
    /// order that changes each time it starts.
    pub(super) fn spell_out(&self, mut command: Command) -> Command {
        if let Some((topic, Direction::Unsubscribe)) = classify(command.name.as_bytes())
            && command.arguments.is_empty()
        {
            let active = self.active.iter().filter(|(own, _)| *own == topic);
            command.arguments = active.map(|(_, name)| name.clone()).collect();
        }
        command
    }

    pub(super) fn expect(&mut self, command: &Command) {
        self.unconfirmed = command.arguments.len().max(1);
    }

    /// The confirmation of a command that unsubscribes from nothing, as clients send to clean up.
    pub(super) fn confirm_nothing(&self, command: &Command) -> Option<Frame> {
        let (_, direction) = classify(command.name.as_bytes())?;
        let is_idle = direction == Direction::Unsubscribe && command.arguments.is_empty();
        is_idle.then(|| self.confirmation(command, Frame::Null))
    }

    /// The confirmation of a command that has changed nothing about `channel`.
    pub(super) fn confirmation(&self, command: &Command, channel: Frame) -> Frame {
        let is_sharded = command.name == "SUNSUBSCRIBE";
        let counted = self.active.iter();
        let counted = counted.filter(|(topic, _)| (*topic == Topic::ShardChannel) == is_sharded);
        let name = Frame::bulk(command.name.to_ascii_lowercase());
        let count = Frame::Integer(counted.count() as i64);
        Frame::Aggregate(Aggregate::Push, vec![name, channel, count])
    }

    /// Follows what the client has been sent.
    pub(super) fn note(&mut self, frame: &Frame) {
        if frame.as_error().is_some() {
            self.unconfirmed = 0;
        }
        let [
            Frame::Scalar(Scalar::Bulk, name),
            channel,
            Frame::Integer(_),
        ] = frame.items()
        else {
            return;
        };
        let Some((topic, direction)) = classify(name) else {
            return;
        };
        self.unconfirmed = self.unconfirmed.saturating_sub(1);
        if let Frame::Scalar(_, channel) = channel {
            let subscription = (topic, channel.clone());
            match direction {
                Direction::Subscribe => self.active.insert(subscription),
                Direction::Unsubscribe => self.active.remove(&subscription),
            };
        }
    }
}

/// `None` for a command that has nothing to do with subscriptions.
pub(super) fn direction_of(command: &Command) -> Option<Direction> {
    classify(command.name.as_bytes()).map(|(_, direction)| direction)
}

fn classify(name: &[u8]) -> Option<(Topic, Direction)> {
    Some(match &name.to_ascii_uppercase()[..] {
        b"SUBSCRIBE" => (Topic::Channel, Direction::Subscribe),
        b"PSUBSCRIBE" => (Topic::Pattern, Direction::Subscribe),
        b"SSUBSCRIBE" => (Topic::ShardChannel, Direction::Subscribe),
        b"UNSUBSCRIBE" => (Topic::Channel, Direction::Unsubscribe),
        b"PUNSUBSCRIBE" => (Topic::Pattern, Direction::Unsubscribe),
        b"SUNSUBSCRIBE" => (Topic::ShardChannel, Direction::Unsubscribe),
        _ => return None,
    })
}
