//! What an injected fault looks like in a database, and which statements may be sent twice.

use serde_json::{Map, Value, json};

use super::tokens::{Dialect, Token, statements};
use super::vocabulary::{action, header};
use crate::exchange::{Request, Response};
use crate::protocol::injection::{Injection, Repetition};
use crate::protocol::names::is_idempotency_key;

const BEGINS: &[&str] = &["begin", "start"];
const COMMITS: &[&str] = &["commit", "end"];
const ROLLS_BACK: &[&str] = &["abort", "rollback"];
/// These read and write nothing, so they can't conflict or take long.
const BOOKKEEPING: &[&str] = &["begin", "release", "savepoint", "set", "start"];

pub(super) fn fail(
    dialect: Dialect,
    fault: Injection,
    request: &Request,
    recorded: &Response,
) -> Option<Response> {
    let sql = dialect.tokens(&request.target);
    let does_work = action::runs_sql(&request.action) && !starts_with(&sql, BOOKKEEPING);
    let error = match fault {
        // Drivers roll back in the background, where no code could hear of a failure.
        _ if starts_with(&sql, ROLLS_BACK) => return None,
        Injection::Refused | Injection::Lost => return fault.in_messages(recorded),
        Injection::TimedOut if does_work && !starts_with(&sql, COMMITS) => timeout(dialect),
        Injection::Serialization if does_work => conflict(dialect),
        _ => return None,
    };
    let mut response = Response::new().with_chunk(json!({ "error": error }).to_string());
    // MySQL rolls the loser of a deadlock back by itself.
    if starts_with(&sql, COMMITS) || (dialect, fault) == (Dialect::MySql, Injection::Serialization)
    {
        response.headers.append(header::TRANSACTION, "idle");
    }
    Some(response)
}

fn timeout(dialect: Dialect) -> Value {
    match dialect {
        Dialect::Postgres => {
            let message = "canceling statement due to statement timeout";
            json!({ "severity": "ERROR", "code": "57014", "message": message })
        }
        Dialect::MySql => {
            let message = "Lock wait timeout exceeded; try restarting transaction";
            json!({ "code": 1205, "state": "HY000", "message": message })
        }
    }
}

fn conflict(dialect: Dialect) -> Value {
    match dialect {
        Dialect::Postgres => {
            let message = "could not serialize access due to concurrent update";
            json!({ "severity": "ERROR", "code": "40001", "message": message })
        }
        Dialect::MySql => {
            let message = "Deadlock found when trying to get lock; try restarting transaction";
            json!({ "code": 1213, "state": "40001", "message": message })
        }
    }
}

/// A transaction can be tried again only if its rollback succeeds.
pub(super) fn answer_unrecorded(dialect: Dialect, request: &Request) -> Response {
    let sql = dialect.tokens(&request.target);
    if !action::runs_sql(&request.action) || !starts_with(&sql, ROLLS_BACK) {
        return Injection::refusal();
    }
    let is_to_savepoint = sql.iter().any(|token| token.is("to"));
    let status = if is_to_savepoint { "open" } else { "idle" };
    let done = match dialect {
        Dialect::Postgres => json!({ "command": "ROLLBACK" }),
        Dialect::MySql => json!({ "affected": 0 }),
    };
    Response::new()
        .with_header(header::TRANSACTION, status)
        .with_chunk(done.to_string())
}

pub(super) fn is_failure(response: &Response) -> bool {
    let last = response.chunks.last().map(|it| serde_json::from_slice(it));
    let last: Value = last.and_then(Result::ok).unwrap_or_default();
    response.error.is_some() || last.get("error").is_some()
}

pub(super) fn is_provisional(dialect: Dialect, opening: &Request, request: &Request) -> bool {
    let sql = dialect.tokens(&request.target);
    let commits = statements(&sql).any(|statement| starts_with(statement, COMMITS));
    // Without MySQL's autocommit, any statement begins a transaction.
    let is_implicit = opening
        .headers
        .iter()
        .any(|(_, value)| value == b"autocommit=0");
    (is_implicit || starts_with(&dialect.tokens(&opening.target), BEGINS)) && !commits
}

pub(super) fn repetition(dialect: Dialect, request: &Request) -> Repetition {
    let sql = dialect.tokens(&request.target);
    if statements(&sql).any(is_guarded) {
        // The guard holds for the rest of the transaction too.
        return Repetition::Keyed(keys_among(&request.body));
    }
    if statements(&sql).any(|statement| inserts(statement) || accumulates(statement)) {
        return Repetition::Harmful;
    }
    if starts_with(&sql, &["call", "do", "merge", "select"]) {
        return Repetition::Unknown;
    }
    Repetition::Harmless
}

/// The values of the parameters that tell one row from another. A time beside them may be new.
fn keys_among(parameters: &[u8]) -> String {
    let parameters: Map<String, Value> = serde_json::from_slice(parameters).unwrap_or_default();
    let keys = parameters.iter().filter(|(name, _)| is_key(name));
    keys.map(|(_, value)| value.to_string()).collect()
}

