//! What a session asks of its database, and what it gets.

use bytes::Bytes;

use super::changes::changes;
use super::purpose::Sql;
use crate::exchange::{Error, ErrorKind, Headers, Request};
use crate::protocol::postgres::NAME;
use crate::protocol::sql::Dialect::Postgres;
use crate::protocol::sql::{named_strings, without_columns};
use crate::wire::json;
use crate::wire::postgres::entry::{Formats, Parameters};
use crate::wire::postgres::messages::{Backend, Frontend, Status};
use crate::wire::postgres::types::Type;
use crate::wire::sql::session::Change;

/// The actions of requests.
pub(crate) mod action {
    pub(crate) use crate::protocol::sql::action::{
        COLUMNS, DESCRIBE, EXECUTE, NOTIFICATIONS, QUERY,
    };

    /// Makes a portal that is not run at once.
    pub(crate) const BIND: &str = "BIND";
    /// Describes or reads a cursor that SQL has declared.
    pub(crate) const CURSOR: &str = "CURSOR";
    /// Sends the data of a COPY.
    pub(crate) const COPY: &str = "COPY";
    /// Ends a batch whose last answer has been given already. This may commit it.
    pub(crate) const SYNC: &str = "SYNC";
    /// Asks about one type, for sqlx.
    pub(crate) const TYPE: &str = "TYPE";
}

/// One step of a session: the request that stands for it, and the messages that carry it out.
pub(crate) struct Step<'a> {
    pub(crate) action: &'static str,
    pub(crate) sql: &'a Sql,
    pub(crate) headers: Headers,
    pub(crate) body: Bytes,
    /// What `body` was made from, if it is a statement's parameters.
    pub(crate) parameters: Option<&'a Parameters>,
    pub(crate) formats: Formats<'a>,
    pub(crate) messages: Vec<Frontend>,
    /// The server says that it is ready after them.
    pub(crate) ends_batch: bool,
}

impl<'a> Step<'a> {
    pub(crate) fn new(action: &'static str, sql: &'a Sql, messages: Vec<Frontend>) -> Self {
        Self {
            action,
            sql,
            headers: Headers::new(),
            body: Bytes::new(),
            parameters: None,
            formats: Formats::Stored,
            messages,
            ends_batch: false,
        }
    }

    pub(crate) fn then_sync(&mut self) {
        self.messages.push(Frontend::Sync);
        self.ends_batch = true;
    }

    /// What a server answers if the statement has no rows, succeeds with `tag` and leaves `status`.
    pub(super) fn success(&self, tag: &str, status: Status) -> Vec<Backend> {
        let mut messages = vec![Backend::BindComplete];
        if self.action == action::QUERY || self.action == action::EXECUTE {
            messages.extend([Backend::CommandComplete(tag.into()), Backend::Ready(status)]);
        }
        messages
    }

    /// What it does to its session, if it succeeds.
    pub(super) fn changes(&self) -> Vec<Change> {
        if !self.sql.may_change_session || self.action == action::DESCRIBE {
            return Vec::new();
        }
        let parameter = |number| self.parameters?.text(number, &self.body);
        changes(&self.sql.text, &|number| {
            parameter(number).unwrap_or_default()
        })
    }

    /// The name and the text of each parameter and each string that has one.
    pub(super) fn sent_values(&self) -> Vec<(String, String)> {
        let sql = self.sql.listed();
        let string = |(name, span): (&str, std::ops::Range<usize>)| {
            (name.to_owned(), sql[span].replace("''", "'"))
        };
        let mut values: Vec<_> = named_strings(Postgres, sql)
            .into_iter()
            .map(string)
            .collect();
        for (name, value) in json::members(&self.body).unwrap_or_default() {
            values.extend(
                json::text(value).map(|text| (String::from_utf8_lossy(&name).into_owned(), text)),
            );
        }
        values
    }

    /// `session` holds the headers that all of a session's requests have.
    pub(super) fn request(&self, session: &Headers) -> Request {
        let mut headers = session.clone();
        headers.0.extend(self.headers.0.iter().cloned());
        Request::new(NAME, self.action, self.sql.target())
            .with_headers(headers)
            .with_body(self.body.clone())
    }

    /// Under `verify` the broker puts today's values where the client has recorded ones. A step
    /// that can't carry them must not be sent.
    pub(super) fn follow(&mut self, outgoing: &Request) -> Result<(), Error> {
        let mut has_sql = outgoing.target == self.sql.target();
        let mut has_values = outgoing.body == self.body;
        let mut starts_work = false;
        for message in &mut self.messages {
            match (message, self.parameters) {
                (Frontend::Query(sql), _) => {
                    if !has_sql {
                        *sql = without_columns(Postgres, &outgoing.target);
                    }
                    has_sql = true;
                }
                (Frontend::Bind(bind), Some(parameters)) => {
                    has_values = has_values || parameters.rebind(bind, &outgoing.body);
                    starts_work = true;
                }
                (Frontend::CopyData(_), _) => {
                    has_sql = true;
                    starts_work = true;
                }
                _ => {}
            }
        }
        if !starts_work || (has_sql && has_values) {
            return Ok(());
        }
        let headline =
            "statement not sent: it holds a recorded value, and today's can't be put there";
        let advice = "  Pass the value as a parameter, such as $1, and not in a prepared \
                      statement's text or in COPY data.";
        Err(Error::new(ErrorKind::Drift, headline).with_detail(advice))
    }
}

/// The messages for the client, without `Ready`.
#[derive(Default)]
pub(crate) struct Reply {
    pub(crate) messages: Vec<Backend>,
    /// The connection to the server failed after them.
    pub(crate) is_broken: bool,
}

impl Reply {
    /// The SQLSTATE of a miss or a refusal: `internal_error`, from which no code recovers.
    pub(crate) const FAULT: &str = "XX000";

    /// Removes the `RowDescription`, and gives it or `NoData`.
    pub(crate) fn take_description(&mut self) -> Backend {
        let is_description = |message: &Backend| matches!(message, Backend::RowDescription(_));
        let index = self.messages.iter().position(is_description);
        index.map_or(Backend::NoData, |index| self.messages.remove(index))
    }

    /// Removes the `ParameterDescription`, and gives its types.
    pub(crate) fn take_parameter_types(&mut self) -> Vec<Type> {
        let is_description = |it: &mut Backend| matches!(it, Backend::ParameterDescription(_));
        match self.messages.extract_if(.., is_description).next() {
            Some(Backend::ParameterDescription(types)) => types,
            _ => Vec::new(),
        }
    }

    pub(super) fn of(message: Backend) -> Self {
        Self {
            messages: vec![message],
            is_broken: false,
        }
    }

    pub(crate) fn has_error(&self) -> bool {
        self.messages.iter().any(Backend::is_error)
    }

    pub(super) fn is_failure(&self) -> bool {
        self.is_broken || self.has_error()
    }

    /// Whether its result ends in `true`, in either format.
    pub(super) fn is_true(&self) -> bool {
        let is_true = |message: &Backend| matches!(message, Backend::FramedRows(row) if matches!(row.last(), Some(1 | b't')));
        self.messages.iter().any(is_true)
    }

    pub(super) fn has_tag(&self, test: impl Fn(&str) -> bool) -> bool {
        let passes =
            |message: &Backend| matches!(message, Backend::CommandComplete(tag) if test(tag));
        self.messages.iter().any(passes)
    }
}
