//! What two requests, or two responses, have in one place.

use crate::syntax::tree::{Node, NodeDifference, NodeKind, shown};

/// One place where two requests or two responses differ, with its whole values.
pub(crate) struct Difference {
    pub(crate) place: String,
    pub(crate) old: Option<Vec<u8>>,
    pub(crate) new: Option<Vec<u8>>,
    pub(crate) is_breaking: bool,
}

impl Difference {
    pub(crate) fn new(place: impl Into<String>, old: Option<&[u8]>, new: Option<&[u8]>) -> Self {
        Self {
            place: place.into(),
            old: old.map(<[u8]>::to_vec),
            new: new.map(<[u8]>::to_vec),
            is_breaking: false,
        }
    }

    /// A text of several lines is given decoded, so that its changed lines can be shown.
    pub(super) fn of_nodes(place: String, change: &NodeDifference<'_>) -> Self {
        let is_string =
            |node: Option<Node<'_>>| node.is_some_and(|node| node.kind() == NodeKind::String);
        let has_lines = |node: Option<Node<'_>>| {
            node.is_some_and(|node| node.value().trim_ascii().contains(&b'\n'))
        };
        let is_text = is_string(change.old)
            && is_string(change.new)
            && (has_lines(change.old) || has_lines(change.new));
        let show = if is_text { Node::value } else { shown };
        Self::new(
            place,
            change.old.map(show).as_deref(),
            change.new.map(show).as_deref(),
        )
    }

    pub(super) fn of_counts(place: &str, old: usize, new: usize) -> Self {
        Self::new(
            place,
            Some(old.to_string().as_bytes()),
            Some(new.to_string().as_bytes()),
        )
    }

    pub(super) fn breaking_if(mut self, is_breaking: bool) -> Self {
        self.is_breaking = is_breaking;
        self
    }
}
