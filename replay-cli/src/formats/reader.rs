//! What the reader of every format is given, and what it gives back.

use std::collections::BTreeSet;

use replay_runtime::{Request, Response};

use crate::document::{Document, Node, Remark};

/// Turns one item of a recording into a call.
pub(super) type ItemReader = fn(&Node, &mut Context<'_>) -> Exchange;

/// The call that an item holds.
pub(super) type Exchange = Result<(Request, Response), Rejection>;

/// What a reader needs besides its item.
pub(super) struct Context<'a> {
    pub(super) document: &'a Document,
    pub(super) warnings: Vec<Remark>,
    /// The placeholders for origins that have been warned of.
    pub(super) named_origins: BTreeSet<String>,
}

impl Context<'_> {
    pub(super) fn warn(&mut self, node: &Node, message: &str) {
        self.warnings.push(node.remark(message));
    }
}

/// Why an item gave no exchange.
pub(super) enum Rejection {
    /// It is sound, but can't be replayed. The rest of the file is imported.
    Skipped(&'static str),
    /// It is not what its format prescribes. Nothing is imported.
    Malformed(Remark),
}

impl From<Remark> for Rejection {
    fn from(remark: Remark) -> Self {
        Self::Malformed(remark)
    }
}
