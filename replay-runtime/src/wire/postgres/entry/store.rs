//! From a server's messages to the response that a cassette holds.

use bytes::Bytes;

use super::columns::{Column, columns_text, types_text};
use super::copy::CopyLayout;
use super::diagnostic;
use super::load::Formats;
use super::quoted::Quotable;
use super::row::RowLayout;
use super::vocabulary::{self as key, format_name, status_name};
use crate::exchange::Response;
use crate::protocol::postgres::tokens;
use crate::protocol::sql::{header, secret_sources, statements};
use crate::protocol::telling::ends_in_secret;
use crate::wire::json::{self, ObjectWriter};
use crate::wire::postgres::messages::{Backend, CopyShape, Field, FieldReader, Format, Status};

/// A chunk is ended once it is this long, since the file does not indent a much larger one.
const CHUNK_SIZE: usize = 256 << 10;

/// Builds one response.
pub(crate) struct Recorder<'a> {
    sql: &'a str,
    formats: Formats<'a>,
    /// The status that a reader expects, from the one before and any error.
    status: Status,
    response: Response,
    rows: RowLayout,
    copy: Option<CopyLayout>,
    /// The rows of a binary COPY.
    copied_rows: Option<RowLayout>,
    quotable: Quotable,
    /// How many of the SQL's statements have ended.
    ended: usize,
    /// The key of the array that is being filled, and its items so far.
    batch: Option<(&'static str, Vec<u8>)>,
}

impl<'a> Recorder<'a> {
    pub(crate) fn new(sql: &'a str, formats: Formats<'a>, status: Status) -> Self {
        Self {
            sql,
            formats,
            status,
            response: Response::new(),
            rows: RowLayout::default(),
            copy: None,
            copied_rows: None,
            quotable: Quotable::default(),
            ended: 0,
            batch: None,
        }
    }

    /// `copied` is the table of a COPY, if the server was asked about it.
    pub(crate) fn knowing(self, copied: Option<&[Column]>, quotable: Quotable) -> Self {
        let copy = copied.map(|table| CopyLayout::of(self.sql, Some(table)));
        Self {
            copy,
            quotable,
            ..self
        }
    }

    pub(crate) fn record(mut self, messages: Vec<Backend>) -> Response {
        let is_bound = messages.contains(&Backend::BindComplete);
        if matches!(self.formats, Formats::Binding(_)) && !is_bound {
            self.response.headers.append(key::FAILED_AT, "bind");
        }
        let mut messages = messages.into_iter().peekable();
        while let Some(message) = messages.next() {
            let Backend::ParameterStatus { name, value } = message else {
                let is_last = messages
                    .peek()
                    .is_none_or(|next| matches!(next, Backend::Ready(_)));
                self.add(message, is_last);
                continue;
            };
            self.chunk(key::SETTINGS, |out| {
                let mut settings = ObjectWriter::new(out);
                settings.text(&name, &value);
                while let Some(Backend::ParameterStatus { name, value }) = messages.peek() {
                    settings.text(name, value);
                    messages.next();
                }
            });
        }
        self.end_batch(|_| {});
        self.response
    }

