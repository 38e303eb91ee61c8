//! The parts of a statement that change no answer: the comments of a tracer, and the names of
//! savepoints and cursors.

use std::borrow::Cow;
use std::ops::Range;

use super::tokens::{Dialect, Token, statements};
use crate::exchange::Request;
use crate::protocol::names::identifies_one_call;

/// The action of a request whose target is the name of a cursor.
const CURSOR: &str = "CURSOR";

/// The statement without each comment that holds a trace id, such as `/*traceparent='00-…'*/`.
pub(super) fn without_traces(dialect: Dialect, sql: &str) -> Cow<'_, str> {
    if !sql.contains("/*") && !sql.contains("--") {
        return Cow::Borrowed(sql);
    }
    let is_trace = |comment: &Range<usize>| {
        let mut names = sql[comment.clone()].split(['=', ':']).rev().skip(1);
        names.any(|text| {
            let mut words = text.trim_end().rsplit([' ', ',', '*', '\'', '"']);
            let name = words.find(|word| !word.is_empty());
            name.is_some_and(identifies_one_call)
        })
    };
    let mut kept = Cow::Borrowed(sql);
    for comment in dialect.comments(sql).into_iter().rev().filter(is_trace) {
        let (before, after) = (
            kept[..comment.start].trim_end(),
            kept[comment.end..].trim_start(),
        );
        let space = if before.is_empty() || matches!(after, "" | ";") {
            ""
        } else {
            " "
        };
        // A line break may end an earlier comment.
        let space = if (before.contains("--")
            || (dialect == Dialect::MySql && before.contains('#')))
            && !after.is_empty()
        {
            "\n"
        } else {
            space
        };
        kept = Cow::Owned(format!("{before}{space}{after}"));
    }
    kept
}

pub(super) fn session_names(dialect: Dialect, request: &Request) -> Vec<(Range<usize>, bool)> {
    let sql = &request.target;
    if request.action == CURSOR {
        return vec![(0..sql.len(), false)];
    }
    let tokens = dialect.tokens(sql);
    let span = |(token, is_given): (&Token<'_>, bool)| {
        let name = token.name()?;
        let start = name.as_ptr().addr() - sql.as_ptr().addr();
        Some((start..start + name.len(), is_given))
    };
    statements(&tokens)
        .filter_map(|own| span(name_in(own)?))
        .collect()
}

fn name_in<'s, 't>(statement: &'s [Token<'t>]) -> Option<(&'s Token<'t>, bool)> {
    let verb = &statement[0];
    if verb.is_any(&["savepoint", "declare"]) {
        return Some((statement.get(1)?, true));
    }
    if verb.is_any(&["release", "rollback", "fetch", "move", "close"]) {
        return Some((statement.last()?, false));
    }
    let mut three = statement.windows(3);
    three
        .find(|own| own[0].is("current") && own[1].is("of"))
        .map(|own| (&own[2], false))
}
