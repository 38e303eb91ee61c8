//! From a stored response to the messages that a client gets.

use std::collections::VecDeque;
use std::sync::Arc;

use bytes::BytesMut;

use super::columns::{parse_columns, parse_types};
use super::copy::CopyLayout;
use super::diagnostic;
use super::row::{RowLayout, Tolerance};
use super::vocabulary::{self as key, format_name, status_name};
use crate::exchange::Response;
use crate::protocol::sql::header;
use crate::wire::postgres::messages::{
    Backend, CopyShape, Field, FieldWriter, Format, Status, put_message,
};
use crate::wire::postgres::value::Codec;
use crate::wire::sql::ResultLayout;
use crate::wire::{json, sql};

/// The formats are absent where the server has chosen them.
pub(crate) type Layouts = sql::Layouts<Option<Vec<Format>>, Field, Codec>;

/// Who decides whether a result's values are text or binary.
#[derive(Clone, Copy)]
pub(crate) enum Formats<'a> {
    /// The server, as for a simple query. The columns then say which.
    Stored,
    /// The client, which is binding a portal in this call.
    Binding(&'a [Format]),
    /// The client, when it bound the portal earlier.
    Bound(&'a [Format]),
}

/// Reads one response. Its errors say what is wrong with it.
pub(crate) struct Loader<'a> {
    sql: &'a str,
    formats: Formats<'a>,
    /// The id of the session's own process.
    process: u32,
    messages: Vec<Backend>,
    /// The columns of the results that have not started yet.
    columns: VecDeque<String>,
    /// Set from a result's first rows to its end.
    rows: Option<Arc<ResultLayout<Field, Codec>>>,
    layouts: &'a mut Layouts,
    /// Set from the start of a COPY's data to its end.
    copy: Option<(CopyLayout, CopyShape)>,
    /// The rows of a binary COPY.
    copied_rows: Option<RowLayout>,
    tolerance: Tolerance,
}

impl<'a> Loader<'a> {
    pub(crate) fn new(
        sql: &'a str,
        formats: Formats<'a>,
        process: u32,
        tolerance: Tolerance,
        layouts: &'a mut Layouts,
    ) -> Self {
        Self {
            sql,
            formats,
            process,
            messages: Vec::new(),
            columns: VecDeque::new(),
            rows: None,
            layouts,
            copy: None,
            copied_rows: None,
            tolerance,
        }
    }

    /// The messages end with `Ready` only if the status is not the one to be expected.
    pub(crate) fn load(mut self, response: &Response) -> Result<Vec<Backend>, String> {
        let mut status = None;
        if matches!(self.formats, Formats::Binding(_)) {
            self.messages.push(Backend::BindComplete);
        }
        for (name, value) in response.headers.iter() {
            let value = String::from_utf8_lossy(value);
            match name {
                header::COLUMNS => self.columns.push_back(value.into_owned()),
                header::PARAMETERS => {
                    self.messages
                        .push(Backend::ParameterDescription(parse_types(&value)));
                }
                key::COPY_COLUMNS => {
                    let fields =
                        parse_columns(&value).ok_or("`copy-columns` is not names with types")?;
                    self.copied_rows = Some(RowLayout::of_columns(&fields));
                }
                key::FAILED_AT => self.messages.clear(),
                key::TRANSACTION => {
                    let known = Status::ALL.into_iter().find(|it| status_name(*it) == value);
                    status = Some(known.ok_or("`transaction` is not idle, open or failed")?);
                }
                _ => {}
            }
        }
        for chunk in &response.chunks {
            let mut members = json::members(chunk).ok_or("a chunk is not a JSON object")?;
            members.sort_by_key(|(name, _)| {
                ![key::ROWS, key::DATA].map(str::as_bytes).contains(&&**name)
            });
            for (name, value) in members {
                self.member(&String::from_utf8_lossy(&name), value)?;
            }
        }
        // A description has columns and no rows.
        if !self.columns.is_empty() {
            self.start_result()?;
        }
        self.messages.extend(status.map(Backend::Ready));
        Ok(self.messages)
    }