    fn add(&mut self, message: Backend, is_last: bool) {
        match message {
            Backend::ParameterDescription(types) if !types.is_empty() => {
                let headers = &mut self.response.headers;
                headers.append(header::PARAMETERS, types_text(&types));
            }
            Backend::RowDescription(mut fields) => {
                self.rows = RowLayout::of_columns(&fields).with_sources(self.sources(&fields));
                if !matches!(self.formats, Formats::Stored) {
                    fields
                        .iter_mut()
                        .for_each(|field| field.format = Format::Text);
                }
                self.response
                    .headers
                    .append(header::COLUMNS, columns_text(&fields));
                self.batch = (!is_last).then(|| (key::ROWS, Vec::new()));
            }
            Backend::DataRow(row) => {
                let values = FieldReader(row).list(FieldReader::value);
                let mut items = self.next_item(key::ROWS);
                self.rows
                    .write_json(&values.unwrap_or_default(), &mut items);
                self.batch = Some((key::ROWS, items));
            }
            Backend::CopyData(line) => {
                let mut items = self.next_item(key::DATA);
                let copy = self
                    .copy
                    .get_or_insert_with(|| CopyLayout::of(self.sql, None));
                copy.write_json(&line, self.copied_rows.as_ref(), &mut items);
                self.batch = Some((key::DATA, items));
            }
            Backend::CommandComplete(tag) => {
                self.ended += 1;
                self.end_result(|end| end.text(key::COMMAND, &tag));
            }
            Backend::EmptyQuery => self.end_result(|end| end.text(key::COMMAND, "")),
            Backend::PortalSuspended => {
                self.end_result(|end| end.key(key::SUSPENDED).extend(b"true"))
            }
            Backend::Error(error) => {
                self.status = self.status.after_error();
                let mut json = Vec::new();
                diagnostic::write_json(&error, &self.quotable, self.copy.as_ref(), &mut json);
                self.chunk(key::ERROR, |out| out.extend(json));
            }
            Backend::Notice(notice) => {
                self.chunk(key::NOTICE, |out| {
                    diagnostic::write_json(&notice, &Quotable::default(), None, out)
                });
            }
            Backend::Notification {
                channel, payload, ..
            } => {
                self.end_batch(|_| {});
                self.response
                    .chunks
                    .push(notification_chunk(&channel, &payload, true));
            }
            Backend::CopyIn(shape) => self.chunk(key::COPY_IN, |out| write_shape(shape, out)),
            Backend::CopyOut(shape) => {
                let copy = self.copy.as_ref().filter(|own| {
                    shape.format == Format::Binary
                        && own.columns.len() == usize::from(shape.columns)
                });
                if let Some(copy) = copy.filter(|_| self.copied_rows.is_none()) {
                    self.response
                        .headers
                        .append(key::COPY_COLUMNS, columns_text(&copy.columns));
                    self.copied_rows = Some(copy.binary_rows());
                }
                self.chunk(key::COPY_OUT, |out| write_shape(shape, out));
            }
            Backend::Ready(status) if status != self.status => {
                self.response
                    .headers
                    .append(key::TRANSACTION, status_name(status));
            }
            _ => {}
        }
    }

    /// For each column of the next result, the secret's column in it that its name does not show.
    fn sources(&self, fields: &[Field]) -> Vec<Option<String>> {
        let tokens = tokens(self.sql);
        let statement = statements(&tokens).nth(self.ended).unwrap_or_default();
        let source = |(source, field): (Option<&str>, &Field)| {
            source
                .filter(|_| field.ty.name() != "bool" && !ends_in_secret(&field.name))
                .map(str::to_owned)
        };
        secret_sources(statement, fields.len())
            .into_iter()
            .zip(fields)
            .map(source)
            .collect()
    }

    /// The items that one more is to be written after.
    fn next_item(&mut self, key: &str) -> Vec<u8> {
        let is_full = |(open, items): &(&str, Vec<u8>)| *open != key || items.len() >= CHUNK_SIZE;
        if self.batch.as_ref().is_some_and(is_full) {
            self.end_batch(|_| {});
        }
        let (_, mut items) = self.batch.take().unwrap_or_default();
        if !items.is_empty() {
            items.push(b',');
        }
        items
    }

    fn end_batch(&mut self, end: impl FnOnce(&mut ObjectWriter<'_>)) {
        if self.batch.is_some() {
            self.end_result(end);
        }
    }

    /// Adds a chunk with any items so far, and then the members that `end` writes.
    fn end_result(&mut self, end: impl FnOnce(&mut ObjectWriter<'_>)) {
        let chunk = json::object(|object| {
            if let Some((key, items)) = self.batch.take() {
                json::write_array([items], object.key(key), |items, out| out.extend(items));
            }
            end(object);
        });
        self.response.chunks.push(chunk.into());
    }

    fn chunk(&mut self, key: &str, value: impl FnOnce(&mut Vec<u8>)) {
        self.end_batch(|_| {});
        self.end_result(|object| value(object.key(key)));
    }
}

fn write_shape(shape: CopyShape, out: &mut Vec<u8>) {
    let mut object = ObjectWriter::new(out);
    object.text("format", format_name(shape.format));
    object
        .key("columns")
        .extend(shape.columns.to_string().bytes());
}

/// Process ids differ on every run, so all that is kept is whether the listener sent it itself.
pub(crate) fn notification_chunk(channel: &str, payload: &str, is_own: bool) -> Bytes {
    let chunk = json::object(|chunk| {
        let mut notification = ObjectWriter::new(chunk.key(key::NOTIFICATION));
        notification.text("channel", channel);
        notification.text("payload", payload);
        notification.text("sender", if is_own { "self" } else { "other" });
    });
    chunk.into()
}
