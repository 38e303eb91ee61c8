//! MySQL's protocol 4.1: its packets, and a stream of them.
//!
//! Both sides are offered only the capabilities that MySQL and MariaDB have in common, so there is
//! one form of each packet.

mod answer;
mod command;
mod fields;
mod framing;
mod handshake;

pub(super) use answer::{Column, Description, Done, Failure, Part, status};
pub(super) use command::{Bound, Command, code};
pub(super) use fields::{Format, Type, types};
pub(super) use framing::Packets;
pub(super) use handshake::{AuthSwitch, Greeting, Login, capability, is_greeting, plugin};
