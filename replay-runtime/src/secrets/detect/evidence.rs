//! What a value's name, its parents and its neighbours say about it.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::looks::Looks;
use super::names::words::{self, ends_in, words};
use super::names::{self, Naming};
use super::text::spans::ends_with;
use super::treatment::StatedEncoding;
use crate::syntax::path::PathStep;
use crate::syntax::run_start;
use crate::syntax::tree::{Node, NodeKind, NodeRole};

/// A `token` under one of these is a cursor.
const PAGING: &[&str] = words! { at continuation cursor fresh next page paging pagination };

/// The last words of members whose text is a label.
const NAMES: &[&str] = words! {
    attribute element field id key label name option path property selector setting title variable
};
/// The fields that name the kind of their neighbour. `"type": "token"` may be a piece of a sentence.
const KINDS: &[&str] = words! { type kind };
/// The last words of members that mark a secret by being true.
const FLAGS: &[&str] = words! { secret secure secured sensitive masked };

/// A name that may announce a secret, for a node and for what is inside it.
#[derive(Clone)]
pub(super) struct Evidence<'t> {
    pub(super) naming: Naming,
    pub(super) name: Cow<'t, [u8]>,
    /// What it says about members with names of their own, as in `{"secrets": {"STRIPE": …}}`.
    members: Naming,
    pub(super) encoding: Option<StatedEncoding>,
}

impl<'t> Evidence<'t> {
    pub(super) fn new(naming: Naming, name: Cow<'t, [u8]>) -> Option<Self> {
        let members = match naming {
            Naming::Harmless => return None,
            Naming::Pin | Naming::Common | Naming::Generic => Naming::Harmless,
            _ => Naming::Hint,
        };
        // It is read again for each value below it.
        let name = match name.len().checked_sub(names::LONGEST) {
            Some(excess) => Cow::Owned(name[excess..].to_vec()),
            None => name,
        };
        Some(Self {
            naming,
            name,
            members,
            encoding: None,
        })
    }
}

/// The children of one node.
pub(super) struct Family<'t, 'e> {
    parent: Node<'t>,
    inherited: Option<&'e Evidence<'t>>,
    bare_key: Naming,
    labels: OnceCell<Labels<'t>>,
    earlier_item: OnceCell<Cow<'t, [u8]>>,
    is_signed: OnceCell<bool>,
    is_json_web_key: OnceCell<bool>,
}

impl<'t, 'e> Family<'t, 'e> {
    pub(super) fn new(parent: Node<'t>, above: Option<&'e Evidence<'t>>, bare_key: Naming) -> Self {
        Self {
            parent,
            inherited: above,
            bare_key,
            labels: OnceCell::new(),
            is_json_web_key: OnceCell::new(),
            is_signed: OnceCell::new(),
            earlier_item: OnceCell::new(),
        }
    }

