//! The line by which a cassette names a shared set-up file.

use super::diagnose::Flaw;
use super::read_values::{Read, map, text};
use crate::cassette::set_up::Values;
use crate::exchange::digest;
use crate::syntax::json::Cursor;
use crate::syntax::json::writer::JsonWriter;
use crate::values::placeholder::{Form, Placeholder};

/// The name of the folder that holds set-up files.
pub(in crate::cassette) const FOLDER: &str = "set-up";
const EXTENSION: &str = ".json";
const DIGITS: usize = 16;
/// How long a name is, with its folder.
pub(in crate::cassette) const NAME_LENGTH: usize = FOLDER.len() + 1 + DIGITS + EXTENSION.len();

/// Stands for the entries of a set-up file.
#[derive(Clone, Default)]
pub(super) struct Reference {
    /// Such as `set-up/5f0c6a3e9b1d47c2.json`.
    pub(super) name: String,
    pub(super) values: Values,
}

/// The name of the set-up file that holds this JSON. Spacing and line ends don't count.
pub(in crate::cassette) fn name_of(file: &[u8]) -> Option<String> {
    let mut cursor = Cursor::new(file.strip_prefix(b"\xef\xbb\xbf").unwrap_or(file));
    let compact = cursor.compact().ok().filter(|_| cursor.at_end())?;
    Some(format!(
        "{FOLDER}/{}{EXTENSION}",
        &digest(&compact)[..DIGITS]
    ))
}

/// Whether a set-up file could have this name. No such name leads out of its folder.
pub(in crate::cassette) fn is_name(name: &str) -> bool {
    let digits = || {
        name.strip_prefix(FOLDER)?
            .strip_prefix('/')?
            .strip_suffix(EXTENSION)
    };
    digits()
        .is_some_and(|own| own.len() == DIGITS && own.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

pub(super) fn read_name(cursor: &mut Cursor<'_>) -> Read<String> {
    let at = cursor.position();
    let problem = "`set_up` is a name such as \"set-up/5f0c6a3e9b1d47c2.json\"";
    Some(text(cursor)?)
        .filter(|own| is_name(own))
        .ok_or_else(|| Flaw::new(at, problem))
}

pub(super) fn read_values(cursor: &mut Cursor<'_>) -> Read<Values> {
    let at = cursor.position();
    let mut values = Values::default();
    for (name, value) in map(cursor, &mut |cursor, name| Ok((name, text(cursor)?)))? {
        match [&name, &value].map(|own| Placeholder::parse(own.as_bytes())) {
            [Some(shared), Some(own)] => drop(values.placeholders.insert(shared, own)),
            [None, _] if value.len() <= Values::LONGEST => drop(values.blanks.insert(name, value)),
            _ => {
                let problem = format!(
                    "`with` gives a placeholder for a placeholder, and up to {} bytes for a blank",
                    Values::LONGEST
                );
                return Err(Flaw::new(at, problem));
            }
        }
    }
    Ok(values)
}

pub(super) fn write(writer: &mut JsonWriter, Reference { name, values }: &Reference) {
    writer.inline_object(|writer| {
        writer.key("set_up").text(name);
        if values.blanks.is_empty() && values.placeholders.is_empty() {
            return;
        }
        writer.key("with").inline_object(|writer| {
            for (blank, value) in &values.blanks {
                writer.key(blank).text(value);
            }
            for (shared, own) in &values.placeholders {
                writer
                    .key(&shared.spell(Form::Text))
                    .text(&own.spell(Form::Text));
            }
        });
    });
}
