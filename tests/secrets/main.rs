//! No secret reaches a file or a report, and nothing harmless is taken for one.

#[path = "../support/mod.rs"]
mod support;

mod detect;
mod redact;
mod scan;

use replay_runtime::{ErrorKind, Mode, Settings};

use crate::support::play::Call;
use crate::support::tape::Tape;
use crate::support::tokens::assert_hidden;

/// Records the calls. Either the secret is replaced, or nothing is written; the cassette says which.
#[track_caller]
fn record_without_leaking(
    calls: impl IntoIterator<Item = Call>,
    secret: &str,
    context: &str,
) -> Option<Tape> {
    let tape = Tape::new();
    match tape.play(Mode::Record, calls).verdict {
        Ok(outcome) => {
            assert_hidden(
                [tape.contents(), format!("{outcome} {outcome:?}").into()].concat(),
                secret,
                context,
            );
            Some(tape)
        }
        Err(error) => {
            assert!(
                error.kind() == ErrorKind::Secret && tape.is_blank(),
                "{context}: {error}"
            );
            assert_hidden(error.to_string(), secret, context);
            None
        }
    }
}

/// Redacting what was written finds nothing and changes nothing.
#[track_caller]
fn assert_settled(tape: &Tape, context: &str) {
    let (cassette, file) = (tape.cassette(), tape.text());
    assert_eq!(
        cassette.check(&Settings::default()),
        [],
        "{context}: {file}"
    );
    let scrubbed = cassette
        .scrub(&Settings::default())
        .unwrap()
        .0
        .to_bytes()
        .unwrap();
    assert!(
        scrubbed == file.as_bytes(),
        "{context}: {file} became {}",
        String::from_utf8_lossy(&scrubbed)
    );
}