fn is_key(column: &str) -> bool {
    column == "id" || is_idempotency_key(column.as_bytes())
}

fn starts_with(sql: &[Token<'_>], verbs: &[&str]) -> bool {
    sql.first().is_some_and(|verb| verb.is_any(verbs))
}

fn has_pair(sql: &[Token<'_>], first: &str, second: &str) -> bool {
    let mut pairs = sql.windows(2);
    pairs.any(|pair| pair[0].is(first) && pair[1].is(second))
}

/// The tokens from after `keyword` up to the first of `ends`.
fn clause<'s, 'a>(sql: &'s [Token<'a>], keyword: &str, ends: &[&str]) -> &'s [Token<'a>] {
    let rest = sql.splitn(2, |token| token.is(keyword)).nth(1);
    let clause = rest.and_then(|rest| rest.split(|token| token.is_any(ends)).next());
    clause.unwrap_or_default()
}

/// Whether it adds a row without asking if that is there.
fn inserts(statement: &[Token<'_>]) -> bool {
    // MySQL's `INTO` may be left out.
    let adds = has_pair(statement, "insert", "into") || statement[0].is("insert");
    let asks = [
        ["on", "conflict"],
        ["on", "duplicate"],
        ["insert", "ignore"],
    ];
    adds && !asks
        .iter()
        .any(|[first, second]| has_pair(statement, first, second))
}

/// Whether a second run changes nothing, or fails: it inserts a row that has a key of the
/// client's, or checks a version.
fn is_guarded(statement: &[Token<'_>]) -> bool {
    let columns = clause(statement, "into", &["select", "values"]).iter();
    let conditions = clause(statement, "where", &["returning"]).iter();
    let is_conditional =
        has_pair(statement, "do", "nothing") || has_pair(statement, "not", "exists");
    (has_pair(statement, "insert", "into") && is_conditional)
        || has_pair(statement, "insert", "ignore")
        || (inserts(statement) && columns.filter_map(Token::name).any(is_key))
        || conditions
            .filter_map(Token::name)
            .any(|name| name.ends_with("version"))
}

/// Whether it sets a column to a sum or the like that has that column in it.
fn accumulates(statement: &[Token<'_>]) -> bool {
    let is_operator = |token: &Token<'_>| {
        matches!(token, Token::Symbol("+" | "-" | "*" | "/" | "|")) || token.is("array_append")
    };
    let is_upsert = has_pair(statement, "on", "duplicate");
    let keyword = if is_upsert { "update" } else { "set" };
    let assignments = clause(statement, keyword, &["from", "returning", "where"]);
    let mut column = None;
    let mut uses_column = false;
    let mut has_operator = false;
    for (at, token) in assignments.iter().enumerate() {
        if assignments.get(at + 1) == Some(&Token::Symbol("=")) {
            column = token.name();
            uses_column = false;
            has_operator = false;
            continue;
        }
        uses_column |= column.is_some() && token.name() == column;
        has_operator |= is_operator(token);
        if uses_column && has_operator {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::postgres::NAME;

    fn statement(sql: &str) -> Request {
        Request::new(NAME, action::EXECUTE, sql).with_body(r#"{"a":1,"id":2}"#)
    }

    #[test]
    fn only_a_statement_that_adds_again_is_harmful_to_repeat() {
        let keyed = || Repetition::Keyed("2".into());
        for (sql, expected) in [
            (
                "INSERT INTO t (a) VALUES ($1) RETURNING id",
                Repetition::Harmful,
            ),
            ("INSERT INTO t (id, a) VALUES ($1, $2)", keyed()),
            ("INSERT INTO t (idempotency_key) VALUES ($1)", keyed()),
            ("INSERT INTO t VALUES ($1) ON CONFLICT DO NOTHING", keyed()),
            (
                "INSERT INTO t VALUES ($1) ON CONFLICT (a) DO UPDATE SET a = $1",
                Repetition::Harmless,
            ),
            (
                "INSERT INTO t VALUES (1) ON CONFLICT (a) DO UPDATE SET n = t.n + 1",
                Repetition::Harmful,
            ),
            (
                "UPDATE t SET a = $1, n = COALESCE(n, 0) + 1",
                Repetition::Harmful,
            ),
            (
                "UPDATE t SET a = COALESCE($1, a), b = now() + $2",
                Repetition::Harmless,
            ),
            (
                "UPDATE t SET version = version + 1 WHERE version = $1",
                keyed(),
            ),
            ("DELETE FROM t WHERE id = $1", Repetition::Harmless),
            ("CALL pay($1)", Repetition::Unknown),
        ] {
            assert_eq!(
                repetition(Dialect::Postgres, &statement(sql)),
                expected,
                "{sql}"
            );
        }
    }
}
