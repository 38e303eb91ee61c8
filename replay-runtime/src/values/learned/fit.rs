//! Fitting a call to a stored request that has holes or unordered lists.
//!
//! The result is the call with the stored text in those places. All else is as it was sent, so the
//! match key still decides whether the two are the same call.

use std::collections::BTreeMap;

use super::Learned;
use super::items::{
    Groups, Item, equal_groups, has_distinct_names, has_items, items, list_place, parts,
};
use super::pattern::{TextFit, slots};
use super::tokens;
use crate::exchange::Request;
use crate::protocol::parts::{MessagePart, Role};
use crate::syntax::edit;
use crate::syntax::protobuf::NAMES_HEADER;
use crate::syntax::tree::{Node, NodeKind, Patch};
use crate::values::placeholder::{is_upload, redacted::ZERO};
use crate::values::{Fresh, ValueTable};

/// A call in the terms of an entry.
pub(crate) struct Filled {
    pub(crate) request: Request,
    /// The values that its free holes have taken.
    pub(crate) bindings: Vec<Fresh>,
}

/// Fits one call to one entry.
pub(crate) struct Fit<'a> {
    texts: TextFit<'a>,
    patches: Vec<Patch>,
    /// What does not fit is left as it was sent, for a report to show.
    is_lenient: bool,
    /// The call's secrets have been replaced, so a stored 0 stands for no other number.
    is_redacted: bool,
}

impl<'a> Fit<'a> {
    pub(crate) fn new(table: &'a ValueTable, learned: &'a Learned) -> Self {
        Self {
            texts: TextFit::new(table, learned),
            patches: Vec::new(),
            is_lenient: false,
            is_redacted: false,
        }
    }

    pub(crate) fn redacted(self) -> Self {
        Self {
            is_redacted: true,
            ..self
        }
    }

    pub(crate) fn lenient(self) -> Self {
        Self {
            is_lenient: true,
            ..self
        }
    }

    /// Whether the target or the body of an entry must be fitted, which needs the call's one
    /// spelling. Many have a hole only in a header.
    pub(crate) fn reaches_fields(stored: &Request, learned: &Learned) -> bool {
        let in_headers = stored
            .headers
            .iter()
            .flat_map(|(_, own)| slots(own, learned));
        let mut holes = learned.shapes.clone();
        for (hole, ..) in in_headers.filter_map(|slot| slot.hole) {
            holes.remove(&hole);
        }
        let has_hole = |text| slots(text, learned).iter().any(|own| own.hole.is_some());
        !holes.is_empty()
            || !learned.unordered.is_empty()
            || has_hole(stored.target.as_bytes())
            || has_hole(&stored.body)
    }

    /// Fits only the headers.
    pub(crate) fn headers(mut self, stored: &Request, sent: &Request) -> Option<Filled> {
        let mut request = sent.clone();
        let mut used = vec![false; request.headers.0.len()];
        for (name, pattern) in stored
            .headers
            .iter()
            .filter(|(name, _)| *name != NAMES_HEADER)
        {
            let slots = slots(pattern, self.texts.learned);
            if slots.iter().all(|slot| slot.hole.is_none()) {
                continue;
            }
            self.texts.field = name.into();
            let mut headers = request.headers.0.iter_mut().zip(&mut used);
            let fitting = headers.find_map(|((own, value), is_used)| {
                let edits =
                    (own == name && !*is_used).then(|| self.texts.text(pattern, value))??;
                (*value, *is_used) = (edit::apply(value, edits), true);
                Some(())
            });
            fitting.or(self.is_lenient.then_some(()))?;
        }
        let bindings = self.texts.bindings.into_fresh();
        Some(Filled { request, bindings })
    }

    /// Both requests are in their one spelling, and `sent` has its secrets still.
    pub(crate) fn request(mut self, stored: &Request, sent: &Request) -> Option<Filled> {
        let [target, body] = [0, 1].map(|index| (parts(stored)[index], parts(sent)[index]));
        let mut request = sent.clone();
        request.target = String::from_utf8(self.part(target.0, target.1)?).ok()?;
        if !stored.body.is_empty() {
            request.body = self.part(body.0, body.1)?.into();
        }
        self.headers(stored, &request)
    }

    fn part(&mut self, stored: MessagePart<'_>, sent: MessagePart<'_>) -> Option<Vec<u8>> {
        if is_upload(stored.text) {
            return Some(sent.text.to_vec());
        }
        let (stored_tree, sent_tree) = (stored.tree().ok()?, sent.tree().ok()?);
        self.node(stored_tree.root(), sent_tree.root(), stored.role)?;
        let edits = sent_tree.resolve(std::mem::take(&mut self.patches)).ok()?;
        Some(edit::apply(sent.text, edits))
    }

    fn node(&mut self, stored: Node<'_>, sent: Node<'_>, role: Role<'_>) -> Option<()> {
        if !stored.is_leaf() && !sent.is_leaf() && has_items(stored) {
            let fits = self.attempt(|fit| fit.container(stored, sent, role));
            if fits.is_some() {
                return fits;
            }
        }
        // A value may read as a document by chance, in one run and not in the other.
        let fits = match stored.kind().is_container() {
            true => (stored.value() == sent.value()).then_some(()),
            false => self.leaf(stored, sent, role),
        };
        fits.or(self.is_lenient.then_some(()))
    }

