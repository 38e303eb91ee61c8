//! The data of a COPY, as JSON. A row is an object if its columns are known, so that a password is
//! known for one.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;

use super::columns::Column;
use super::row::{RowLayout, Tolerance};
use super::vocabulary::DATA;
use crate::protocol::postgres::tokens;
use crate::protocol::sql::{Token, name_list, secret_sources, selected};
use crate::protocol::telling::ends_in_secret;
use crate::syntax::json::quote;
use crate::wire::json::{self, ObjectWriter};
use crate::wire::postgres::messages::{Field, FieldReader, FieldWriter, Format};
use crate::wire::postgres::types::Type;

/// What comes before the rows in the binary format, and the item that stands for it.
const BINARY_START: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
const START: &[u8] = br#""start""#;
/// The same for what comes after them.
const BINARY_END: &[u8] = b"\xff\xff";
const END: &[u8] = br#""end""#;

/// How the data of one COPY is cut into fields.
pub(crate) struct CopyLayout {
    /// Empty if they are not known.
    pub(super) columns: Vec<Field>,
    /// Whether the server was asked for them. An older cassette has only what the SQL lists.
    was_asked: bool,
    delimiter: char,
    /// In CSV, a delimiter between two of these is data.
    quote: Option<char>,
}

impl CopyLayout {
    /// `table` is what the server has said of the table that the SQL names.
    pub(crate) fn of(sql: &str, table: Option<&[Column]>) -> Self {
        let tokens = tokens(sql);
        let copy = tokens.rsplit(|token| token.is("copy")).next();
        let is_csv = tokens
            .iter()
            .any(|token| token.is("csv") || matches!(token, Token::Text { written: "csv", .. }));
        let stated = tokens.windows(2).find_map(|pair| match pair {
            [key, Token::Text { written, .. }] if key.is("delimiter") => written.parse().ok(),
            _ => None,
        });
        Self {
            columns: columns(copy.unwrap_or_default(), table.unwrap_or_default()),
            was_asked: table.is_some(),
            delimiter: stated.unwrap_or(if is_csv { ',' } else { '\t' }),
            quote: is_csv.then_some('"'),
        }
    }

    /// A request's body for all that a client has sent, in whatever pieces it came.
    pub(crate) fn body(&self, data: &[u8], format: Format) -> Vec<u8> {
        let rows = (format == Format::Binary && self.was_asked).then(|| self.binary_rows());
        let mut is_quoted = false;
        let lines = data.split_inclusive(|byte| {
            is_quoted ^= self.was_asked && Some(char::from(*byte)) == self.quote;
            *byte == b'\n' && format == Format::Text && !is_quoted
        });
        json::object(|object| {
            json::write_array(lines, object.key(DATA), |line, out| {
                self.write_json(line, rows.as_ref(), out)
            });
        })
    }

    /// How its rows are written in the binary format.
    pub(super) fn binary_rows(&self) -> RowLayout {
        RowLayout::of_columns(&self.columns)
    }

    /// Writes the items for a line of text, or for binary data if it has `rows`.
    pub(super) fn write_json(&self, line: &[u8], rows: Option<&RowLayout>, out: &mut Vec<u8>) {
        if let Some(items) = rows.and_then(|rows| self.binary_items(line, rows)) {
            return out.extend(items.join(&b','));
        }
        let text = str::from_utf8(line)
            .ok()
            .filter(|text| rows.is_none() && !text.contains('\0'));
        let Some(text) = text else {
            return json::write_array([line], out, |line, out| {
                ObjectWriter::new(out).text("base64", &STANDARD.encode(line));
            });
        };
        let fields = text.strip_suffix('\n').map(|text| self.fields(text));
        let names = self.columns.iter().map(|column| column.name.as_str());
        let is_heading =
            |fields: &[&str]| self.was_asked && names.clone().eq(fields.iter().copied());
        let Some(fields) = fields.filter(|own| own.len() == self.columns.len() && !is_heading(own))
        else {
            return quote(line, out);
        };
        let mut object = ObjectWriter::new(out);
        for (name, field) in names.zip(fields) {
            object.text(name, field);
        }
    }

