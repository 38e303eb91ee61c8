//! An INSERT that lists no columns, with the list that its table has. Its values then have names.

use crate::protocol::sql::{Dialect, named_strings, with_columns};

/// A statement's text with such lists, if the server has told of any.
#[derive(Default)]
pub(crate) struct Listing {
    text: Option<String>,
    /// Whether the lists give a string its name.
    names_a_string: bool,
}

impl Listing {
    /// Each list comes with its place in `sql`.
    pub(crate) fn new(dialect: Dialect, sql: &str, lists: &[(usize, Vec<&str>)]) -> Self {
        if lists.is_empty() {
            return Self::default();
        }
        let text = with_columns(sql, lists);
        Self {
            names_a_string: named_strings(dialect, &text).len() > named_strings(dialect, sql).len(),
            text: Some(text),
        }
    }

    /// The text that says most about the values of `sql`.
    pub(crate) fn text<'a>(&'a self, sql: &'a str) -> &'a str {
        self.text.as_deref().unwrap_or(sql)
    }

    /// The text that is stored. It has the lists only if redaction needs them.
    pub(crate) fn target<'a>(&'a self, sql: &'a str) -> &'a str {
        if self.names_a_string {
            self.text(sql)
        } else {
            sql
        }
    }
}
