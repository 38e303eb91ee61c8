//! RESP, the protocol of Redis: its values, its commands, and a reader for both.

pub(super) mod command;
pub(super) mod frame;
pub(super) mod reader;
