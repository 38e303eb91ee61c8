//! Collecting the secrets of one part of a message.

use std::ops::Range;

use super::looks::{Looks, is_marker, is_pin};
use super::names::Naming;
use super::table::{Context, threshold};
use super::topic::{NO_TOPIC, Topic};
use super::treatment::{self, StatedEncoding};
use crate::secrets::moment::Side;
use crate::secrets::registry::candidate::Candidate;
use crate::settings::Policy;
use crate::syntax::tree::{Node, NodeKind, Patch};
use crate::values::placeholder::{redacted, stand_in};

/// How the placeholder of a value that the client makes up starts. It has been replaced already.
const GENERATED: &[u8] = b"GENERATED_";

/// Why a value is replaced.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reason {
    /// It is in one of the usual credential headers.
    CredentialHeader,
    /// `redact` selects it.
    Selected,
    /// Its name and its looks say so.
    Weighed,
    /// It is not replaced: it has a name that may be a secret's, but not the looks.
    Dummy,
    /// It is inside another secret, as a password is in `Basic`, and is only learned.
    Inner,
}

/// A secret, and where it is.
pub(crate) struct Detection<'t> {
    pub(crate) node: Node<'t>,
    /// Its place in the node's value, unless it is all of that.
    pub(crate) span: Option<Range<usize>>,
    pub(crate) secret: Candidate,
    pub(crate) reason: Reason,
}

impl Detection<'_> {
    /// Whether it is a secret, and no dummy, placeholder or marker.
    pub(crate) fn is_real(&self) -> bool {
        let value = &self.secret.value;
        let is_zero = self.node.kind() == NodeKind::Number && value == redacted::ZERO.as_bytes();
        self.reason != Reason::Dummy
            && !is_zero
            && !is_marker(value)
            && stand_in::plain_form(value).is_none()
    }

    pub(crate) fn is_editable(&self) -> bool {
        match self.span {
            Some(_) => self.node.is_editable(),
            None => self.node.is_replaceable(),
        }
    }

    pub(crate) fn replace(&self, text: &[u8]) -> Patch {
        match self.span.clone() {
            Some(span) => self.node.replace_span(span, text),
            None => self.node.replace(text),
        }
    }
}

/// The state of one search. The files beside this one each add a way to search.
pub(super) struct Finder<'t, 'p> {
    pub(super) policy: &'p Policy,
    pub(super) side: Side,
    /// Selectors of the form `$.name` apply, since the tree is a body's.
    pub(super) is_body: bool,
    pub(super) topic: &'p Topic,
    pub(super) found: Vec<Detection<'t>>,
}

impl<'t, 'p> Finder<'t, 'p> {
    pub(super) fn new(policy: &'p Policy, side: Side, is_body: bool) -> Self {
        Self {
            policy,
            side,
            is_body,
            topic: &NO_TOPIC,
            found: Vec::new(),
        }
    }

    /// The context of a plain field of this message.
    pub(super) fn field_context(&self) -> Context {
        match self.side {
            Side::Request => Context::Sent,
            Side::Response => Context::Received,
        }
    }

    /// What to do with a value, if anything.
    pub(super) fn weigh(
        &self,
        naming: Naming,
        context: Context,
        looks: Looks,
        value: &[u8],
    ) -> Option<Reason> {
        let fits = looks >= threshold(naming, context)?
            && !is_marker(value)
            && (naming != Naming::Pin || is_pin(value));
        if fits || stand_in::plain_form(value).is_some() {
            Some(Reason::Weighed)
        } else {
            (self.side == Side::Request && !value.is_empty()).then_some(Reason::Dummy)
        }
    }

    /// What the registry is to know of a value in `node`.
    pub(super) fn candidate(
        &self,
        node: Node<'t>,
        name: &[u8],
        value: &[u8],
        encoding: Option<StatedEncoding>,
    ) -> Candidate {
        let shape = match node.kind() {
            NodeKind::Number => treatment::number_shape(name, value, self.side),
            _ => treatment::text_shape(name, value, encoding, self.side),
        };
        self.opaque_candidate(name, value).shaped(shape)
    }

    /// Notes a secret in a value that no client parses.
    pub(super) fn opaque_candidate(&self, name: &[u8], value: &[u8]) -> Candidate {
        Candidate::new(name, value, treatment::spread(name, value, self.side))
    }

    pub(super) fn add(
        &mut self,
        node: Node<'t>,
        span: Option<Range<usize>>,
        secret: Candidate,
        reason: Reason,
    ) {
        if !secret.value.is_empty() && !secret.value.starts_with(GENERATED) {
            self.found.push(Detection {
                node,
                span,
                secret,
                reason,
            });
        }
    }
}