    /// The evidence for a child, which follows `previous`.
    pub(super) fn evidence(
        &self,
        child: Node<'t>,
        step: Option<PathStep<'t>>,
        previous: Option<Node<'t>>,
    ) -> Option<Evidence<'t>> {
        match step {
            // The text of `<entry key="password">`, which comes after the attributes.
            None if previous.is_some() && self.parent.kind() == NodeKind::Element => {
                stronger(self.inherited.cloned(), self.label(b"value"))
            }
            None => self.inherited.cloned(),
            Some(PathStep::Index(_)) => {
                stronger(self.inherited.cloned(), self.by_earlier_items(previous))
            }
            Some(PathStep::Key(key)) => {
                let label = previous.and_then(|own| from_lone_label(own, &key));
                stronger(self.of_member(child, key), label)
            }
        }
    }

    /// What the items of a list say about a later one: `["--password", …]`, `["reset_token", 7, …]`.
    fn by_earlier_items(&self, previous: Option<Node<'t>>) -> Option<Evidence<'t>> {
        let label = previous.filter(|own| own.kind() == NodeKind::String);
        let label = label.map(Node::value).unwrap_or_default();
        let naming = match names::judge_label(&label) {
            _ if matches!(*label, [b'-', b'P']) => Naming::Ambiguous,
            _ if label.contains(&b'=') => Naming::Harmless,
            naming if label.starts_with(b"-") => naming,
            // It may be a list of names.
            naming => naming.min(Naming::Hint),
        };
        if naming >= Naming::Hint {
            let _ = self.earlier_item.set(label.clone());
        }
        let earlier = || Evidence::new(Naming::Generic, self.earlier_item.get()?.clone());
        Evidence::new(naming, label).or_else(earlier)
    }

    fn of_member(&self, child: Node<'t>, key: Cow<'t, [u8]>) -> Option<Evidence<'t>> {
        let role = child.role();
        let above = || self.parent.name().unwrap_or_default();
        let is_signed = || names::is_signed(&self.parent.value());
        let naming = match &*key {
            b"token" if ends_in(PAGING, above()) => return None,
            // A client makes it up in order to retry a call. Vault's is a secret, and under `auth`.
            b"client_token"
                if above().is_empty() && Looks::of(b"", &child.value()) < Looks::Token =>
            {
                return None;
            }
            _ if role == NodeRole::Parameter => {
                names::judge_parameter(&key, || *self.is_signed.get_or_init(is_signed))
            }
            b"key" if ends_in(words!(key), above()) && !names::names_a_secret(above()) => {
                names::judge(above()).min(self.bare_key)
            }
            b"key" | b"Key" => self.bare_key.min(Naming::Generic),
            b"sid" if self.bare_key >= Naming::Generic => Naming::Common,
            b"value" if self.bare_key == Naming::Hint && child.is_leaf() => Naming::Hint,
            b"data" if self.bare_key == Naming::Hint => Naming::Generic,
            b"code" | b"codes" if self.bare_key == Naming::Hint => Naming::Ambiguous,
            b"answer" if ends_in(words!(question questions), above()) => {
                names::judge(&[words::split(above())[0], b"_answer"].concat())
            }
            // A package's feature lists the packages that it needs.
            _ if child.kind() == NodeKind::Array && above().starts_with(b"features") => {
                names::judge(&key).min(Naming::Generic)
            }
            _ if key.len() <= 2 && self.is_private_part(&key) => Naming::Secret,
            _ => names::judge(&key),
        };
        let beside = holds_value(&key, role).then(|| self.label(&key));
        let inherited = self.inherited.and_then(|own| inherit(own, &key));
        if naming == Naming::Harmless && beside.is_none() {
            return inherited;
        }
        // A `key` is a label too, but not its own.
        let is_own = |label: &Evidence<'_>| {
            key.eq_ignore_ascii_case(b"key") && child.value().ends_with(&label.name)
        };
        let around = stronger(beside.flatten().filter(|own| !is_own(own)), inherited);
        stronger(Evidence::new(naming, key), around)
    }

    /// What the other members say about the one with this name.
    fn label(&self, key: &[u8]) -> Option<Evidence<'t>> {
        let labels = self.labels.get_or_init(|| Labels::of(self.parent));
        labels.get(key)
    }

    /// Whether a member is one of the private parts of a JSON Web Key.
    fn is_private_part(&self, key: &[u8]) -> bool {
        let has_key_type = || self.parent.child(b"kty").is_some();
        matches!(key, b"d" | b"p" | b"q" | b"dp" | b"dq" | b"qi" | b"k")
            && *self.is_json_web_key.get_or_init(has_key_type)
    }
}

/// Of two that are equal, the first.
pub(super) fn stronger<'t>(
    first: Option<Evidence<'t>>,
    second: Option<Evidence<'t>>,
) -> Option<Evidence<'t>> {
    second.into_iter().chain(first).max_by_key(|own| own.naming)
}

