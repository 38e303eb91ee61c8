//! How closely a call must agree with an entry.

/// How much of an entry's request says something about the test's own client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KeyRules {
    /// All of it: the entry was recorded from that client.
    Strict,
    /// Only its action, target and body. Headers and volatile fields are free, a credential need
    /// only be present, and nothing is known of its order or its conversation.
    Loose,
}
