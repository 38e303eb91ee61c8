//! An error or a notice as a JSON object.

use super::copy::CopyLayout;
use super::quoted::{self, Quotable, in_copy_context, shows_row};
use crate::wire::json::{self, ObjectWriter};
use crate::wire::postgres::messages::Diagnostic;

/// The fields that are stored. The server's source file and line are not: each release moves them.
const FIELDS: [(u8, &str); 16] = [
    (b'V', "severity"),
    (b'S', "localized_severity"),
    (b'C', "code"),
    (b'M', "message"),
    (b'D', "detail"),
    (b'H', "hint"),
    (b'P', "position"),
    (b'p', "internal_position"),
    (b'q', "internal_query"),
    (b'W', "where"),
    (b's', "schema"),
    (b't', "table"),
    (b'c', "column"),
    (b'd', "data_type"),
    (b'n', "constraint"),
    (b'R', "routine"),
];

pub(super) fn write_json(
    diagnostic: &Diagnostic,
    known: &Quotable,
    copy: Option<&CopyLayout>,
    out: &mut Vec<u8>,
) {
    let mut object = ObjectWriter::new(out);
    for (letter, name) in FIELDS {
        let is_implied = letter == b'S' && diagnostic.get(b'S') == diagnostic.get(b'V');
        if let Some(value) = diagnostic.get(letter).filter(|_| !is_implied) {
            // A temporary schema is named for whichever process the session has.
            let is_temporary = letter == b's' && value.starts_with("pg_temp_");
            let value = if is_temporary { "pg_temp" } else { value };
            let values = match (letter, copy) {
                (b'D', _) => known.in_detail(value, shows_row(diagnostic)),
                (b'W', Some(copy)) => in_copy_context(value, copy),
                _ => Vec::new(),
            };
            quoted::write_json(value, &values, object.key(name));
        }
    }
}

pub(super) fn decode(json: &[u8]) -> Option<Diagnostic> {
    let mut diagnostic = Diagnostic(Vec::new());
    for (key, value) in json::members(json)? {
        let (letter, _) = FIELDS.iter().find(|(_, name)| *name.as_bytes() == *key)?;
        diagnostic.0.push((*letter, quoted::decode(value)?));
    }
    if diagnostic.get(b'S').is_none() {
        let severity = diagnostic.get(b'V').unwrap_or("ERROR").to_owned();
        diagnostic.0.insert(0, (b'S', severity));
    }
    Some(diagnostic)
}
