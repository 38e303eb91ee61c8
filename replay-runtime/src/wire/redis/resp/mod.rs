//! RESP, the protocol of Redis: its values, its commands, and a reader for both.

pub(crate) mod command;
pub(crate) mod frame;
pub(crate) mod reader;
