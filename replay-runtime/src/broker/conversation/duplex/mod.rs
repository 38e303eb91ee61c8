//! Calls whose two directions flow at once, such as gRPC streams.
//!
//! Such a call is recorded in turns: its opening, and each message of the caller. A turn's entry
//! holds the replies that the caller took before its next message, so replay releases each reply
//! after the message that preceded it.

mod link;
mod turns;

pub(crate) use self::link::{Link, Outbox};
pub(crate) use self::turns::Duplex;
