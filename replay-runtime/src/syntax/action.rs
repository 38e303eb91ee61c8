//! What can be asked of a document that is written again.

/// What becomes of one value.
#[derive(Clone, Copy)]
pub(crate) enum FieldAction {
    /// It stays, and its children are asked about in turn.
    Keep,
    /// It stays byte for byte, and its children are not asked about.
    KeepAsWritten,
    /// It stays only if one of its children does.
    KeepIfNeeded,
    /// It stays, and its children are put in order, so that their order does not count. They are
    /// compared by what this function makes of their texts, and then by the texts.
    Sort(fn(&[u8]) -> Vec<u8>),
    Remove,
    Replace(&'static str),
}

/// Which of the ways to write one document is used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spelling {
    /// Keys keep their order and strings their escapes.
    AsWritten,
    /// Keys are sorted and strings have the fewest escapes. Numbers stay as written.
    Canonical,
}