    /// `None` unless the data is whole rows of these columns.
    fn binary_items(&self, data: &[u8], rows: &RowLayout) -> Option<Vec<Vec<u8>>> {
        let rest = data.strip_prefix(BINARY_START);
        let mut items = Vec::from_iter(rest.map(|_| START.to_vec()));
        let mut reader = FieldReader(Bytes::copy_from_slice(rest.unwrap_or(data)));
        while !reader.0.is_empty() && reader.0 != BINARY_END {
            let values = reader.list(FieldReader::value).ok();
            let mut item = Vec::new();
            rows.write_json(
                &values.filter(|own| own.len() == self.columns.len())?,
                &mut item,
            );
            items.push(item);
        }
        items.extend((reader.0 == BINARY_END).then(|| END.to_vec()));
        (!items.is_empty()).then_some(items)
    }

    /// The messages for some items. Text has `count` columns, and binary data has `rows`.
    pub(super) fn decode(
        &self,
        items: &[&[u8]],
        (count, rows): (usize, Option<&RowLayout>),
        tolerance: Tolerance,
    ) -> Result<Vec<Vec<u8>>, String> {
        let unreadable = || format!("`{DATA}` does not hold what it should");
        let texts = |object| -> Option<Vec<String>> {
            let members = json::members(object)?;
            members.iter().map(|(_, value)| json::text(value)).collect()
        };
        let opaque = |item| {
            STANDARD
                .decode(texts(json::items(item)?.first()?)?.concat())
                .ok()
        };
        let mut messages = Vec::new();
        let mut message = Vec::new();
        for &item in items {
            match (item, rows) {
                ([b'[', ..], _) => message.extend(opaque(item).ok_or_else(unreadable)?),
                // A client expects it in one message with what follows.
                (START, Some(_)) => {
                    message.extend(BINARY_START);
                    continue;
                }
                (END, Some(_)) => message.extend(BINARY_END),
                (_, Some(rows)) => {
                    let values = rows.decode(item, tolerance)?;
                    message.put_list(&values, |out, value| out.put_value(value.as_deref()));
                }
                ([b'{', ..], None) => {
                    let fields = texts(item).ok_or_else(unreadable)?;
                    if fields.len() < count && !tolerance.absent_values {
                        return Err(format!(
                            "a row has only {} of its {count} columns",
                            fields.len()
                        ));
                    }
                    message.extend((fields.join(&self.delimiter.to_string()) + "\n").bytes());
                }
                _ => message.extend(json::text(item).ok_or_else(unreadable)?.bytes()),
            }
            messages.push(std::mem::take(&mut message));
        }
        messages.extend((!message.is_empty()).then_some(message));
        Ok(messages)
    }

    /// The fields as they are written, with their quotes and escapes.
    pub(super) fn fields<'l>(&self, line: &'l str) -> Vec<&'l str> {
        let mut is_quoted = false;
        let is_delimiter = |character| {
            is_quoted ^= Some(character) == self.quote;
            character == self.delimiter && !is_quoted
        };
        line.split(is_delimiter).collect()
    }
}

/// The columns of the COPY that has these tokens after its first word.
fn columns(copy: &[Token<'_>], table: &[Column]) -> Vec<Field> {
    let field = |name: &str, is_column: bool| {
        let own = table
            .iter()
            .find(|own| is_column && own.field.name.eq_ignore_ascii_case(name));
        Field {
            name: name.to_owned(),
            ty: own.map_or_else(|| Type::named("unknown"), |own| own.field.ty.clone()),
            modifier: -1,
            format: Format::Binary,
        }
    };
    let whole = |column: &Column| field(&column.field.name, true);
    if let [Token::Symbol("("), query @ ..] = copy {
        let items = selected(query).into_iter();
        let mut fields: Vec<_> = items
            .flat_map(|(name, is_column)| match name {
                "*" => table.iter().map(whole).collect(),
                _ => vec![field(name, is_column)],
            })
            .collect();
        let sources = secret_sources(query, fields.len());
        // These names reach no client, so the one that says more is taken.
        for (field, source) in fields.iter_mut().zip(sources) {
            if let Some(source) = source.filter(|_| !ends_in_secret(&field.name)) {
                field.name = source.to_owned();
            }
        }
        return fields;
    }
    let list = copy.splitn(2, |token| *token == Token::Symbol("(")).nth(1);
    let is_of_columns = |rest: &[Token<'_>]| {
        rest.first()
            .is_some_and(|next| next.is_any(&["from", "to"]))
    };
    match list
        .and_then(name_list)
        .filter(|(_, rest)| is_of_columns(rest))
    {
        Some((names, _)) => names.into_iter().map(|name| field(name, true)).collect(),
        None => table
            .iter()
            .filter(|own| !own.is_generated)
            .map(whole)
            .collect(),
    }
}
