//! The streamed and the gRPC rows of the traffic tables. `checks/postgres` runs the others. Each test
//! names the rows that are handled wrongly, so that any change shows.

mod grpc;
mod streams;

use crate::support::traffic::{ORDINARY, SECRETS, assert_wrong_rows};

#[test]
fn streamed_secrets_are_replaced_or_refused() {
    assert_wrong_rows(SECRETS, "stream", streams::record, &["Spring XML property"]);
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
        &["SNMP community", "card number"],
    );
}

#[test]
fn ordinary_grpc_messages_are_stored_unchanged() {
    assert_wrong_rows(
        ORDINARY,
        "grpc",
        grpc::record,
        &["SpiceDB ZedToken", "client token for idempotency"],
    );
}
