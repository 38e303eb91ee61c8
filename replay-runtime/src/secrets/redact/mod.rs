//! Learning and replacing the secrets of whole requests and responses.

pub(crate) mod part;

use std::borrow::Cow;

use self::part::Redaction;
use super::detect::topic::{NO_TOPIC, Topic};
use super::detect::{self, Detection, Reason};
use super::finding::Finding;
use super::moment::{Moment, Side};
use super::registry::SecretRegistry;
use crate::exchange::{Error, Request, Response};
use crate::protocol::parts::{self, MessagePart, Role};
use crate::settings::Policy;
use crate::syntax::edit::Edit;
use crate::syntax::tree::{Node, NodeKind, Tree};
use crate::values::placeholder;

impl SecretRegistry {
    /// Learns the named secrets of one call, so that they are replaced in earlier ones too.
    pub(crate) fn learn_from(
        &mut self,
        call: usize,
        request: Option<&Request>,
        response: &Response,
        policy: &Policy,
    ) -> Result<(), Error> {
        if let Some(request) = request {
            self.note_topic(call, request);
            parts::edit_request(request, &mut |part| {
                self.learn_part(part, Moment::request(call), policy)
            })?;
        }
        parts::edit_response(&mut response.clone(), &mut |part| {
            self.learn_part(part, Moment::response(call), policy)
        })
    }

    /// A call's path tells a public key from a secret one, in its response too.
    fn note_topic(&mut self, call: usize, request: &Request) {
        let topic = Topic::of(request);
        match topic == NO_TOPIC {
            true => self.topics.remove(&call),
            false => self.topics.insert(call, topic),
        };
    }

