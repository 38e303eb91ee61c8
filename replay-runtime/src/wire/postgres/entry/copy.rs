//! The data of a COPY, as JSON.
//!
//! A line is an object if the statement lists its columns, so that a password is known for one.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::vocabulary::DATA;
use crate::protocol::postgres::{Token, name_list, tokens};
use crate::syntax::json::quote;
use crate::wire::postgres::json::{self, ObjectWriter};
use crate::wire::postgres::messages::Format;

/// How the lines of one COPY are cut into fields.
pub(crate) struct CopyLayout {
    /// Empty if the statement lists none.
    columns: Vec<String>,
    delimiter: char,
    /// In CSV, a delimiter between two of these is data.
    quote: Option<char>,
}

impl CopyLayout {
    pub(crate) fn of(sql: &str) -> Self {
        let tokens = tokens(sql);
        let copy = tokens.rsplit(|token| token.is("copy")).next();
        let mut before_list = copy
            .unwrap_or_default()
            .splitn(2, |token| *token == Token::Symbol("("));
        let list = before_list.nth(1).and_then(name_list);
        let columns = list.filter(|(_, rest)| {
            rest.first()
                .is_some_and(|next| next.is_any(&["from", "to"]))
        });
        let columns = columns.map_or(Vec::new(), |(names, _)| names);
        let is_csv = tokens
            .iter()
            .any(|token| token.is("csv") || matches!(token, Token::Text { written: "csv", .. }));
        let stated = tokens.windows(2).find_map(|pair| match pair {
            [key, Token::Text { written, .. }] if key.is("delimiter") => written.parse().ok(),
            _ => None,
        });
        Self {
            columns: columns.into_iter().map(str::to_owned).collect(),
            delimiter: stated.unwrap_or(if is_csv { ',' } else { '\t' }),
            quote: is_csv.then_some('"'),
        }
    }

    /// A request's body for all that a client has sent, in whatever pieces it came.
    pub(crate) fn body(&self, data: &[u8], format: Format) -> Vec<u8> {
        let lines = data.split_inclusive(|byte| *byte == b'\n' && format == Format::Text);
        json::object(|object| {
            json::write_array(lines, object.key(DATA), |line, out| {
                self.write_json(line, out)
            });
        })
    }

    pub(super) fn write_json(&self, line: &[u8], out: &mut Vec<u8>) {
        let Some(text) = str::from_utf8(line)
            .ok()
            .filter(|text| !text.contains('\0'))
        else {
            return json::write_array([line], out, |line, out| {
                ObjectWriter::new(out).text("base64", &STANDARD.encode(line));
            });
        };
        let fields = text.strip_suffix('\n').map(|text| self.fields(text));
        let Some(fields) = fields.filter(|fields| fields.len() == self.columns.len()) else {
            return quote(line, out);
        };
        let mut object = ObjectWriter::new(out);
        for (column, field) in self.columns.iter().zip(fields) {
            object.text(column, field);
        }
    }

    pub(super) fn decode(&self, json: &[u8]) -> Option<Vec<u8>> {
        let texts = |object| -> Option<Vec<String>> {
            let members = json::members(object)?;
            members.iter().map(|(_, value)| json::text(value)).collect()
        };
        match json.first()? {
            b'[' => STANDARD
                .decode(texts(json::items(json)?.first()?)?.concat())
                .ok(),
            b'{' => Some((texts(json)?.join(&self.delimiter.to_string()) + "\n").into()),
            _ => json::text(json).map(Vec::from),
        }
    }

    /// The fields as they are written, with their quotes and escapes.
    fn fields<'l>(&self, line: &'l str) -> Vec<&'l str> {
        let mut is_quoted = false;
        let is_delimiter = |character| {
            is_quoted ^= Some(character) == self.quote;
            character == self.delimiter && !is_quoted
        };
        line.split(is_delimiter).collect()
    }
}
