//! The names of a message's fields, and the header in which they go along with it.
//!
//! The header lists types between `;`, the message's own first, and their fields between `,`. In
//! `2=kvs*>1`, field 2 is named `kvs`, is repeated, and holds the type at position 1. Several such
//! lists may stand between `|`, each with the names of some fields. A cassette's file does not have
//! the header, since its bodies show the names.

use std::collections::BTreeMap;
use std::fmt;

/// It is never sent, to a service or to a client.
pub(crate) const NAMES_HEADER: &str = "protobuf-names";

/// What is known of one field.
#[derive(Clone, Default)]
pub(crate) struct FieldName {
    pub(crate) name: String,
    pub(crate) is_repeated: bool,
    /// The position of its type, if it is a message.
    pub(crate) message: Option<usize>,
}

/// The types of a message and of those inside it.
#[derive(Default)]
pub(crate) struct Names {
    pub(crate) types: Vec<BTreeMap<u64, FieldName>>,
    /// The positions of the types that describe the message itself.
    pub(super) roots: Vec<usize>,
}

impl Names {
    /// What can't be read is left out.
    pub(crate) fn parse(text: &str) -> Self {
        let mut names = Self::default();
        for list in text.split('|').filter(|list| !list.is_empty()) {
            let offset = names.types.len();
            names.roots.push(offset);
            let fields = |own: &str| {
                own.split(',')
                    .filter_map(|field| parse_field(field, offset))
                    .collect()
            };
            names.types.extend(list.split(';').map(fields));
        }
        names
    }

    /// What the types at these positions say of a field.
    pub(super) fn of<'n>(
        &'n self,
        types: &'n [usize],
        number: u64,
    ) -> impl Iterator<Item = &'n FieldName> {
        types
            .iter()
            .filter_map(move |own| self.types.get(*own)?.get(&number))
    }
}

fn parse_field(text: &str, offset: usize) -> Option<(u64, FieldName)> {
    let (number, rest) = text.split_once('=')?;
    let (name, message) = match rest.split_once('>') {
        Some((name, position)) => (name, Some(offset.checked_add(position.parse().ok()?)?)),
        None => (rest, None),
    };
    let field = FieldName {
        name: name.trim_end_matches('*').to_owned(),
        is_repeated: name.ends_with('*'),
        message,
    };
    Some((number.parse().ok()?, field)).filter(|(_, field)| field.is_plain())
}

impl FieldName {
    fn is_plain(&self) -> bool {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        !self.name.is_empty() && self.name.bytes().all(is_allowed)
    }
}

impl fmt::Display for Names {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let write = |(number, field): (&u64, &FieldName)| {
            let repeated = if field.is_repeated { "*" } else { "" };
            let message = field.message.map(|position| format!(">{position}"));
            format!(
                "{number}={}{repeated}{}",
                field.name,
                message.unwrap_or_default()
            )
        };
        let types = self.types.iter().map(|fields| {
            let plain = fields.iter().filter(|(_, field)| field.is_plain());
            Vec::from_iter(plain.map(write)).join(",")
        });
        f.write_str(Vec::from_iter(types).join(";").trim_end_matches(';'))
    }
}
