//! A secret that `secret_origins` binds to another service is not sent to Redis.

use replay_runtime::redis::Listen;
use replay_runtime::{Error, ErrorKind, Mode};
use rstest::rstest;

use crate::fake::{Fake, OK};
use crate::rig::sending;
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

/// Cargo sets it for every test, which makes it a secret that needs no set-up.
const VARIABLE: &str = "CARGO_PKG_NAME";

/// Records `commands` with the secret in place of `%`.
fn record(fake: &Fake, origin: &str, commands: &str) -> Result<(), Error> {
    let builder = Tape::new().builder(Mode::Record);
    let broker = builder.secret_origins([(VARIABLE, origin)]).build()?;
    let commands = commands.replace('%', &broker.secret(VARIABLE)?);
    let listen = Listen::new().with_broker(broker.clone());
    sending(&commands)(listen.redis(&fake.url())?.url());
    broker.finish().map(drop)
}

#[rstest]
fn a_secret_of_another_origin_is_refused(
    #[values(
        "SET token %",
        "GET session:%",
        "MULTI; HSET user note %; EXEC",
        "SCRIPT LOAD return('%')",
        "SUBSCRIBE %",
        "AUTH %; GET a"
    )]
    commands: &str,
) {
    let fake = Fake::answering(OK);
    let error = record(&fake, "https://api.test", commands).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Credentials);
    assert_mentions(error, &[VARIABLE, "secret_origins"]);
    assert_eq!(fake.seen(), [""; 0]);
}

#[test]
fn a_password_reaches_the_server_that_it_is_bound_to() {
    let fake = Fake::answering(OK);
    record(&fake, "127.0.0.1", "AUTH %; GET a").unwrap();
    assert_eq!(fake.seen().len(), 2);
}
