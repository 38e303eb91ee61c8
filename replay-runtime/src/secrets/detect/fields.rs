//! The secrets among the fields of a tree.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Unbounded};

use super::credentials::holds_cookies;
use super::evidence::{Evidence, Family, Labels, stronger};
use super::finder::{Detection, Finder, Reason};
use super::headers;
use super::looks::Looks;
use super::names::words::{is_listed, words};
use super::names::{self, Naming};
use super::table::Context;
use super::text::spans::{ends_with, scheme_length};
use super::topic::{NO_TOPIC, Topic};
use super::treatment::StatedEncoding;
use crate::protocol::names::COLUMNS;
use crate::protocol::parts::{MessagePart, Role};
use crate::secrets::moment::Side;
use crate::secrets::registry::candidate::{Candidate, Spread};
use crate::settings::Policy;
use crate::syntax::path::PathStep;
use crate::syntax::tree::{Node, NodeKind, NodeRole, Tree};

/// Fewer digits of base64 hold no name with a value worth finding.
const SHORTEST_BASE64: usize = 22;

/// What a response has under these names speaks of fields and words, and is not their values.
const MENTIONS: &[&str] = words! { errors field_errors fieldErrors logprobs };

/// The secrets in the tree of one part of a message, in order.
pub(crate) fn find<'t>(
    tree: &'t Tree<'_>,
    role: Role<'_>,
    side: Side,
    policy: &Policy,
) -> Vec<Detection<'t>> {
    find_at(&NO_TOPIC, tree, role, side, policy)
}

/// Like [`find`], in a call with this topic.
pub(crate) fn find_at<'t>(
    topic: &Topic,
    tree: &'t Tree<'_>,
    role: Role<'_>,
    side: Side,
    policy: &Policy,
) -> Vec<Detection<'t>> {
    let mut finder = Finder::new(policy, side, matches!(role, Role::Body { .. }));
    finder.topic = topic;
    let context = finder.field_context();
    match role {
        Role::Target(_) => finder.target(tree.root()),
        Role::Header(name) => finder.whole_header(tree.root(), name),
        _ => finder.visit(tree.root(), None, context),
    }
    let in_events = finder.found.len();
    for text in tree.streamed_prose() {
        finder.visit(text, None, context);
    }
    // An event may end in the middle of a secret.
    let joined = finder.found.split_off(in_events);
    let values = BTreeSet::from_iter(joined.iter().map(|own| &own.secret.value[..]));
    finder.found.retain(|own| {
        let mut later = values.range::<[u8], _>((Excluded(&own.secret.value[..]), Unbounded));
        own.span.is_none()
            || !later
                .next()
                .is_some_and(|next| next.starts_with(&own.secret.value))
    });
    finder.found.extend(joined);
    finder.found
}

/// Whether a target or a header is so plain that it needs no tree to show that it has no secret.
/// Most are, and replay would take a tenth more instructions to parse them all.
pub(crate) fn has_nothing(part: MessagePart<'_>, policy: &Policy) -> bool {
    match part.role {
        _ if policy.redact.reach_bodies() => false,
        Role::Target(_) => policy.settings.redact.is_empty() && !may_hold_name(part.text),
        Role::Header(name) => {
            !policy.redact.has_header(name)
                && !headers::may_be_secret(name)
                && !may_hold_name(part.text)
        }
        _ => false,
    }
}

/// False only if a text has no telling name, no user information, and no escape or base64 that
/// could hide either.
fn may_hold_name(text: &[u8]) -> bool {
    let mut rest = text;
    let mut run = 0;
    while let [byte, others @ ..] = rest {
        match byte {
            // SQL names a quoted string by the function that takes it, as in `crypt('…', salt)`.
            b'@' | b'%' | b'\\' | b'\'' => return true,
            b'.' | b'?' | b'&' | b'=' | b':' | b';' | b',' | b' ' => run = 0,
            _ if run == SHORTEST_BASE64 => return true,
            _ => run += 1,
        }
        rest = others;
    }
    names::may_be_in(text)
}

