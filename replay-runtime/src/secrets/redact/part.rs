//! Replacing the secrets of one part of a message: its target, a header, or its body.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::exchange::Error;
use crate::protocol::parts::{MessagePart, Role};
use crate::secrets::detect::text::spans::path_segments;
use crate::secrets::detect::{self, Detection, Reason, is_marker};
use crate::secrets::finding::{Cause, Finding};
use crate::secrets::moment::{Moment, Side};
use crate::secrets::place::Place;
use crate::secrets::registry::SecretRegistry;
use crate::secrets::registry::candidate::is_word_or_number;
use crate::secrets::registry::encodings;
use crate::settings::Policy;
use crate::syntax::edit::{self, Edit};
use crate::syntax::form;
use crate::syntax::tree::{Buffer, Node, NodeKind, Patch};
use crate::values::placeholder::redacted;
use crate::values::placeholder::stand_in::StandIn;
use crate::values::placeholder::stand_in::{Shape, plain_form, stand_ins};

use crate::values::placeholder::stand_in::is_jwt;
use crate::values::placeholder::{self, Form, Placeholder};

/// No value that is replaced only as a whole field is longer, even with escapes.
const LONGEST_FIELD: usize = 128;
/// How often one part may be read.
const MOST_PASSES: usize = 4;

impl SecretRegistry {
    /// The id of a detected secret. A placeholder or a marker has none.
    pub(crate) fn learn_detected(
        &mut self,
        found: &Detection<'_>,
        moment: Moment,
    ) -> Option<usize> {
        let value = &found.secret.value;
        if !found.is_real() && !self.extends_variable(value) {
            return None;
        }
        let with_plus = encodings::with_plus(value);
        Some(self.learn(
            found.secret.clone(),
            with_plus.as_ref().unwrap_or(value),
            moment,
        ))
    }
}

/// What reading a part once gives.
#[derive(Default)]
struct Pass {
    edits: Vec<Edit>,
    /// A named secret was replaced inside a longer text.
    has_cut_text: bool,
}

/// The work on one part.
pub(crate) struct Redaction<'t, 'r> {
    registry: &'r mut SecretRegistry,
    part: MessagePart<'t>,
    moment: Moment,
    policy: &'r Policy,
    log: Option<&'r mut Vec<Finding>>,
    patches: Vec<Patch>,
    /// The nodes that are replaced whole (`None`), or in which the secret with an id is named.
    replaced: BTreeSet<(Node<'t>, Option<usize>)>,
    /// Where the last known value ended that no name announced.
    last_end: Option<usize>,
}

impl<'t> Redaction<'t, '_> {
    /// The edits that take every secret out of a part.
    pub(crate) fn edits(
        registry: &mut SecretRegistry,
        part: MessagePart<'_>,
        moment: Moment,
        policy: &Policy,
        mut log: Option<&mut Vec<Finding>>,
    ) -> Result<Vec<Edit>, Error> {
        let mut pass = Self::pass(registry, part, moment, policy, log.as_deref_mut())?;
        if !pass.has_cut_text {
            return Ok(pass.edits);
        }
        // A value in free text ends where its characters say. With a placeholder there, the line
        // may be read otherwise, and `check` must find nothing in what is stored.
        let mut edits = pass.edits;
        for _ in 1..MOST_PASSES {
            let text = &edit::apply(part.text, edits.clone());
            let edited = MessagePart { text, ..part };
            pass = Self::pass(registry, edited, moment, policy, log.as_deref_mut())?;
            // It also has the other copies of a value, in a text that names one of them.
            if !pass.edits.is_empty() {
                edits = vec![Edit::new(0..part.text.len(), edit::apply(text, pass.edits))];
            }
            if !pass.has_cut_text {
                break;
            }
        }
        Ok(edits)
    }

