//! SQL as it is stored and logged, where that differs from what its client wrote.

use super::naming::BOUNDARIES;
use super::tables::COLUMNS_COMMENT;
use super::tokens::{Dialect, Token};

/// `sql` with a comment that lists these columns at each of these offsets, which are in order.
pub(crate) fn with_columns(sql: &str, lists: &[(usize, Vec<&str>)]) -> String {
    let spelled = |name: &&str| {
        let name = name.replace(|own: char| !own.is_alphanumeric(), "_");
        if BOUNDARIES.contains(&&*name.to_ascii_lowercase()) {
            format!("\"{name}\"")
        } else {
            name
        }
    };
    let mut text = String::new();
    let mut end = 0;
    for (at, names) in lists {
        let names: Vec<_> = names.iter().map(spelled).collect();
        text += &format!(
            "{}{COLUMNS_COMMENT}({})*/ ",
            &sql[end..*at],
            names.join(", ")
        );
        end = *at;
    }
    text + &sql[end..]
}

/// The SQL as its client wrote it. An error's position counts in that.
pub(crate) fn without_columns(dialect: Dialect, sql: &str) -> String {
    let mut text = String::new();
    let mut end = 0;
    for comment in dialect.comments(sql) {
        if sql[comment.start..].starts_with(COLUMNS_COMMENT) && sql[comment.end..].starts_with(' ')
        {
            text += &sql[end..comment.start];
            end = comment.end + 1;
        }
    }
    text + &sql[end..]
}

/// The SQL for a log. A string in it may turn out to be a secret only later.
pub(crate) fn without_strings(dialect: Dialect, sql: &str) -> String {
    let mut text = String::new();
    let mut end = 0;
    for token in dialect.tokens(sql) {
        if let Token::Text { start, written } = token
            && !written.is_empty()
        {
            text += &sql[end..start];
            text.push('…');
            end = start + written.len();
        }
    }
    text + &sql[end..]
}
