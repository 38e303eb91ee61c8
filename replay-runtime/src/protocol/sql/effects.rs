//! What a statement does besides what it plainly writes: its part in the order of calls.

use super::tokens::{Dialect, Token, statements};
use super::vocabulary::action;
use super::writes::writes;
use crate::exchange::Request;
use crate::order::Effect;

/// The first words of statements that no other session can notice.
const PRIVATE: &[&str] = &[
    "begin",
    "deallocate",
    "discard",
    "reset",
    "savepoint",
    "set",
    "show",
    "start",
    "use",
];
const ENDINGS: &[&str] = &["abort", "commit", "end", "rollback"];

/// The keywords, types and functions that a bracket may follow in a statement that only reads.
const PURE: &str = "\
    abs age all and any array array_agg array_length as avg between bool_and bool_or by cardinality \
    case cast ceil char char_length coalesce concat concat_ws count date date_part date_trunc \
    decimal dense_rank distinct else except exists extract filter floor from generate_series \
    greatest group having in intersect join json_agg json_build_object jsonb_agg \
    jsonb_build_object lag lateral lead least left length like limit lower materialized max md5 min \
    not now nullif numeric offset on or over position rank replace right round row row_number \
    row_to_json select some split_part string_agg substr substring sum then timestamp to_char \
    to_json to_jsonb to_timestamp to_tsquery to_tsvector trim union unnest upper using values \
    varchar version when where \
    bin_to_uuid convert database date_format group_concat hex if ifnull json_arrayagg json_extract \
    json_object json_unquote last_insert_id unhex unix_timestamp utc_timestamp uuid_to_bin";

pub(super) fn effect(dialect: Dialect, request: &Request) -> Effect {
    match &request.action[..] {
        action::COLUMNS | action::NOTIFICATIONS => return Effect::None,
        "COPY" | "SYNC" => return Effect::Write,
        _ => {}
    }
    let tokens = dialect.tokens(&request.target);
    let locks =
        |pair: &[Token<'_>]| pair[0].is("for") && pair[1].is_any(&["key", "no", "share", "update"]);
    if statements(&tokens).all(|own| own[0].is_any(PRIVATE)) && !writes(&tokens) {
        Effect::None
    } else if writes(&tokens)
        || runs_unknown_code(&tokens)
        || tokens.windows(2).any(locks)
        || statements(&tokens).any(|own| own[0].is_any(ENDINGS))
    {
        Effect::Write
    } else {
        Effect::Read
    }
}

/// Whether SQL runs a block, a procedure or a function that could do anything.
pub(crate) fn runs_unknown_code(tokens: &[Token<'_>]) -> bool {
    let is_pure = |name: &str| PURE.split(' ').any(|own| own.eq_ignore_ascii_case(name));
    let is_call = |pair: &[Token<'_>]| {
        pair[1] == Token::Symbol("(") && pair[0].name().is_some_and(|name| !is_pure(name))
    };
    statements(tokens).any(|own| {
        own[0].is_any(&["call", "do"])
            || (own[0].is_any(&["select", "with"]) && own.windows(2).any(is_call))
    })
}