    fn member(&mut self, name: &str, value: &[u8]) -> Result<(), String> {
        let unreadable = || format!("`{name}` does not hold what it should");
        if name == key::DATA {
            let (copy, shape) = self.copy.as_ref().ok_or_else(unreadable)?;
            let rows = self
                .copied_rows
                .as_ref()
                .filter(|_| shape.format == Format::Binary);
            let items = json::items(value).ok_or_else(unreadable)?;
            let data = copy.decode(&items, (shape.columns.into(), rows), self.tolerance)?;
            self.messages
                .extend(data.into_iter().map(|own| Backend::CopyData(own.into())));
            return Ok(());
        }
        if name != key::ROWS {
            return self.event(name, value).ok_or_else(unreadable);
        }
        let layout = self.rows.take().map_or_else(|| self.start_result(), Ok)?;
        let mut framed = BytesMut::new();
        for row in json::items(value).ok_or_else(unreadable)? {
            let values = layout.rows.decode(row, self.tolerance)?;
            put_message(&mut framed, b'D', |out| {
                out.put_list(&values, |out, value| out.put_value(value.as_deref()));
            });
        }
        self.messages.push(Backend::FramedRows(framed.freeze()));
        self.rows = Some(layout);
        Ok(())
    }

    fn start_result(&mut self) -> Result<Arc<ResultLayout<Field, Codec>>, String> {
        let columns = self.columns.pop_front().ok_or("rows have no `columns`")?;
        let formats = match self.formats {
            Formats::Binding(formats) | Formats::Bound(formats) => Some(formats),
            Formats::Stored => None,
        };
        let parse = |columns: &str| {
            let mut fields = parse_columns(columns).ok_or("`columns` is not names with types")?;
            for (index, field) in fields.iter_mut().enumerate() {
                field.format = formats.map_or(field.format, |formats| Format::at(formats, index));
            }
            let rows = RowLayout::of_columns(&fields);
            Ok(ResultLayout {
                columns: fields,
                rows,
            })
        };
        let layout = self
            .layouts
            .get(columns, formats.map(<[_]>::to_vec), parse)?;
        self.messages
            .push(Backend::RowDescription(layout.columns.clone()));
        Ok(layout)
    }

    /// Any member but rows and data.
    fn event(&mut self, name: &str, value: &[u8]) -> Option<()> {
        let text = |name: &str| {
            let mut members = json::members(value)?.into_iter();
            json::text(members.find(|(key, _)| **key == *name.as_bytes())?.1)
        };
        let shape = || {
            let name = text("format")?;
            let mut formats = [Format::Text, Format::Binary].into_iter();
            Some(CopyShape {
                format: formats.find(|format| format_name(*format) == name)?,
                columns: text("columns")?.parse().ok()?,
            })
        };
        let message = match name {
            key::COMMAND => {
                self.rows = None;
                self.messages
                    .extend(self.copy.take().map(|_| Backend::CopyDone));
                let tag = Some(json::text(value)?).filter(|tag| !tag.is_empty());
                tag.map_or(Backend::EmptyQuery, Backend::CommandComplete)
            }
            key::SUSPENDED => Backend::PortalSuspended,
            key::ERROR => Backend::Error(diagnostic::decode(value)?),
            key::NOTICE => Backend::Notice(diagnostic::decode(value)?),
            key::COPY_IN => Backend::CopyIn(shape()?),
            key::COPY_OUT => {
                self.copy = Some((CopyLayout::of(self.sql, None), shape()?));
                Backend::CopyOut(shape()?)
            }
            key::NOTIFICATION => Backend::Notification {
                process: if text("sender")? == "self" {
                    self.process
                } else {
                    0
                },
                channel: text("channel")?,
                payload: text("payload")?,
            },

            key::SETTINGS => return self.settings(value),
            _ => return None,
        };
        self.messages.push(message);
        Some(())
    }

    fn settings(&mut self, settings: &[u8]) -> Option<()> {
        for (name, value) in json::members(settings)? {
            self.messages.push(Backend::ParameterStatus {
                name: String::from_utf8(name.into_owned()).ok()?,
                value: json::text(value)?,
            });
        }
        Some(())
    }
}
