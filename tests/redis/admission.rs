//! What a guard refuses never reaches the server.

use replay_runtime::{ErrorKind, Mode};
use rstest::rstest;

use crate::fake::{Fake, OK};
use crate::rig::{failed, run, sending};
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

#[rstest]
fn a_refused_command_is_not_sent(
    #[values(
        "SCRIPT LOAD return(1)",
        "SCRIPT EXISTS 0123",
        "EVALSHA 0123 0",
        "INFO",
        "SUBSCRIBE news"
    )]
    command: &str,
) {
    let tape = Tape::new().with(|builder| builder.admit(|_| Err("not here".into())));
    let fake = Fake::answering(OK);
    let url = format!("redis://:open-sesame@{}", fake.address);
    let refused = run(&tape, Mode::Record, &url, sending(command));
    let (reply, _) = failed(ErrorKind::Admission, refused);
    assert_mentions(reply, &["not here"]);
    assert_eq!(fake.seen(), [""; 0]);
}
