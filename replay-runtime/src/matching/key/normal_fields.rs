//! The one spelling of a request's body and query: by structure, without the fields that are
//! ignored or volatile.

use bytes::Bytes;

use crate::exchange::{Error, Request};
use crate::protocol::{self, IGNORED, Protocol, json_rpc, names};
use crate::settings::Policy;
use crate::syntax::action::{FieldAction, Spelling};
use crate::syntax::path::PathStep;
use crate::syntax::tree::{Node, NodeKind, NodeRole, Tree, reshape};
use crate::syntax::{Media, form, with_boundary};
use crate::values::{Kind, Placeholder, placeholder};

/// What becomes of a volatile field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Volatile {
    /// For a loose entry, whose client may not have sent it.
    Removed,
    /// Its presence counts, and its value reads `IGNORED`.
    Blanked,
    /// Its value reads `IGNORED`, unless it is the placeholder of an id that was echoed.
    BlankedUnlessEchoed,
    /// Like `Blanked`, as format 2 had it: a progress token stays, any value under a volatile name
    /// reads `IGNORED`, and the spelling of SQL, protobuf and Socket.IO counts.
    AsInFormat2,
}

impl Volatile {
    /// The rules that say which fields of a request are volatile. Loose entries share one list.
    pub(super) fn named_by(self, request: &Request) -> &'static dyn Protocol {
        match self {
            Self::Removed => protocol::GENERIC,
            _ => request.rules(),
        }
    }

    pub(crate) fn keeps(self, value: &[u8]) -> bool {
        self == Self::BlankedUnlessEchoed
            && Placeholder::parse(value).is_some_and(|found| found.kind == Kind::Id)
    }

    fn action(self, path: &[PathStep<'_>], node: Node<'_>) -> FieldAction {
        if self == Self::Removed || node.own_name().is_some_and(names::depends_on_credentials) {
            return left_out(path);
        }
        // A key that is null or empty is as good as none.
        let value = node.text().unwrap_or_else(|| node.value());
        let name = node.own_name().unwrap_or_default();
        let is_meant = match self {
            Self::AsInFormat2 => name == json_rpc::PROGRESS_TOKEN,
            _ => names::is_meant(name, &value),
        };
        if node.kind() == NodeKind::Null || value.is_empty() || self.keeps(&value) || is_meant {
            return FieldAction::Keep;
        }
        FieldAction::Replace(IGNORED)
    }
}

/// A request's body in its one spelling.
#[derive(Default)]
pub(crate) struct NormalBody {
    pub(crate) bytes: Bytes,
    /// The content type, if that changed with the body.
    pub(crate) content_type: Option<String>,
}

impl NormalBody {
    pub(crate) fn unchanged(request: &Request) -> Self {
        Self {
            bytes: request.body.clone(),
            content_type: None,
        }
    }
}

pub(crate) fn body(
    request: &Request,
    policy: &Policy,
    volatile: Volatile,
) -> Result<NormalBody, Error> {
    let ignore = &policy.ignore;
    if request.body.is_empty() || ignore.select(&[]) {
        return Ok(NormalBody::default());
    }
    let media = Media::of(&request.headers);
    // An upload of no known type counts byte for byte, whatever it looks like.
    if media == Media::Other && !ignore.reach_bodies() && !policy.unordered.reach_bodies() {
        return Ok(NormalBody::unchanged(request));
    }

    let tree = Tree::of_body(&request.body, media)?;
    let mut fields = VolatileFields::new(volatile.named_by(request), volatile);
    let mut reshaped = reshape(tree.root(), Spelling::Canonical, &mut |path, node| {
        if volatile == Volatile::AsInFormat2 && node.is_in_foreign_json() {
            FieldAction::KeepAsWritten
        } else if ignore.select(path) {
            left_out(path)
        } else if fields.has(node) {
            volatile.action(path, node)
        } else {
            kept(path, node, policy)
        }
    });
    if media == Media::Form && policy.unordered.reach_bodies() {
        let is_unordered = |name: &[u8]| policy.unordered.select_exactly(&[PathStep::key(name)]);
        reshaped.text = reshaped.text.map(|text| sort_repeated(&text, is_unordered));
    }
    let content_type = request.headers.text("content-type");
    Ok(NormalBody {
        bytes: reshaped
            .text
            .map_or_else(|| request.body.clone(), Bytes::from),
        content_type: reshaped
            .boundary
            .map(|boundary| with_boundary(content_type, &boundary)),
    })
}

