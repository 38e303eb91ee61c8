//! A double send, which a sweep must find, beside its corrected twin.

use lettre::Transport;
use lettre::transport::smtp::Error;
use replay_runtime::cassette;

use crate::recorded::url;
use crate::rig::{transport, welcome};

fn send(recipient: &str, may_retry: fn(&Error) -> bool) -> Result<(), Error> {
    let attempt = || transport(&url()).send(&welcome(recipient)).map(drop);
    attempt().or_else(|error| {
        if may_retry(&error) {
            attempt()
        } else {
            Err(error)
        }
    })
}

/// The server may have taken the mail before the connection broke.
#[cassette]
#[test]
fn retries_after_any_error() -> Result<(), Error> {
    send("careless@example.com", |_| true)
}

#[cassette]
#[test]
fn retries_when_the_server_says_so() -> Result<(), Error> {
    send("careful@example.com", Error::is_transient)
}
