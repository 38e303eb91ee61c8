//! The one spelling of a request's body and query: by structure, without the fields that are
//! ignored or volatile.

use bytes::Bytes;

use crate::exchange::{Error, Request};
use crate::protocol::{IGNORED, Protocol};
use crate::settings::Policy;
use crate::syntax::action::{FieldAction, Spelling};
use crate::syntax::path::PathStep;
use crate::syntax::tree::{Node, NodeKind, NodeRole, Tree, reshape};
use crate::syntax::{Media, form, with_boundary};

/// A request's body in its one spelling.
#[derive(Default)]
pub(super) struct NormalBody {
    pub(super) bytes: Bytes,
    /// The content type, if that changed with the body.
    pub(super) content_type: Option<String>,
}

impl NormalBody {
    pub(super) fn unchanged(request: &Request) -> Self {
        Self {
            bytes: request.body.clone(),
            content_type: None,
        }
    }
}

pub(super) fn body(request: &Request, policy: &Policy) -> Result<NormalBody, Error> {
    let ignore = &policy.ignore;
    if request.body.is_empty() || ignore.select(&[]) {
        return Ok(NormalBody::default());
    }
    let media = Media::of(&request.headers);
    // An upload of no known type counts byte for byte, whatever it looks like.
    if media == Media::Other && !ignore.reach_bodies() {
        return Ok(NormalBody::unchanged(request));
    }

    let tree = Tree::of_body(&request.body, media)?;
    let mut volatile = VolatileFields::new(request.rules());
    let reshaped = reshape(tree.root(), Spelling::Canonical, &mut |path, node| {
        action(path, ignore.select(path) || volatile.has(node))
    });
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
pub(super) fn write_query(
    query: &[u8],
    protocol: &dyn Protocol,
    policy: &Policy,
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
        let mut volatile = VolatileFields::new(protocol);
        let reshaped = reshape(tree.root(), Spelling::Canonical, &mut |path, node| {
            let is_left_out = match path {
                [] => false,
                [PathStep::Key(name)] => is_dropped(name),
                // A body path reaches the documents inside a parameter, but not the parameter.
                _ => (ignore.select(path) && !ignore.select(&path[..1])) || volatile.has(node),
            };
            action(path, is_left_out)
        });
        normal = reshaped.text;
    }
    let normal = normal.as_deref().unwrap_or(query);
    if !normal.is_empty() {
        out.push(b'?');
        out.extend_from_slice(normal);
    }
}

fn action(path: &[PathStep<'_>], is_left_out: bool) -> FieldAction {
    match path {
        // Removing an item would give the next one its index.
        [.., PathStep::Index(_)] if is_left_out => FieldAction::Replace(IGNORED),
        [.., PathStep::Key(_)] if is_left_out => FieldAction::Remove,
        _ => FieldAction::Keep,
    }
}

/// Whether a parameter's name is a volatile one.
type NameTest = fn(&[u8]) -> bool;

/// Tells the fields that differ on every run, by the protocol's rules for each sort of field.
struct VolatileFields<'p, 't> {
    protocol: &'p dyn Protocol,
    /// Whether a parameter signs its form depends on the others, so each form has its own test.
    /// These are the forms around the last parameter, the innermost last.
    forms: Vec<(Node<'t>, NameTest)>,
}

impl<'p, 't> VolatileFields<'p, 't> {
    fn new(protocol: &'p dyn Protocol) -> Self {
        Self {
            protocol,
            forms: Vec::new(),
        }
    }

    fn has(&mut self, node: Node<'t>) -> bool {
        let Some(name) = node.own_name() else {
            return false;
        };
        let is_volatile_here = match node.role() {
            NodeRole::Header => self
                .protocol
                .is_volatile_header(&String::from_utf8_lossy(name)),
            // A picture that is named `signature` signs nothing.
            NodeRole::Parameter | NodeRole::Part if node.kind() != NodeKind::Bytes => {
                node.parent().is_some_and(|form| self.test_for(form)(name))
            }
            _ => false,
        };
        is_volatile_here || self.protocol.is_volatile_field(name)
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
