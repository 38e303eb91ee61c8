//! One value of a message, and where it is.

use std::ops::Range;

use crate::values::placeholder;

/// One value of a message, with its escapes undone.
#[derive(Clone, Default)]
pub(super) struct Field {
    /// The names that lead to it. A header's is the first.
    pub(super) keys: Vec<String>,
    /// The list items that it is in, outermost first.
    pub(super) items: Vec<Item>,
    pub(super) text: Vec<u8>,
    pub(super) is_number: bool,
    pub(super) is_in_target: bool,
    /// It is in packing that can't be redone.
    pub(super) is_fixed: bool,
    /// The setting `volatile` selects it.
    pub(super) is_volatile: bool,
}

/// One item of an array, one event of a stream, or one XML element.
#[derive(Clone, Copy)]
pub(super) struct Item {
    /// No other item of the message has it.
    pub(super) number: usize,
    /// How many keys lead to its list.
    pub(super) depth: usize,
    /// An event or an element is often the only one, and then no list at all.
    pub(super) is_in_array: bool,
}

impl Field {
    pub(super) fn is_in_array(&self) -> bool {
        let is_own = |item: &Item| item.is_in_array && item.depth == self.keys.len();
        self.items.last().is_some_and(is_own)
    }

    /// The spans of its placeholders. What a secret or a made-up value claims is never issued.
    pub(super) fn claimed(&self) -> Vec<Range<usize>> {
        let secrets = placeholder::secrets(&self.text).into_iter();
        let mut spans = Vec::from_iter(secrets.map(|found| found.span));
        let others = placeholder::occurrences(&self.text).into_iter();
        spans.extend(others.map(|found| found.span));
        spans
    }
}
