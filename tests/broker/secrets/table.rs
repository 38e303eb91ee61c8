//! Model-labelled tables of ordinary documents and of secrets, in the shapes that well-known APIs
//! use. They were written without sight of the rules.

use replay_runtime::{Cassette, ErrorKind, Settings};

use crate::rows::{Row, rows};
use crate::support::text::holds;

/// Ordinary documents that are changed or refused.
const CHANGED: &[&str] = &[
    "cognito_challenge_names",
    "cosmos_session_header",
    "atlassian_no_check_header",
    "crypto_ticker",
    "working_directory_env",
    "workflow_permissions",
    "graphql_schema_text",
    "dotnet_public_key_token",
];

/// Secrets that are stored.
const STORED: &[&str] = &[
    "slack_webhook_path",
    "discord_webhook_url_field",
    "cloudformation_pair_form",
    "kms_plaintext_data_key",
    "azure_storage_keys",
    "k8s_string_data_yaml",
    "k8s_env_pair_yaml",
    "vault_unseal_key",
    "okta_recovery_answer",
    "salesforce_session_soap",
    "xml_transaction_key",
    "plist_password",
    "cloudflare_secret_binding",
    "netrc_text",
    "jwk_private_part",
    "jwk_symmetric",
    "wallet_mnemonic",
    "curl_user_command",
    "sql_create_role",
    "json_patch_password",
    "terraform_sensitive_output",
    "wifi_psk",
    "card_pin",
    "csv_credentials",
];

/// Whether a row is handled rightly: ordinary data is left alone, and a secret is not stored.
pub fn is_right(row: &Row) -> bool {
    let call = (row.request.clone(), row.response.clone());
    let (cassette, replaced) = match Cassette::from_exchanges([call], &Settings::default()) {
        Ok(recorded) => recorded,
        Err(error) => return row.secret.is_some() && error.kind() == ErrorKind::Secret,
    };
    assert_eq!(cassette.check(&Settings::default()), [], "{}", row.name);
    let Some(secret) = &row.secret else {
        return replaced.is_empty();
    };
    let entry = &cassette.entries()[0];
    let request = entry.request().unwrap();
    let mut stored = [
        request.target().as_bytes(),
        request.body(),
        &entry.response().body(),
    ]
    .concat();
    for headers in [request.headers(), entry.response().headers()] {
        stored.extend(headers.iter().flat_map(|(_, value)| value));
    }
    // A secret in base64 is not there as it is, so something must also have been replaced.
    let is_dropped = holds(row.request.target(), secret)
        || row
            .request
            .headers()
            .iter()
            .any(|(_, value)| holds(value, secret));
    !holds(stored, secret) && (is_dropped || !replaced.is_empty())
}

fn assert_wrong_rows(table: &str, expected: &[&str]) {
    for seed in 0..3 {
        let rows = rows(table, seed);
        let wrong = rows.iter().filter(|row| !is_right(row));
        let wrong: Vec<_> = wrong.map(|row| &row.name).collect();
        assert_eq!(wrong, expected, "seed {seed}, of {} rows", rows.len());
    }
}

#[test]
fn ordinary_documents_are_stored_unchanged() {
    assert_wrong_rows(include_str!("tables/ordinary.jsonl"), CHANGED);
}

#[test]
fn secrets_are_replaced_or_refused() {
    assert_wrong_rows(include_str!("tables/secrets.jsonl"), STORED);
}