    fn pass(
        registry: &mut SecretRegistry,
        part: MessagePart<'_>,
        moment: Moment,
        policy: &Policy,
        log: Option<&mut Vec<Finding>>,
    ) -> Result<Pass, Error> {
        let has_no_names = registry.detects_nothing
            || registry.is_plain_body(moment, part)
            || detect::has_nothing(part, policy);
        let mut occurrences = registry.occurrences(part.text);
        let shaped = match moment.side {
            Side::Request => stand_ins(part.text),
            Side::Response => Vec::new(),
        };
        // No search of a stream's own text finds a value that it sends in pieces.
        let may_be_cut = matches!(
            part.role,
            Role::Body {
                is_answer: true,
                ..
            }
        ) && !registry.is_plain_body(moment, part);
        if has_no_names
            && occurrences.is_empty()
            && shaped.is_empty()
            && !may_be_cut
            && !registry.has_whole_fields()
        {
            return Ok(Pass::default());
        }

        let tree = part.tree()?;
        let outer = tree.buffers().next().expect("the text itself is a buffer");
        let known = registry.len();
        let mut redaction = Redaction {
            registry,
            part,
            moment,
            policy,
            log,
            patches: Vec::new(),
            replaced: BTreeSet::new(),
            last_end: None,
        };
        if !has_no_names {
            for found in redaction.registry.detect(&tree, part.role, moment, policy) {
                redaction.named(&found);
            }
        }
        if redaction.registry.len() > known {
            occurrences = redaction.registry.occurrences(part.text);
        }
        for (span, id) in occurrences {
            redaction.occurrence(outer, span, id);
        }
        for buffer in tree.buffers().skip(1).filter(|own| own.is_transparent()) {
            for (span, id) in redaction.registry.occurrences(buffer.text()) {
                redaction.occurrence(buffer, span, id);
            }
            if moment.side == Side::Request {
                redaction.plain_forms(buffer, stand_ins(buffer.text()));
            }
        }
        if redaction.registry.has_whole_fields() {
            tree.values().for_each(|node| redaction.whole_field(node));
        }
        redaction.plain_forms(outer, shaped);
        Ok(Pass {
            has_cut_text: redaction.replaced.iter().any(|(_, id)| id.is_some()),
            edits: tree.resolve(redaction.patches)?,
        })
    }

    fn plain_forms(&mut self, buffer: Buffer<'t>, shaped: Vec<StandIn>) {
        for stand_in in shaped {
            let node = buffer.node_at(stand_in.span.start);
            // A placeholder that ends a packed document is spelled like one, and is plain already.
            let is_in_document = node.children().next().is_some_and(Node::is_packed)
                && node.value().len() > stand_in.span.len() + r"\\x".len();
            if node.is_editable() && !is_in_document {
                self.patches
                    .push(buffer.replace_span(stand_in.span, &stand_in.plain));
            }
        }
    }

    fn named(&mut self, found: &Detection<'t>) {
        // What another tool has masked must match the real value.
        let is_masked = self.registry.is_import
            && is_marker(&found.secret.value)
            && detect::names_a_secret(&found.secret.name);
        if found.reason == Reason::Dummy && !is_masked {
            return;
        }
        let id = self.registry.learn_detected(found, self.moment);
        // What can't be edited is left for the scan to refuse.
        if found.reason == Reason::Inner || !found.is_editable() {
            return;
        }
        let value = &found.secret.value;
        let text = match id {
            Some(id) => self.placeholder(id, found.node).into_bytes(),
            None if self.moment.side == Side::Response => return,
            None if is_marker(value) => redacted::SUPPLIED.into(),
            None => plain_form(value).unwrap_or_else(|| value.clone()),
        };
        if text == *value {
            return;
        }
        self.patches.push(found.replace(&text));
        self.replaced
            .insert((found.node, found.span.as_ref().and(id)));
        if let Some(id) = id {
            self.note(found.node, id, Some(found.reason));
        }
    }

    /// Replaces a known value where no name announces it.
    fn occurrence(&mut self, buffer: Buffer<'t>, span: Range<usize>, id: usize) {
        let follows_another = self.last_end.replace(span.end) == Some(span.start);
        let node = buffer.node_at(span.start);
        if !node.is_editable() || self.registry.may_be_key(id, node) {
            return;
        }
        // A variable's value may be longer than what a name announces, and then takes its place.
        let is_replaced = self.is_replaced(node, id);
        if is_replaced && !self.registry.secret(id).is_variable {
            return;
        }
        let text = self
            .followed_number(id, node)
            .unwrap_or_else(|| self.placeholder(id, node));
        // A number could not be read back from the middle of a word, as in `hash(PASSWORDSALT)`.
        let next = buffer.text().get(span.end);
        let is_joined = follows_another || next.is_some_and(u8::is_ascii_alphanumeric);
        let text = match is_joined && !placeholder::brought(text.as_bytes()).is_empty() {
            true => redacted::SUPPLIED.to_owned(),
            false => text,
        };
        self.patches.push(match node.kind() {
            NodeKind::Number => node.replace(text.as_bytes()),
            _ => buffer.replace_span(span, text.as_bytes()),
        });
        self.note(node, id, None);
    }

