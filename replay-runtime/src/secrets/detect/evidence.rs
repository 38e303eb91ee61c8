//! What a value's name, its parents and its neighbours say about it.

use std::borrow::Cow;
use std::cell::OnceCell;

use super::labels::{self, Label, Labels};
use super::names::{self, Naming};
use super::treatment::StatedEncoding;
use crate::syntax::path::PathStep;
use crate::syntax::tree::{Node, NodeKind, NodeRole};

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
            Naming::Common | Naming::Generic => Naming::Harmless,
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

    fn of_label(label: Label<'t>) -> Option<Self> {
        let mut evidence = Self::new(label.naming, label.name)?;
        if label.covers_members {
            evidence.members = Naming::Password;
        }
        Some(evidence)
    }
}

/// The children of one node.
pub(super) struct Family<'t, 'e> {
    parent: Node<'t>,
    inherited: Option<&'e Evidence<'t>>,
    labels: OnceCell<Labels<'t>>,
    is_signed: OnceCell<bool>,
    is_json_web_key: OnceCell<bool>,
}

impl<'t, 'e> Family<'t, 'e> {
    pub(super) fn new(parent: Node<'t>, inherited: Option<&'e Evidence<'t>>) -> Self {
        Self {
            parent,
            inherited,
            labels: OnceCell::new(),
            is_json_web_key: OnceCell::new(),
            is_signed: OnceCell::new(),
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
                stronger(self.inherited.cloned(), previous.and_then(from_item))
            }
            Some(PathStep::Key(key)) => match child.role() {
                NodeRole::Element => stronger(
                    self.of_member(NodeRole::Element, key),
                    previous.and_then(from_key_element),
                ),
                role => self.of_member(role, key),
            },
        }
    }

    fn of_member(&self, role: NodeRole, key: Cow<'t, [u8]>) -> Option<Evidence<'t>> {
        let naming = match role {
            NodeRole::Parameter => names::judge_parameter(&key, || {
                *self
                    .is_signed
                    .get_or_init(|| names::is_signed(&self.parent.value()))
            }),
            _ if key.len() <= 2 && self.is_private_part(&key) => Naming::Secret,
            _ => names::judge(&key),
        };
        if naming > Naming::Harmless
            && *key == *b"token"
            && self.parent.name().is_some_and(is_paging)
        {
            return None;
        }
        let mut around = None;
        if labels::holds_value(&key, role) {
            around = self.label(&key);
        }
        if let Some(above) = self.inherited {
            around = stronger(around, inherit(above, &key));
        }
        if naming == Naming::Harmless {
            return around;
        }
        stronger(Evidence::new(naming, key), around)
    }

    /// What the other members say about the one with this name.
    fn label(&self, key: &[u8]) -> Option<Evidence<'t>> {
        let labels = self.labels.get_or_init(|| Labels::of(self.parent));
        Evidence::of_label(labels.get(key)?)
    }

    /// Whether a member is one of the private parts of a JSON Web Key.
    fn is_private_part(&self, key: &[u8]) -> bool {
        let has_key_type = || self.parent.child(b"kty").is_some();
        matches!(key, b"d" | b"p" | b"q" | b"dp" | b"dq" | b"qi" | b"k")
            && *self.is_json_web_key.get_or_init(has_key_type)
    }
}

/// Of two that are equal, the first.
fn stronger<'t>(first: Option<Evidence<'t>>, second: Option<Evidence<'t>>) -> Option<Evidence<'t>> {
    match (&first, &second) {
        (Some(one), Some(other)) if one.naming >= other.naming => first,
        _ => second.or(first),
    }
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

/// What `<key>Password</key>` says about the next element, as in a property list.
fn from_key_element(element: Node<'_>) -> Option<Evidence<'_>> {
    if element.name() != Some(b"key") {
        return None;
    }
    let label = element.text()?;
    Evidence::new(labels::judge(&label), label)
}

/// What an item of a list says about the next: `["--password", …]`, `["Authorization", …]`.
fn from_item(item: Node<'_>) -> Option<Evidence<'_>> {
    if item.kind() != NodeKind::String {
        return None;
    }
    let label = item.value();
    let naming = match labels::judge(&label) {
        Naming::Harmless => return None,
        _ if label.contains(&b'=') => return None,
        naming if label.starts_with(b"-") => naming,
        // It may be a list of names.
        naming => naming.min(Naming::Hint),
    };
    Evidence::new(naming, label)
}

/// Whether a `token` under this name is a cursor.
fn is_paging(name: &[u8]) -> bool {
    matches!(
        name,
        b"page" | b"paging" | b"pagination" | b"next" | b"cursor" | b"continuation"
    )
}
