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
            "Spring XML property",
            "browser type tool",
            "credentials table",
            "discord bot run",
            "edit removes key",
            "mail summary code",
            "smtplib login",
            "spring properties",
        ],
    );
}

#[test]
fn ordinary_streams_are_stored_unchanged() {
    assert_wrong_rows(ORDINARY, "stream", streams::record, &["file citation"]);
}

#[test]
fn grpc_secrets_are_replaced_or_refused() {
    assert_wrong_rows(
        SECRETS,
        "grpc",
        grpc::record,
        &[
            "SNMP community",
            "card number",
            "livekit ingress",
            "notify template code",
            "oauth exchange",
            "payment intent",
            "spire join token",
            "zitadel totp",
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
            "SpiceDB ZedToken",
            "client request token",
            "client token for idempotency",
            "spicedb zedtoken",
        ],
    );
}