    /// Replaces a short or ordinary value where it is all of a field or of a path segment.
    fn whole_field(&mut self, node: Node<'t>) {
        if !node.is_leaf() || !node.is_editable() {
            return;
        }
        let value = node.value();
        if matches!(self.part.role, Role::Target(_)) && node.name().is_none() {
            for span in path_segments(&value) {
                self.whole_value(node, span.clone(), &form::decode(&value[span]));
            }
        } else if value.len() < LONGEST_FIELD {
            self.whole_value(node, 0..value.len(), &value);
        }
    }

    fn whole_value(&mut self, node: Node<'t>, span: Range<usize>, value: &[u8]) {
        let Some(id) = self.registry.whole_field(value, self.moment.side) else {
            return;
        };
        let is_number = self.registry.secret(id).is_long_number();
        if self.is_replaced(node, id) || (node.kind() == NodeKind::Number && !is_number) {
            return;
        }
        // A word may be there by chance, and then replay sends it and not the placeholder.
        let may_be_chance = self.moment.side == Side::Request
            && is_word_or_number(value)
            && !is_number
            && !self.registry.secret(id).is_followed;
        let text = if may_be_chance && self.policy.settings.sealed != Some(true) {
            redacted::ANY.to_owned()
        } else {
            self.placeholder(id, node)
        };
        self.patches.push(node.replace_span(span, text.as_bytes()));
        self.note(node, id, None);
    }

    fn is_replaced(&self, node: Node<'t>, id: usize) -> bool {
        node.ancestors().chain([node]).any(|node| {
            self.replaced.contains(&(node, None)) || self.replaced.contains(&(node, Some(id)))
        })
    }

    /// A number stays a number.
    fn placeholder(&mut self, id: usize, node: Node<'t>) -> String {
        if self.moment.side == Side::Request && self.is_lasting(id, node) {
            self.registry.follow(id);
        }
        let text = self.registry.placeholder(id, self.moment);
        if node.kind() == NodeKind::Number && self.registry.secret(id).shape != Shape::Number {
            return redacted::ZERO.to_owned();
        }
        text
    }

    /// The placeholder of a secret that is text where it is named, and is all of this number.
    fn followed_number(&mut self, id: usize, node: Node<'t>) -> Option<String> {
        if node.kind() != NodeKind::Number || *node.value() != *self.registry.secret(id).value {
            return None;
        }
        if self.moment.side == Side::Request {
            self.registry.follow(id);
        }
        let secret = self.registry.secret(id);
        let text = secret.placeholder.as_ref().filter(|_| secret.is_followed)?;
        Some(Placeholder::parse(text.as_bytes())?.spell(Form::Number))
    }

    /// Whether a secret can be told from others by its value. A signature or a JWT that is made for
    /// one call is equal to the next one only if both are made in the same second.
    fn is_lasting(&self, id: usize, node: Node<'t>) -> bool {
        let secret = self.registry.secret(id);
        let is_signature =
            crate::syntax::find(&secret.name.to_ascii_lowercase().into_bytes(), b"sig").is_some();
        let is_for_one_call = match self.part.role {
            Role::Header(name) => {
                name == "cookie" || is_jwt(&secret.value) || secret.value.contains(&b',')
            }
            _ => false,
        };
        node.kind() != NodeKind::Number && !is_signature && !is_for_one_call
    }

    /// Logs a replacement. One with no `reason` is of a secret that was named elsewhere.
    fn note(&mut self, node: Node<'t>, id: usize, reason: Option<Reason>) {
        let Some(log) = &mut self.log else {
            return;
        };
        let selector = Place::of(self.part.role, node).selector();
        let selector = selector.map(|selector| self.registry.mask(selector.as_bytes()));
        let secret = self.registry.secret(id);
        let is_variable = secret.is_variable;
        let what = match reason {
            Some(_) => "a secret".to_owned(),
            None => {
                let name = secret.name.clone();
                format!("the value of `{}`", self.registry.mask(name.as_bytes()))
            }
        };
        let mut finding = Finding::new(self.moment, selector.as_deref(), &what);
        match reason {
            Some(Reason::CredentialHeader) => finding.cause = Cause::CredentialHeader,
            Some(Reason::Selected) => finding.cause = Cause::Declared,
            _ if is_variable => finding.cause = Cause::Declared,
            Some(_) => finding = finding.undone_by(selector),
            None => {}
        }
        log.push(finding);
    }
}
