//! Other systems have no filter, so the proxy is always used.

use std::io;
use std::sync::Arc;

use tokio::runtime::Handle;

use super::traffic::Dispatcher;
use crate::broker::Broker;
use crate::exchange::{Error, ErrorKind};

const REASON: &str = "it needs Linux";

pub(super) fn probe() -> io::Result<()> {
    Err(io::Error::other(REASON))
}

pub(super) fn install(_: &Broker, _: Arc<Dispatcher>) -> Result<Handle, Error> {
    Err(Error::new(ErrorKind::Io, REASON))
}