impl<'t> Finder<'t, '_> {
    fn target(&mut self, root: Node<'t>) {
        let context = self.field_context();
        // Each string of a statement is a form of its own, and may say what the next one is.
        let mut label = None;
        for piece in root.children() {
            if piece.kind() != NodeKind::Form {
                if !self.policy.public.has_path {
                    self.visit(piece, None, context);
                }
                continue;
            }
            let family = Family::new(piece, None, self.topic.bare_key);
            for node in piece.children().filter(|node| node.kind().is_value()) {
                let name = node.name().unwrap_or_default();
                if self.policy.redact.has_query(name) {
                    self.select(node);
                } else {
                    let before = label.take().filter(|_| ends_with(name, "value"));
                    let evidence = stronger(family.evidence(node, node.step(), None), before);
                    self.value(node, evidence.as_ref(), context);
                }
            }
            label = Labels::of(piece).get(b"value");
        }
    }

    /// A header of the message itself, which `header:` selectors reach.
    fn whole_header(&mut self, node: Node<'t>, name: &str) {
        if self.policy.redact.has_header(name) {
            self.header(node, name.as_bytes(), Some(Reason::Selected));
        } else if !self.policy.public.has_header(name) && name != COLUMNS {
            self.header(node, name.as_bytes(), None);
        } else {
            return;
        }
        if self.found.iter().all(|found| found.reason == Reason::Dummy) {
            self.look_inside(node, None, self.field_context());
        }
    }

    fn visit(&mut self, node: Node<'t>, evidence: Option<&Evidence<'t>>, context: Context) {
        if node.kind().is_value() {
            self.value(node, evidence, context);
        } else {
            self.children(node, evidence, context);
        }
    }

    fn children(&mut self, parent: Node<'t>, evidence: Option<&Evidence<'t>>, context: Context) {
        let family = Family::new(parent, evidence, self.topic.bare_key);
        let is_key_material =
            evidence.is_some_and(|own| own.naming >= Naming::Ambiguous && is_byte_list(parent));
        let is_received = self.side == Side::Response;
        let mut previous = None;
        for child in parent.children() {
            let step = child.step();
            let context = match &step {
                Some(PathStep::Key(key)) if is_received && is_listed(MENTIONS, key) => {
                    Context::Prose
                }
                _ => context,
            };
            let is_field = step.is_some();
            match family.evidence(child, step, previous) {
                Some(own) if is_key_material && !self.is_public(child) => {
                    self.take(child, &own, &child.value(), Reason::Weighed)
                }
                own => self.visit(child, own.as_ref(), context),
            }
            if is_field {
                previous = Some(child);
            }
        }
    }

    fn value(&mut self, node: Node<'t>, evidence: Option<&Evidence<'t>>, context: Context) {
        if self.policy.redact.reach_bodies() && self.is_selected(node) {
            // A body that is a document keeps its structure, and loses each of its values.
            return match node.kind() {
                NodeKind::Text if !node.is_leaf() => self.children(node, None, context),
                _ => self.select(node),
            };
        }
        if self.is_public(node) {
            // `redact` may still select a field of a document in it.
            if self.is_body && self.policy.redact.reach_bodies() {
                self.children(node, None, context);
            }
            return;
        }
        let by_topic = self
            .topic
            .evidence(node, self.side)
            .filter(|_| self.is_body);
        let is_stronger = |own: &&Evidence<'_>| evidence.is_none_or(|old| own.naming > old.naming);
        let evidence = by_topic.as_ref().filter(is_stronger).or(evidence);
        let is_taken = match (node.role(), evidence) {
            (NodeRole::Header, _) if node.step().is_some() => {
                self.header(node, node.name().unwrap_or_default(), None)
            }
            (_, Some(evidence)) => self.named(node, evidence, context),
            (_, None) => false,
        };
        if !is_taken {
            self.look_inside(node, evidence, context);
        }
    }

    fn look_inside(&mut self, node: Node<'t>, evidence: Option<&Evidence<'t>>, context: Context) {
        if !node.is_leaf() {
            self.children(node, evidence, context);
        } else if matches!(node.kind(), NodeKind::String | NodeKind::Text) {
            self.free_text(node, &node.value(), context);
        }
    }

    /// Weighs a value that has a telling name, and says whether it is a secret.
    fn named(&mut self, node: Node<'t>, evidence: &Evidence<'t>, context: Context) -> bool {
        let value = node.value();
        let name = &evidence.name[..];
        if self.side == Side::Response && holds_cookies(name, &value) {
            self.cookies(node, name, Reason::Weighed);
            return true;
        }
        let secret = &value[scheme_length(name, &value)..];
        let looks = match node.kind() {
            NodeKind::Number => Looks::of_number(&value),
            NodeKind::Bytes | NodeKind::Opaque => Looks::Text,
            _ if ends_with(name, "cookie") && value.contains(&b'=') => Looks::Mixed,
            // The client parses a document that it gets, so the names inside decide.
            _ if !node.is_leaf() && matches!(secret, [b'{' | b'[' | b'<', ..]) => {
                Looks::of(name, secret).min(Looks::Text)
            }
            // A store such as etcd takes the names of its records in base64.
            _ if node.is_base64() => Looks::of(name, secret).min(Looks::Opaque),
            _ => Looks::of(name, secret),
        };
        let Some(reason) = self.weigh(evidence.naming, context, looks, secret) else {
            return false;
        };
        self.take(node, evidence, &value, reason);
        reason != Reason::Dummy
    }

    /// Takes a node's value, without what only says how to read it.
    fn take(&mut self, node: Node<'t>, evidence: &Evidence<'t>, value: &[u8], reason: Reason) {
        let name = &evidence.name[..];
        // Postgres writes bytes so.
        let is_bytea = value.starts_with(b"\\x");
        let start = scheme_length(name, value).max(2 * usize::from(is_bytea));
        let secret = match start {
            0 => self.candidate(node, name, value, evidence.encoding),
            _ if is_bytea => self.candidate(node, name, &value[start..], Some(StatedEncoding::Hex)),
            _ => self.opaque_candidate(name, &value[start..]),
        };
        if holds_cookies(name, value) {
            self.cookies(node, name, Reason::Inner);
            let whole = Candidate::new(name, value, Spread::Nowhere);
            return self.add(node, None, whole, reason);
        }
        let span = (start > 0).then_some(start..value.len());
        self.add(node, span, secret, reason);
    }

    fn select(&mut self, node: Node<'t>) {
        let secret = self.candidate(node, node.name().unwrap_or(b"body"), &node.value(), None);
        self.add(node, None, secret, Reason::Selected);
    }

    fn is_selected(&self, node: Node<'t>) -> bool {
        let redact = &self.policy.redact;
        if self.is_body {
            redact.select(&node.path())
        } else {
            // `$..name` reaches into a document in a header or a parameter.
            let is_nested = node.ancestors().any(|own| own.kind() == NodeKind::String);
            is_nested && node.name().is_some_and(|name| redact.ends_in(name, true))
        }
    }

    fn is_public(&self, node: Node<'t>) -> bool {
        let public = &self.policy.public;
        let is_parameter = node.role() == NodeRole::Parameter;
        (self.is_body && public.reach_bodies() && public.select(&node.path()))
            || (is_parameter && node.name().is_some_and(|name| public.has_query(name)))
    }
}

/// Whether a node is a key as serde writes bytes: `[104, 7, …]`.
fn is_byte_list(node: Node<'_>) -> bool {
    let is_byte = |item: Node<'_>| String::from_utf8_lossy(&item.value()).parse::<u8>().is_ok();
    let mut items = node.children().filter(|child| child.step().is_some());
    node.kind() == NodeKind::Array
        && node.children().count() >= 16
        && items.all(|item| item.kind() == NodeKind::Number && is_byte(item))
}
