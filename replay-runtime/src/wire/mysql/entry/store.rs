//! From a server's answer to the response that a cassette holds.

use std::fmt::Display;

use super::columns;
use super::value::{Codec, layout_of};
use super::vocabulary::{
    AFFECTED, CONTINUES, ERROR, FLAGS, INFO, LAST_INSERT_ID, OUT_PARAMETERS, ROWS, WARNINGS,
};
use crate::exchange::Response;
use crate::protocol::sql::Dialect::MySql;
use crate::protocol::sql::{header, secret_sources, statements};
use crate::protocol::telling::ends_in_secret;
use crate::wire::json::{self, ObjectWriter};
use crate::wire::mysql::packets::{
    Column, Description, Done, Failure, Format, Greeting, Part, status,
};
use crate::wire::sql::RowLayout;

/// A chunk is ended once it is this long, since the file does not indent a much larger one.
const CHUNK_SIZE: usize = 256 << 10;

pub(crate) fn store_greeting(greeting: Result<&Greeting, &Failure>) -> Response {
    Response::new().with_chunk(match greeting {
        Ok(greeting) => json::object(|object| {
            object.text("version", &greeting.version);
            literal(object, "collation", greeting.collation);
            object.text("plugin", &greeting.plugin);
        }),
        Err(failure) => failure_chunk(failure),
    })
}

pub(crate) fn store_description(description: Result<&Description, &Failure>) -> Response {
    let mut response = Response::new();
    match description {
        Ok(Description {
            parameters,
            columns,
            ..
        }) => {
            response
                .headers
                .append(header::PARAMETERS, parameters.to_string());
            if !columns.is_empty() {
                response
                    .headers
                    .append(header::COLUMNS, columns::to_text(columns));
            }
        }
        Err(failure) => response.chunks.push(failure_chunk(failure).into()),
    }
    response
}

/// `before` and `after` are the session's status.
pub(crate) fn store_answer(
    sql: &str,
    parts: &[Part],
    format: Format,
    [before, after]: [u16; 2],
) -> Response {
    let mut response = Response::new();
    // The layout of the result that is being read, and its rows that are in no chunk yet.
    let mut open: Option<(RowLayout<Codec>, Vec<u8>)> = None;
    let mut ended = 0;
    for part in parts {
        let mut add = |chunk: Vec<u8>| response.chunks.push(chunk.into());
        match (part, &mut open) {
            (Part::Columns(columns), _) => {
                response
                    .headers
                    .append(header::COLUMNS, columns::to_text(columns));
                let layout = layout_of(columns, format).with_sources(sources(sql, ended, columns));
                open = Some((layout, Vec::new()));
            }
            (Part::Row(values), Some((layout, rows))) => {
                if rows.len() >= CHUNK_SIZE {
                    add(rows_chunk(&std::mem::take(rows), None));
                } else if !rows.is_empty() {
                    rows.push(b',');
                }
                layout.write_json(values, rows);
            }
            (Part::Row(_), None) => {}
            (Part::Done(done), _) => {
                ended += 1;
                add(open.take().map_or_else(
                    || done_chunk(done),
                    |(_, rows)| rows_chunk(&rows, Some(done)),
                ));
            }
            (Part::Failed(failure), _) => {
                open.take()
                    .into_iter()
                    .for_each(|(_, rows)| add(rows_chunk(&rows, None)));
                add(failure_chunk(failure));
            }
        }
    }
    let is_set = sql
        .trim_start()
        .get(..3)
        .is_some_and(|verb| verb.eq_ignore_ascii_case("set"));
    for flag in FLAGS {
        let is_named = |name| is_set && sql.to_ascii_lowercase().contains(name);
        if (before ^ after) & flag.bit != 0 || flag.variable.is_some_and(is_named) {
            response
                .headers
                .append(flag.header, flag.values[usize::from(after & flag.bit != 0)]);
        }
    }
    response
}

/// For each column of a statement's result, the secret's column in it that its name does not show.
fn sources(sql: &str, earlier: usize, columns: &[Column]) -> Vec<Option<String>> {
    let tokens = MySql.tokens(sql);
    let statement = statements(&tokens).nth(earlier).unwrap_or_default();
    let source = |(source, column): (Option<&str>, &Column)| {
        let source = Some(&*column.real_name)
            .filter(|own| ends_in_secret(own))
            .or(source);
        source
            .filter(|_| !ends_in_secret(&column.name))
            .map(str::to_owned)
    };
    secret_sources(statement, columns.len())
        .into_iter()
        .zip(columns)
        .map(source)
        .collect()
}

fn rows_chunk(rows: &[u8], end: Option<&Done>) -> Vec<u8> {
    json::object(|object| {
        json::write_array([rows], object.key(ROWS), |rows, out| out.extend(rows));
        let Some(done) = end else {
            return literal(object, CONTINUES, true);
        };
        if done.status & status::OUT_PARAMETERS != 0 {
            literal(object, OUT_PARAMETERS, true);
        }
        if done.warnings > 0 {
            literal(object, WARNINGS, done.warnings);
        }
    })
}

fn done_chunk(done: &Done) -> Vec<u8> {
    json::object(|object| {
        literal(object, AFFECTED, done.affected);
        for (key, number) in [
            (LAST_INSERT_ID, done.last_insert_id),
            (WARNINGS, done.warnings.into()),
        ] {
            if number > 0 {
                literal(object, key, number);
            }
        }
        if !done.info.is_empty() {
            object.text(INFO, &done.info);
        }
    })
}

fn failure_chunk(failure: &Failure) -> Vec<u8> {
    json::object(|object| {
        let error = &mut ObjectWriter::new(object.key(ERROR));
        literal(error, "code", failure.code);
        error.text("state", &failure.state);
        error.text("message", &failure.message);
    })
}

fn literal(object: &mut ObjectWriter<'_>, key: &str, value: impl Display) {
    object.key(key).extend(value.to_string().bytes());
}