/// What a secret's name says about a member below it.
fn inherit<'t>(above: &Evidence<'t>, key: &Cow<'t, [u8]>) -> Option<Evidence<'t>> {
    let mut evidence = above.clone();
    match &key.to_ascii_lowercase()[..] {
        _ if above.members == Naming::Password => {
            evidence.naming = Naming::Password;
            evidence.name = key.clone();
        }
        // The secret itself, in a wrapper such as `{"S": …}` or `<value><string>`.
        b"value" | b"data" | b"key" | b"string" | b"stringvalue" | b"s" | b"raw" | b"plain" => {}
        b"base64" | b"b" => evidence.encoding = Some(StatedEncoding::Base64),
        b"hex" => evidence.encoding = Some(StatedEncoding::Hex),
        _ if names::is_description(key) => return None,
        _ => {
            evidence = Evidence::new(above.members, key.clone())?;
            evidence.members = evidence.members.min(Naming::Common);
        }
    }
    Some(evidence)
}

/// What a member says about the next, where each value is a member of its own: after
/// `<key>Password</key>` in a property list, or among the parameters of an INSERT of several rows.
fn from_lone_label<'t>(previous: Node<'t>, key: &[u8]) -> Option<Evidence<'t>> {
    if key.starts_with(b"#") {
        return Labels::of(previous).get(b"value");
    }
    let is_key = previous.role() == NodeRole::Element && previous.name()? == b"key";
    let label = is_key.then(|| previous.text())??;
    Evidence::new(names::judge_label(&label), label)
}

/// Members that say what the value beside them is, as in `{"name": "DB_PASSWORD", "value": …}`.
/// It keeps the strongest of each group. A form has one group for each `Tags.1.`.
pub(super) struct Labels<'t>(BTreeMap<&'t [u8], Evidence<'t>>);

impl<'t> Labels<'t> {
    pub(super) fn of(parent: Node<'t>) -> Self {
        let mut strongest = BTreeMap::<_, Evidence<'_>>::new();
        for member in parent.children().filter(|child| child.step().is_some()) {
            let key = member.name().unwrap_or_default();
            if let Some(label) = label(key, member) {
                let own = strongest.entry(group(key)).or_insert_with(|| label.clone());
                if (label.members, label.naming) > (own.members, own.naming) {
                    *own = label;
                }
            }
        }
        Self(strongest)
    }

    /// The label of a member that [`holds_value`].
    pub(super) fn get(&self, key: &[u8]) -> Option<Evidence<'t>> {
        let label = self.0.get(group(key))?.clone();
        let most = match key {
            b"text" if names::is_password(&label.name) => Naming::Ambiguous,
            // Beside a name, these are more often a file or an id than the thing that it names.
            b"data" | b"text" if label.members != Naming::Password => Naming::Common,
            b"key" | b"Key" => Naming::Generic,
            _ => return Some(label),
        };
        Evidence::new(label.naming.min(most), label.name)
    }
}

/// Whether a member is of the kind that holds the value for a label.
fn holds_value(key: &[u8], role: NodeRole) -> bool {
    match key {
        b"val" | b"data" | b"stringData" | b"payload" | b"text" | b"key" | b"Key" => true,
        b"content" => role == NodeRole::Attribute,
        [.., b'e' | b'E'] => ends_with(key, "value"),
        _ => false,
    }
}

fn label<'t>(key: &'t [u8], member: Node<'t>) -> Option<Evidence<'t>> {
    if member.kind() == NodeKind::Boolean {
        let is_marked = *member.value() == *b"true" && ends_in(FLAGS, key);
        return Evidence::new(Naming::Secret, Cow::Borrowed(b"value")).filter(|_| is_marked);
    }
    let name = member.text()?;
    // All of the `data` of a Kubernetes secret is secret.
    if matches!((key, &*name), (b"kind", b"Secret") | (b"type", b"Opaque")) {
        let members = Naming::Password;
        return Evidence::new(Naming::Secret, name).map(|own| Evidence { members, ..own });
    }
    let naming = match names::judge_label(&name) {
        Naming::Harmless => return None,
        naming if ends_in(NAMES, key) || ends_with(key, "key") => naming,
        Naming::Ambiguous if ends_in(KINDS, key) => Naming::Hint,
        naming if ends_in(KINDS, key) => naming,
        _ => return None,
    };
    Evidence::new(naming, name)
}

/// A name up to its last digit.
fn group(key: &[u8]) -> &[u8] {
    &key[..run_start(key, key.len(), |byte| !byte.is_ascii_digit())]
}
