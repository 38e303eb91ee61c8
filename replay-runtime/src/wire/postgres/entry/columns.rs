//! Columns and types as one line: `id int4, name varchar(20)`.
//!
//! They are not JSON, where the type of a column `password` would be taken for a password.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use crate::wire::postgres::messages::{Field, Format};
use crate::wire::postgres::types::Type;

/// What is percent-encoded in a name.
const RESERVED: &AsciiSet = &CONTROLS.add(b' ').add(b',').add(b'(').add(b'%');

const SEPARATOR: &str = ", ";
const BINARY: &str = " binary";

/// The server adds the size of a value's header to the modifiers of these types.
const HEADER_SIZE: i32 = 4;
const WITH_HEADER: [&str; 3] = ["varchar", "bpchar", "numeric"];

/// One column of a table.
#[derive(Clone)]
pub(crate) struct Column {
    pub(crate) field: Field,
    /// A COPY that lists no columns leaves it out.
    pub(crate) is_generated: bool,
}

pub(crate) fn columns_text(fields: &[Field]) -> String {
    let column = |field: &Field| {
        let name = utf8_percent_encode(&field.name, RESERVED);
        let ty = utf8_percent_encode(field.ty.name(), RESERVED);
        let modifier = modifier_text(&field.ty, field.modifier);
        let format = match field.format {
            Format::Text => "",
            Format::Binary => BINARY,
        };
        format!("{name} {ty}{modifier}{format}")
    };
    fields
        .iter()
        .map(column)
        .collect::<Vec<_>>()
        .join(SEPARATOR)
}

pub(crate) fn parse_columns(text: &str) -> Option<Vec<Field>> {
    let column = |text: &str| {
        let (name, rest) = text.split_once(' ')?;
        let (rest, format) = match rest.strip_suffix(BINARY) {
            Some(rest) => (rest, Format::Binary),
            None => (rest, Format::Text),
        };
        let mut parts = rest.trim_end_matches(')').splitn(2, '(');
        let ty = parse_type(parts.next()?);
        Some(Field {
            name: percent_decode_str(name).decode_utf8_lossy().into_owned(),
            modifier: parts
                .next()
                .map_or(Some(-1), |text| parse_modifier(&ty, text))?,
            ty,
            format,
        })
    };
    text.split_terminator(SEPARATOR).map(column).collect()
}

pub(crate) fn types_text(types: &[Type]) -> String {
    let name = |ty: &Type| utf8_percent_encode(ty.name(), RESERVED).to_string();
    types.iter().map(name).collect::<Vec<_>>().join(SEPARATOR)
}

pub(super) fn parse_types(text: &str) -> Vec<Type> {
    text.split_terminator(SEPARATOR).map(parse_type).collect()
}

fn parse_type(text: &str) -> Type {
    Type::named(&percent_decode_str(text).decode_utf8_lossy())
}

fn header_size(ty: &Type) -> i32 {
    let has_header = WITH_HEADER.contains(&ty.name().trim_end_matches("[]"));
    if has_header { HEADER_SIZE } else { 0 }
}

fn modifier_text(ty: &Type, modifier: i32) -> String {
    if modifier < 0 {
        return String::new();
    }
    match modifier - header_size(ty) {
        both if ty.name() == "numeric" => format!("({},{})", both >> 16, both & 0xffff),
        only => format!("({only})"),
    }
}

fn parse_modifier(ty: &Type, text: &str) -> Option<i32> {
    let (high, low) = text.split_once(',').unwrap_or(("0", text));
    let both = i32::from(high.parse::<i16>().ok()?) << 16 | low.parse::<i32>().ok()?;
    both.checked_add(header_size(ty))
}
