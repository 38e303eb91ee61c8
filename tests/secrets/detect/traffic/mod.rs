//! The streamed and the gRPC rows of the traffic tables. `checks/postgres` runs the others. Each test
//! names the rows that are handled wrongly, so that any change shows.

mod grpc;
mod streams;

use crate::support::traffic::{ORDINARY, SECRETS, assert_wrong_rows};

#[test]
fn streamed_secrets_are_replaced_or_refused() {
    assert_wrong_rows(
        SECRETS,
        "stream",
        streams::record,
        &[
            "AWS credentials file",
            "Python constant",
            "SSH tool passphrase",
            "Spring XML property",
            "browser fills a password field",
            "container env list",
            "echo of the user's password",
            "key alone in a code block",
            "markdown table of credentials",
            "mysql command",
            "new API key in prose",
            "password in German",
        ],
    );
}

#[test]
fn ordinary_streams_are_stored_unchanged() {
    assert_wrong_rows(ORDINARY, "stream", streams::record, &[]);
}

#[test]
fn grpc_secrets_are_replaced_or_refused() {
    assert_wrong_rows(
        SECRETS,
        "grpc",
        grpc::record,
        &[
            "BuildKit secret",
            "Dapr secret",
            "KMS decrypted data key",
            "SNMP community",
            "card number",
            "lnd macaroon",
            "lnd seed words",
            "recovery codes",
            "verify a one-time code",
        ],
    );
}

#[test]
fn ordinary_grpc_messages_are_stored_unchanged() {
    assert_wrong_rows(
        ORDINARY,
        "grpc",
        grpc::record,
        &[
            "Cosmos account",
            "SpiceDB ZedToken",
            "client token for idempotency",
            "credential's kind",
        ],
    );
}
