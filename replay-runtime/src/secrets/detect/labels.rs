//! Members that say what the value beside them is, as in `{"name": "DB_PASSWORD", "value": …}`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::names::words::{self, is_listed, words};
use super::names::{self, Naming};
use super::text::spans::ends_with;
use crate::syntax::run_start;
use crate::syntax::tree::{Node, NodeKind, NodeRole};

/// A longer string is a text, and names nothing.
const LONGEST: usize = 128;

/// The last words of members whose text is a label.
const NAMES: &[&str] = words! { name key id field path };
/// The fields that name the kind of their neighbour. `"type": "token"` may be a piece of a sentence.
const KINDS: &[&str] = words! { type kind };
/// The last words of members that mark a secret by being true.
const FLAGS: &[&str] = words! { secret secure secured sensitive masked };

/// What one member says about a value beside it.
#[derive(Clone)]
pub(super) struct Label<'t> {
    pub(super) naming: Naming,
    pub(super) name: Cow<'t, [u8]>,
    /// It marks a Kubernetes secret, all of whose `data` is secret.
    pub(super) covers_members: bool,
}

/// The strongest label of each group of members. A form has one group for each `Tags.1.`.
pub(super) struct Labels<'t>(BTreeMap<&'t [u8], Label<'t>>);

impl<'t> Labels<'t> {
    pub(super) fn of(parent: Node<'t>) -> Self {
        let mut strongest = BTreeMap::<_, Label<'_>>::new();
        for member in parent.children().filter(|child| child.step().is_some()) {
            let key = member.name().unwrap_or_default();
            let Some(label) = label(key, member) else {
                continue;
            };
            let own = strongest.entry(group(key)).or_insert_with(|| label.clone());
            if (label.covers_members, label.naming) > (own.covers_members, own.naming) {
                *own = label;
            }
        }
        Self(strongest)
    }

    /// The label of a member that [`holds_value`].
    pub(super) fn get(&self, key: &[u8]) -> Option<Label<'t>> {
        let mut label = self.0.get(group(key))?.clone();
        // A `data` or a `text` beside a name is more often a file than the thing that it names.
        if matches!(key, b"data" | b"text") && !label.covers_members {
            label.naming = label.naming.min(Naming::Common);
        }
        Some(label)
    }
}

/// Whether a member is of the kind that holds the value for a label.
pub(super) fn holds_value(key: &[u8], role: NodeRole) -> bool {
    match key {
        b"val" | b"data" | b"stringData" | b"payload" | b"text" => true,
        b"content" => role == NodeRole::Attribute,
        [.., b'e'] => ends_with(key, "value"),
        _ => false,
    }
}

/// How strongly a text names a secret, if it is a name at all.
pub(super) fn judge(text: &[u8]) -> Naming {
    match text.len() {
        ..=LONGEST if !text.contains(&b' ') => names::judge(text),
        _ => Naming::Harmless,
    }
}

fn label<'t>(key: &'t [u8], member: Node<'t>) -> Option<Label<'t>> {
    if member.kind() == NodeKind::Boolean {
        return (*member.value() == *b"true" && ends_in(FLAGS, key)).then_some(Label {
            naming: Naming::Secret,
            name: Cow::Borrowed(b"value"),
            covers_members: false,
        });
    }
    let name = member.text()?;
    let covers_members = matches!((key, &*name), (b"kind", b"Secret") | (b"type", b"Opaque"));
    let naming = match judge(&name) {
        _ if covers_members => Naming::Secret,
        Naming::Harmless => return None,
        naming if ends_in(NAMES, key) => naming,
        Naming::Ambiguous if ends_in(KINDS, key) => Naming::Hint,
        naming if ends_in(KINDS, key) => naming,
        _ => return None,
    };
    Some(Label {
        naming,
        name,
        covers_members,
    })
}

fn ends_in(list: &[&str], key: &[u8]) -> bool {
    words::split(key)
        .last()
        .is_some_and(|last| is_listed(list, last))
}

/// A name up to its last digit.
fn group(key: &[u8]) -> &[u8] {
    &key[..run_start(key, key.len(), |byte| !byte.is_ascii_digit())]
}
