//! A result's columns as one line: `id int(11) not-null from:users, total decimal(12,2)`.
//!
//! They are not JSON, where the type of a column `password` would be taken for a password.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use crate::wire::mysql::packets::Column;

/// What is percent-encoded in a name.
const RESERVED: &AsciiSet = &CONTROLS.add(b' ').add(b',').add(b'%');
const SEPARATOR: &str = ", ";

/// The types from 0 on, and from 245 on. Any other is written as its number.
const TYPES: [(u8, &str); 2] = [
    (
        0,
        "old-decimal tinyint smallint int float double null timestamp bigint mediumint date time datetime year new-date old-varchar bit",
    ),
    (
        245,
        "json decimal enum set tinyblob mediumblob longblob blob varchar char geometry",
    ),
];

/// A column's flags, from the lowest bit on.
const FLAGS: &str = "not-null primary unique indexed long unsigned zerofill binary enum auto-increment \
                     timestamp set no-default on-update in-index numeric";

fn types() -> impl Iterator<Item = (u8, &'static str)> {
    TYPES
        .into_iter()
        .flat_map(|(first, names)| (first..=u8::MAX).zip(names.split(' ')))
}

fn flags() -> impl Iterator<Item = (u16, &'static str)> {
    (0..16).map(|bit| 1 << bit).zip(FLAGS.split(' '))
}

pub(super) fn to_text(columns: &[Column]) -> String {
    Vec::from_iter(columns.iter().map(column_text)).join(SEPARATOR)
}

fn column_text(column: &Column) -> String {
    let encoded = |name| utf8_percent_encode(name, RESERVED);
    let ty = types().find(|(code, _)| *code == column.code);
    let ty = ty.map_or_else(|| column.code.to_string(), |(_, name)| name.into());
    let decimals = match column.decimals {
        0 => String::new(),
        decimals => format!(",{decimals}"),
    };
    let mut words = vec![format!(
        "{} {ty}({}{decimals})",
        encoded(&column.name),
        column.length
    )];
    words.extend(
        flags()
            .filter(|(bit, _)| column.flags & bit != 0)
            .map(|(_, name)| name.into()),
    );
    if column.collation != Column::BINARY {
        words.push(format!("collation:{}", column.collation));
    }
    for (label, name, usual) in [
        ("from", &column.table, ""),
        ("table", &column.real_table, &column.table),
        ("column", &column.real_name, usual_real_name(column)),
    ] {
        if name != usual {
            words.push(format!("{label}:{}", encoded(name)));
        }
    }
    words.join(" ")
}

/// An expression has none.
fn usual_real_name(column: &Column) -> &str {
    if column.table.is_empty() {
        ""
    } else {
        &column.name
    }
}

pub(super) fn parse(text: &str) -> Result<Vec<Column>, String> {
    let column = |text: &str| {
        parse_column(text)
            .ok_or_else(|| format!("`{text}` is not written like `id int(11) not-null`"))
    };
    text.split_terminator(SEPARATOR).map(column).collect()
}

fn parse_column(text: &str) -> Option<Column> {
    let decoded = |name| percent_decode_str(name).decode_utf8_lossy().into_owned();
    let mut words = text.split(' ');
    let name = decoded(words.next()?);
    let (ty, sizes) = words.next()?.strip_suffix(')')?.split_once('(')?;
    let (length, decimals) = sizes.split_once(',').unwrap_or((sizes, "0"));
    let mut column = Column {
        name,
        code: types()
            .find(|(_, own)| *own == ty)
            .map(|(code, _)| code)
            .or(ty.parse().ok())?,
        length: length.parse().ok()?,
        decimals: decimals.parse().ok()?,
        collation: Column::BINARY,
        ..Column::default()
    };
    let (mut real_table, mut real_name) = (None, None);
    for word in words {
        match word.split_once(':') {
            Some(("collation", number)) => column.collation = number.parse().ok()?,
            Some(("from", name)) => column.table = decoded(name),
            Some(("table", name)) => real_table = Some(decoded(name)),
            Some(("column", name)) => real_name = Some(decoded(name)),
            _ => column.flags |= flags().find(|(_, own)| *own == word)?.0,
        }
    }
    column.real_table = real_table.unwrap_or_else(|| column.table.clone());
    column.real_name = real_name.unwrap_or_else(|| usual_real_name(&column).into());
    Some(column)
}