    /// The secrets in one part of a call.
    fn detect<'t>(
        &self,
        tree: &'t Tree<'_>,
        role: Role<'_>,
        moment: Moment,
        policy: &Policy,
    ) -> Vec<Detection<'t>> {
        let topic = self.topics.get(&moment.call).unwrap_or(&NO_TOPIC);
        detect::find_at(topic, tree, role, moment.side, policy)
    }

    /// Makes no edits.
    fn learn_part(
        &mut self,
        part: MessagePart<'_>,
        moment: Moment,
        policy: &Policy,
    ) -> Result<Vec<Edit>, Error> {
        let memo = &mut self.memos(moment.side).learned;
        if memo.get(part).is_some() {
            return Ok(Vec::new());
        }
        memo.set(part, ());
        for found in placeholder::secrets(part.text) {
            self.reserve(&found.plain);
        }
        if detect::has_nothing(part, policy) {
            return Ok(Vec::new());
        }
        let tree = part.tree()?;
        let mut found = self.detect(&tree, part.role, moment, policy);
        found.retain(|found| found.reason != Reason::Dummy);
        for found in &found {
            self.learn_detected(found, moment);
        }
        if found.is_empty() && matches!(part.role, Role::Body { .. }) && is_plain_text(&tree) {
            self.note_plain_body(moment, part.text);
        }
        Ok(Vec::new())
    }

    /// Redacts a request that has not been learned from.
    pub(crate) fn redact_call<'r>(
        &mut self,
        call: usize,
        request: &'r Request,
        policy: &Policy,
    ) -> Result<Cow<'r, Request>, Error> {
        let known = self.len();
        let redacted = self.redact_request(call, request, policy, None)?;
        if self.len() == known {
            return Ok(redacted);
        }
        // A value that was learned from a later part may appear in an earlier one.
        self.redact_request(call, request, policy, None)
    }

    /// Redacts a request whose target and body are known to hold no secret.
    pub(crate) fn redact_headers<'r>(
        &mut self,
        call: usize,
        request: &'r Request,
        policy: &Policy,
    ) -> Result<Cow<'r, Request>, Error> {
        parts::edit_request_headers(request, &mut |part| {
            self.edits(part, Moment::request(call), policy, None)
        })
    }

    /// Replaces only what needs no detector: the values of `secret`, and stand-ins.
    pub(crate) fn redact_variables<'r>(
        &self,
        request: &'r Request,
        policy: &Policy,
    ) -> Result<Cow<'r, Request>, Error> {
        let mut variables = Self::default();
        variables.copy_variables(self);
        variables.detects_nothing = true;
        variables.redact_request(0, request, policy, None)
    }

    /// Redacts only what can be part of a key, and uses no value that it has learned.
    pub(crate) fn redact_bound<'r>(
        &mut self,
        request: &'r Request,
        policy: &Policy,
    ) -> Result<Cow<'r, Request>, Error> {
        parts::edit_request(request, &mut |part| match part.role {
            Role::Header(name) if !policy.binds_header(request.rules(), name) => Ok(Vec::new()),
            _ => {
                if self.len() > 0 {
                    *self = Self::default();
                }
                self.note_topic(0, request);
                Redaction::edits(self, part, Moment::request(0), policy, None)
            }
        })
    }

    /// `log` gets each place that was replaced.
    pub(crate) fn redact_request<'r>(
        &mut self,
        call: usize,
        request: &'r Request,
        policy: &Policy,
        mut log: Option<&mut Vec<Finding>>,
    ) -> Result<Cow<'r, Request>, Error> {
        self.note_topic(call, request);
        parts::edit_request(request, &mut |part| {
            self.edits(part, Moment::request(call), policy, log.as_deref_mut())
        })
    }

    /// `log` gets each place that was replaced.
    pub(crate) fn redact_response(
        &mut self,
        call: usize,
        response: &mut Response,
        policy: &Policy,
        mut log: Option<&mut Vec<Finding>>,
    ) -> Result<(), Error> {
        parts::edit_response(response, &mut |part| {
            self.edits(part, Moment::response(call), policy, log.as_deref_mut())
        })
    }

    /// The edits that take every secret out of a part.
    fn edits(
        &mut self,
        part: MessagePart<'_>,
        moment: Moment,
        policy: &Policy,
        log: Option<&mut Vec<Finding>>,
    ) -> Result<Vec<Edit>, Error> {
        if !matches!(part.role, Role::Header(_)) {
            return Redaction::edits(self, part, moment, policy, log);
        }
        let (edits, findings) = match self.memos(moment.side).redacted.get(part) {
            Some(known) => known.clone(),
            None => {
                let mut findings = Vec::new();
                let edits = Redaction::edits(self, part, moment, policy, Some(&mut findings))?;
                let result = (edits, findings);
                self.memos(moment.side).redacted.set(part, result.clone());
                result
            }
        };
        if let Some(log) = log {
            log.extend(findings.into_iter().map(|own| own.in_entry(moment.call)));
        }
        Ok(edits)
    }
}

/// Whether nothing in a tree is packed or binary.
fn is_plain_text(tree: &Tree<'_>) -> bool {
    let is_binary = |node: Node<'_>| matches!(node.kind(), NodeKind::Bytes | NodeKind::Opaque);
    tree.buffers().count() == 1 && !tree.nodes().any(is_binary)
}

/// The places of a redacted request where a number stands for a secret.
pub(crate) fn blanked_numbers(request: &Request, policy: &Policy) -> Result<Vec<String>, Error> {
    let mut places = Vec::new();
    parts::edit_request(request, &mut |part| {
        let tree = part.tree()?;
        for found in detect::find(&tree, part.role, Side::Request, policy) {
            if found.node.kind() == NodeKind::Number && found.reason != Reason::Dummy {
                places.push(crate::values::fields::place(part.role, found.node));
            }
        }
        Ok(Vec::new())
    })?;
    Ok(places)
}

/// A secret's name, and its value.
pub(crate) type NamedValue = (Vec<u8>, Vec<u8>);

/// Each secret that a response names, in order. Placeholders count too.
pub(crate) fn named_values(response: &Response, policy: &Policy) -> Result<Vec<NamedValue>, Error> {
    let mut values = Vec::new();
    parts::edit_response(&mut response.clone(), &mut |part| {
        let tree = part.tree()?;
        for found in detect::find(&tree, part.role, Side::Response, policy) {
            values.push((found.secret.name, found.secret.value));
        }
        Ok(Vec::new())
    })?;
    Ok(values)
}
