//! What a value's name, its parents and its neighbours say about it.

use std::borrow::Cow;
use std::cell::OnceCell;

use super::names::{self, Naming};
use super::treatment::StatedEncoding;
use crate::syntax::path::PathStep;
use crate::syntax::tree::{Node, NodeKind, NodeRole};

/// A longer string is a text, and names nothing.
const LONGEST_LABEL: usize = 128;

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
            Naming::Generic => Naming::Harmless,
            _ => Naming::Hint,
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
    /// What a member such as `"name": "DB_PASSWORD"` says about the value beside it.
    label: OnceCell<Option<Evidence<'t>>>,
    is_signed: OnceCell<bool>,
}

impl<'t, 'e> Family<'t, 'e> {
    pub(super) fn new(parent: Node<'t>, inherited: Option<&'e Evidence<'t>>) -> Self {
        Self {
            parent,
            inherited,
            label: OnceCell::new(),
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
            None => self.inherited.cloned(),
            Some(PathStep::Index(_)) => {
                stronger(self.inherited.cloned(), previous.and_then(from_item))
            }
            Some(PathStep::Key(key)) => self.of_member(child.role(), key),
        }
    }

    fn of_member(&self, role: NodeRole, key: Cow<'t, [u8]>) -> Option<Evidence<'t>> {
        let naming = match role {
            NodeRole::Parameter => names::judge_parameter(&key, || {
                *self
                    .is_signed
                    .get_or_init(|| names::is_signed(&self.parent.value()))
            }),
            _ => names::judge(&key),
        };
        if naming > Naming::Harmless
            && *key == *b"token"
            && self.parent.name().is_some_and(is_paging)
        {
            return None;
        }
        let mut around = None;
        if is_labelled_value(&key, role) {
            around = self.label.get_or_init(|| label_of(self.parent)).clone();
            // A `data` beside a name is more often a file than the thing that it names.
            around.take_if(|label| *key == *b"data" && label.members < Naming::Secret);
        }
        if let Some(above) = self.inherited {
            around = stronger(around, inherit(above, &key));
        }
        if naming == Naming::Harmless {
            return around;
        }
        stronger(Evidence::new(naming, key), around)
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
        _ if above.members == Naming::Secret => evidence.name = key.clone(),
        // The secret itself, in a wrapper such as `{"S": …}` or `<value><string>`.
        b"value" | b"data" | b"key" | b"string" | b"stringvalue" | b"s" | b"raw" | b"plain" => {}
        b"base64" | b"b" => evidence.encoding = Some(StatedEncoding::Base64),
        b"hex" => evidence.encoding = Some(StatedEncoding::Hex),
        _ if names::is_description(key) => return None,
        _ => {
            evidence = Evidence::new(above.members, key.clone())?;
            evidence.members = Naming::Harmless;
        }
    }
    Some(evidence)
}

/// Whether a member is of the kind that holds the value for a name beside it.
fn is_labelled_value(key: &[u8], role: NodeRole) -> bool {
    match key {
        b"value" | b"Value" | b"val" | b"data" | b"stringData" | b"payload" => true,
        b"ParameterValue" | b"stringValue" | b"currentValue" | b"rejectedValue" => true,
        b"content" => role == NodeRole::Attribute,
        _ => false,
    }
}

/// The strongest of the names that the members of an object give to its value.
fn label_of(object: Node<'_>) -> Option<Evidence<'_>> {
    let mut strongest = None;
    for member in object.children() {
        let Some(PathStep::Key(key)) = member.step() else {
            continue;
        };
        let least = match &key.to_ascii_lowercase()[..] {
            b"name" | b"key" | b"id" | b"field" | b"parameterkey" => Naming::Generic,
            // `"type": "token"` is a piece of text.
            b"type" | b"kind" => Naming::Secret,
            _ => continue,
        };
        let Some(label) = member.text().filter(|text| is_name(text)) else {
            continue;
        };
        if is_cluster_secret(&key, &label) {
            let mut evidence = Evidence::new(Naming::Secret, label)?;
            evidence.members = Naming::Secret;
            return Some(evidence);
        }
        let naming = names::judge(&label);
        if naming >= least {
            strongest = stronger(strongest, Evidence::new(naming, label));
        }
    }
    strongest
}

/// Whether a member marks a Kubernetes secret, all of whose `data` is secret.
fn is_cluster_secret(key: &[u8], label: &[u8]) -> bool {
    matches!((key, label), (b"kind", b"Secret") | (b"type", b"Opaque"))
}

/// What an item of a list says about the next: `["--password", …]`, `["Authorization", …]`.
fn from_item(item: Node<'_>) -> Option<Evidence<'_>> {
    if item.kind() != NodeKind::String {
        return None;
    }
    let label = item.value();
    let naming = match names::judge(&label[..label.len().min(LONGEST_LABEL + 1)]) {
        Naming::Harmless => return None,
        _ if !is_name(&label) || label.contains(&b'=') => return None,
        naming if label.starts_with(b"-") => naming,
        // It may be a list of names.
        naming => naming.min(Naming::Hint),
    };
    Evidence::new(naming, label)
}

fn is_name(text: &[u8]) -> bool {
    text.len() <= LONGEST_LABEL && !text.contains(&b' ')
}

/// Whether a `token` under this name is a cursor.
fn is_paging(name: &[u8]) -> bool {
    matches!(
        name,
        b"page" | b"paging" | b"pagination" | b"next" | b"cursor" | b"continuation"
    )
}
