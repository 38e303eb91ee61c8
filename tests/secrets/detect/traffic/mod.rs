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
            "FIX logon decoded",
            "Magento env.php",
            "OTel exporter header",
            "ipmitool power cycle",
            "smtplib login 2",
            "unlock door tool",
        ],
    );
}

#[test]
fn ordinary_streams_are_stored_unchanged() {
    assert_wrong_rows(
        ORDINARY,
        "stream",
        streams::record,
        &[
            "ISO checksum",
            "Java stack trace",
            "Key Vault reference",
            "go test output",
        ],
    );
}

#[test]
fn grpc_secrets_are_replaced_or_refused() {
    assert_wrong_rows(
        SECRETS,
        "grpc",
        grpc::record,
        &["card number", "gNMI BGP auth"],
    );
}

#[test]
fn ordinary_grpc_messages_are_stored_unchanged() {
    assert_wrong_rows(
        ORDINARY,
        "grpc",
        grpc::record,
        &[
            "Cosmos account pubkey",
            "Places session token",
            "etcd leader key 2",
        ],
    );
}