    /// Takes back what `step` did, if it fails.
    fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let (bindings, patches) = (self.texts.bindings.len(), self.patches.len());
        step(self).or_else(|| {
            self.texts.bindings.truncate(bindings);
            self.patches.truncate(patches);
            None
        })
    }

    fn leaf(&mut self, stored: Node<'_>, sent: Node<'_>, role: Role<'_>) -> Option<()> {
        let (pattern, text) = (stored.value(), sent.value());
        // It may stand for a secret, which the match key knows.
        if stored.kind() == NodeKind::Number && *pattern == *ZERO.as_bytes() && !self.is_redacted {
            return Some(());
        }
        self.texts.field.clear();
        self.texts.field.extend(stored.name().unwrap_or_default());
        if let Some(edits) = self.texts.text(&pattern, &text) {
            let patch = |edit: edit::Edit| sent.replace_span(edit.span, &edit.text);
            self.patches.extend(edits.into_iter().map(patch));
            return Some(());
        }
        let is_unordered = stored.is_leaf() && self.stride(stored, role).is_some();
        if is_unordered && tokens::have_same_words(&self.texts.expanded(&pattern), &text) {
            self.patches.push(sent.replace(&pattern));
            return Some(());
        }
        if self.is_lenient && sent.is_editable() {
            let edits = self.texts.where_possible(&pattern, &text).into_iter();
            self.patches
                .extend(edits.map(|edit| sent.replace_span(edit.span, &edit.text)));
        }
        None
    }

    fn stride(&self, stored: Node<'_>, role: Role<'_>) -> Option<usize> {
        let unordered = &self.texts.learned.unordered;
        let place = (!unordered.is_empty()).then(|| list_place(role, stored))?;
        unordered.get(&place).copied()
    }

    fn container(&mut self, stored: Node<'_>, sent: Node<'_>, role: Role<'_>) -> Option<()> {
        let (own, other) = (items(stored), items(sent));
        let is_aligned = own.len() == other.len();
        let is_named_alike = own.iter().zip(&other).all(|(a, b)| a.name == b.name);
        let stride = self.stride(stored, role);
        if is_aligned && is_named_alike && stride.is_none() {
            let mut pairs = own.iter().zip(&other);
            return pairs.try_for_each(|(a, b)| self.node(a.node, b.node, role));
        }
        let patches = self.patches.len();
        let was_lenient = std::mem::replace(&mut self.is_lenient, false);
        // Without a stride, only members move: a hole in a name changes the order of names.
        let may_move = stride.is_some() || has_distinct_names(&own);
        let fits = (is_aligned && may_move)
            .then(|| self.attempt(|fit| fit.any_order(&own, &other, stride.unwrap_or(1), role)));
        self.is_lenient = was_lenient;
        if fits.flatten().is_some() {
            self.patches.truncate(patches);
            self.patches.push(sent.replace(&stored.value()));
            return Some(());
        }
        if was_lenient && stride.is_some() && stored.is_json() && stored.kind() == NodeKind::Array {
            self.show_in_stored_order(&own, &other, sent);
            return Some(());
        }
        for (index, item) in own.iter().enumerate().filter(|_| was_lenient) {
            let partner = match item.name {
                Some(_) => other.iter().find(|other| other.name == item.name),
                None => other.get(index),
            };
            partner.and_then(|other| self.node(item.node, other.node, role));
        }
        was_lenient.then_some(())
    }

    /// Puts the items of an unordered array where the stored one has them, so that a report shows
    /// only those that differ.
    fn show_in_stored_order(&mut self, stored: &[Item<'_>], sent: &[Item<'_>], array: Node<'_>) {
        let [own, other] = [stored, sent].map(|items| Vec::from_iter(items.chunks(1)));
        let (pairs, _, rest) = equal_groups(&own, &other, &|text| self.texts.expanded(text));
        let (pairs, mut rest) = (BTreeMap::from_iter(pairs), rest.into_iter());
        let mut order: Vec<_> = (0..own.len())
            .filter_map(|at| pairs.get(&at).copied().or_else(|| rest.next()))
            .collect();
        order.extend(rest);
        let written = order.into_iter().map(|at| match sent[at].node.kind() {
            NodeKind::String => {
                serde_json::to_vec(&String::from_utf8_lossy(&sent[at].node.value()))
                    .unwrap_or_default()
            }
            _ => sent[at].node.value().into_owned(),
        });
        let text = [b"[", &written.collect::<Vec<_>>().join(&b',')[..], b"]"].concat();
        self.patches.push(array.replace(&text));
    }

    /// Gives each run of `stride` stored items one of those that were sent.
    fn any_order<'t>(
        &mut self,
        stored: &[Item<'t>],
        sent: &[Item<'t>],
        stride: usize,
        role: Role<'_>,
    ) -> Option<()> {
        let mut groups = Groups::new(stored, sent, stride, &|text| self.texts.expanded(text));
        for [own, other] in groups.paired {
            self.group(own, other, role)?;
        }
        for own in groups.stored {
            let fits =
                |other: &&[Item<'_>]| self.attempt(|fit| fit.group(own, other, role)).is_some();
            groups.sent.remove(groups.sent.iter().position(fits)?);
        }
        Some(())
    }

    fn group(&mut self, stored: &[Item<'_>], sent: &[Item<'_>], role: Role<'_>) -> Option<()> {
        for (own, other) in stored.iter().zip(sent) {
            let [own_name, name] = [own, other].map(|item| item.name.unwrap_or_default());
            self.texts.text(own_name, name)?;
            let is_zero = own.node.kind() == NodeKind::Number && *own.node.value() == *b"0";
            // No key looks at an item that has moved, so there a zero is a zero.
            if own.node.kind() != other.node.kind() || (is_zero && *other.node.value() != *b"0") {
                return None;
            }
            self.node(own.node, other.node, role)?;
        }
        Some(())
    }
}