/// Writes a query with its `?`, or nothing if no parameter is left.
pub(crate) fn write_query(
    query: &[u8],
    protocol: &dyn Protocol,
    policy: &Policy,
    volatile: Volatile,
    out: &mut Vec<u8>,
) {
    let ignore = &policy.ignore;
    let is_volatile = protocol.volatile_parameters(query);
    let is_dropped = |name: &[u8]| ignore.has_query(name) || is_volatile(name);
    let mut normal = None;
    // A query that is past a limit is refused when its secrets are sought.
    if !form::is_canonical(query, &is_dropped)
        && let Ok(tree) = Tree::of_query(query)
    {
        let mut fields = VolatileFields::new(protocol, volatile);
        let reshaped = reshape(
            tree.root(),
            Spelling::Canonical,
            &mut |path, node| match path {
                [] => FieldAction::Keep,
                [PathStep::Key(name)] if ignore.has_query(name) => FieldAction::Remove,
                [PathStep::Key(name)] if is_volatile(name) => volatile.action(path, node),
                // A body path reaches the documents inside a parameter, but not the parameter.
                _ if ignore.select(path) && !ignore.select(&path[..1]) => left_out(path),
                [_, _, ..] if fields.has(node) => volatile.action(path, node),
                _ => kept(path, node, policy),
            },
        );
        normal = reshaped.text;
    }
    if !policy.settings.unordered.is_empty() {
        let is_unordered = |name: &[u8]| policy.unordered.has_query(name);
        normal = Some(sort_repeated(
            normal.as_deref().unwrap_or(query),
            is_unordered,
        ));
    }
    let normal = normal.as_deref().unwrap_or(query);
    if !normal.is_empty() {
        out.push(b'?');
        out.extend_from_slice(normal);
    }
}

fn left_out(path: &[PathStep<'_>]) -> FieldAction {
    match path {
        // Removing an item would give the next one its index.
        [.., PathStep::Index(_)] => FieldAction::Replace(IGNORED),
        [.., PathStep::Key(_)] => FieldAction::Remove,
        [] => FieldAction::Keep,
    }
}

fn kept(path: &[PathStep<'_>], node: Node<'_>, policy: &Policy) -> FieldAction {
    let is_unordered = policy.unordered.reach_bodies()
        && matches!(node.kind(), NodeKind::Array | NodeKind::Element)
        && policy.unordered.select_exactly(path);
    if is_unordered {
        // The number of a placeholder depends on where its item came.
        FieldAction::Sort(|item| placeholder::without_numbers(item, |_| true).into_owned())
    } else {
        FieldAction::Keep
    }
}

/// Sorts the values of some names, in a query or a form that is in order of names.
fn sort_repeated(pairs: &[u8], is_unordered: impl Fn(&[u8]) -> bool) -> Vec<u8> {
    let name = |pair: &[u8]| {
        let raw = pair.split(|byte| *byte == b'=').next().unwrap_or_default();
        form::decode(raw).into_owned()
    };
    let mut pairs: Vec<&[u8]> = pairs.split(|byte| *byte == b'&').collect();
    for repeated in pairs.chunk_by_mut(|a, b| name(a) == name(b)) {
        if is_unordered(&name(repeated[0])) {
            repeated.sort();
        }
    }
    pairs.join(&b'&')
}

/// Whether a parameter's name is a volatile one.
type NameTest = fn(&[u8]) -> bool;

/// Tells the fields that differ on every run, by the protocol's rules for each sort of field.
struct VolatileFields<'p, 't> {
    protocol: &'p dyn Protocol,
    has_json_rpc_ids: bool,
    /// Whether a parameter signs its form depends on the others, so each form has its own test.
    /// These are the forms around the last parameter, the innermost last.
    forms: Vec<(Node<'t>, NameTest)>,
}

impl<'p, 't> VolatileFields<'p, 't> {
    fn new(protocol: &'p dyn Protocol, volatile: Volatile) -> Self {
        Self {
            protocol,
            has_json_rpc_ids: volatile != Volatile::Removed && protocol.carries_json_rpc(),
            forms: Vec::new(),
        }
    }

    fn has(&mut self, node: Node<'t>) -> bool {
        let Some(name) = node.own_name() else {
            return false;
        };
        let is_volatile_here = match node.role() {
            NodeRole::Header => names::is_volatile_header(&String::from_utf8_lossy(name)),
            // A picture that is named `signature` signs nothing.
            NodeRole::Parameter | NodeRole::Part if node.kind() != NodeKind::Bytes => {
                node.parent().is_some_and(|form| self.test_for(form)(name))
            }
            _ => false,
        };
        is_volatile_here
            || self.protocol.is_volatile_field(name)
            || (self.has_json_rpc_ids && json_rpc::is_request_id(node))
    }

    fn test_for(&mut self, form: Node<'t>) -> NameTest {
        while let Some((known, test)) = self.forms.last() {
            if *known == form {
                return *test;
            }
            if form.ancestors().any(|outer| outer == *known) {
                break;
            }
            self.forms.pop();
        }
        let names = form.children().filter_map(Node::own_name);
        let test = self
            .protocol
            .volatile_parameters(&form::join(names.map(|name| (name, None))));
        self.forms.push((form, test));
        test
    }
}
