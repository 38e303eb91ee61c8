//! How two redacted responses differ in meaning. `verify`, `diff` and re-recording all ask here.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use bytes::Bytes;

pub(crate) use super::difference::Difference;
use super::shapes::{Shapes, may_break};
use crate::exchange::{Headers, Response};
use crate::protocol::{Protocol, names, parts};
use crate::settings::Policy;
use crate::syntax::Media;
use crate::syntax::action::{FieldAction, Spelling};
use crate::syntax::path::{self, PathStep, last_key};
use crate::syntax::tree::{self, Node, NodeKind, NodeRole, Tree, reshape};

/// The differences between two responses, without those in volatile fields.
pub(crate) fn differences(
    old: &Response,
    new: &Response,
    protocol: &dyn Protocol,
    policy: &Policy,
) -> Vec<Difference> {
    let old = &*protocol.steady_response(old);
    let new = &*protocol.steady_response(new);
    let mut comparer = Comparer {
        protocol,
        policy,
        bodies_differ: old.chunks != new.chunks,
        found: Vec::new(),
    };
    comparer.endings(old, new);
    if comparer.bodies_differ {
        comparer.bodies(old, new);
    }
    comparer.headers("header", &old.headers, &new.headers);
    comparer.headers("trailer", &old.trailers, &new.trailers);
    comparer.found
}

/// Gathers the differences between two responses.
struct Comparer<'a> {
    protocol: &'a dyn Protocol,
    policy: &'a Policy,
    bodies_differ: bool,
    found: Vec<Difference>,
}

impl Comparer<'_> {
    fn endings(&mut self, old: &Response, new: &Response) {
        let status = |response: &Response| Some(response.status?.to_string().into_bytes());
        let failure = |response: &Response| Some(response.error()?.kind().as_str().into());
        self.compare("status".into(), status(old), status(new), true);
        self.compare("failure".into(), failure(old), failure(new), true);
    }

    fn headers(&mut self, noun: &str, old: &Headers, new: &Headers) {
        if old == new {
            return;
        }
        let names: BTreeSet<&str> = old.iter().chain(new.iter()).map(|(name, _)| name).collect();
        for name in names {
            if !self.is_noise(name) {
                let old = joined(self.protocol, old, name);
                let new = joined(self.protocol, new, name);
                let is_breaking = self.protocol.is_status_header(name);
                self.compare(format!("{noun}:{name}"), old, new, is_breaking);
            }
        }
    }

    fn compare(
        &mut self,
        place: String,
        old: Option<Vec<u8>>,
        new: Option<Vec<u8>>,
        is_breaking: bool,
    ) {
        if old != new {
            self.found.push(Difference {
                place,
                old,
                new,
                is_breaking,
            });
        }
    }

    fn is_noise(&self, header: &str) -> bool {
        let is_kept = self
            .policy
            .settings
            .keep_headers
            .iter()
            .any(|kept| kept == header);
        (self.bodies_differ && self.protocol.follows_body(header))
            || (self.protocol.pinned_value(header).is_some() && !is_kept)
            || names::is_volatile_response_header(header)
            || self.policy.volatile.has_header(header)
    }

    fn bodies(&mut self, old: &Response, new: &Response) {
        let old_body = plain_body(old);
        let new_body = plain_body(new);
        if old_body == new_body {
            if old.body() == new.body() {
                self.found.push(Difference::of_counts(
                    "chunks",
                    old.chunks.len(),
                    new.chunks.len(),
                ));
            }
            return;
        }
        if self.policy.volatile.select(&[]) {
            return;
        }

        let whole = || Difference::new("body", Some(&old_body), Some(&new_body));
        let old_tree = Tree::of_stream(&old_body, Media::of(&old.headers));
        let new_tree = Tree::of_stream(&new_body, Media::of(&new.headers));
        let (Ok(old_tree), Ok(new_tree)) = (old_tree, new_tree) else {
            return self.found.push(whole());
        };

        let old_documents = tree::documents(old_tree.root());
        let mut new_documents = tree::documents(new_tree.root());
        let was_json = old_documents.iter().any(|document| document.is_json());
        if was_json != new_documents.iter().any(|document| document.is_json()) {
            new_documents.clear();
        }
        // A new boundary, or another layout of XML, is no change.
        if !was_json && self.steady(&old_tree) == self.steady(&new_tree) {
            return;
        }
        let found_before = self.found.len();
        let pieces = self.streamed_texts(&old_tree, &new_tree);
        let has_changed_value = self.documents(&old_documents, &new_documents, &pieces);

        let old_count = old_documents.len();
        let new_count = new_documents.len();
        let has_lost_json = was_json && new_count == 0;
        if old_count != new_count && old_count.max(new_count) > 1 {
            let difference = Difference::of_counts("events", old_count, new_count);
            self.found.push(difference.breaking_if(has_lost_json));
        } else if self.found.len() == found_before
            && (!has_changed_value || self.steady(&old_tree) != self.steady(&new_tree))
        {
            self.found.push(whole().breaking_if(has_lost_json));
        }
    }

    /// Compares each text that both send in pieces as a whole. Gives the paths of those that differ.
    fn streamed_texts<'t>(
        &mut self,
        old: &'t Tree<'_>,
        new: &'t Tree<'_>,
    ) -> Vec<Vec<PathStep<'t>>> {
        let mut new_texts = Vec::from_iter(new.streamed_prose().map(|text| (text.path(), text)));
        let mut paths = Vec::new();
        // A list has a step of its own to each piece, and is compared item by item.
        for old in old
            .streamed_prose()
            .filter(|text| text.pieces().all(|piece| piece.path() == text.path()))
        {
            let path = old.path();
            let Some(position) = new_texts.iter().position(|(own, _)| *own == path) else {
                continue;
            };
            let (_, new) = new_texts.remove(position);
            for change in tree::differences(old, new) {
                if !self.policy.volatile.select(&change.path) {
                    let place = format!("streamed {}", path::exact(&change.path));
                    self.found.push(Difference::of_nodes(place, &change));
                }
            }
            paths.extend((old.value() != new.value()).then_some(path));
        }
        paths
    }

    /// Tells whether any value differs, even a volatile one. A change to the piece of a text at one of
    /// the paths `streamed` has been told already.
    fn documents<'t>(
        &mut self,
        old: &[Node<'t>],
        new: &[Node<'t>],
        streamed: &[Vec<PathStep<'_>>],
    ) -> bool {
        let is_stream = old.len() > 1 || new.len() > 1;
        let shapes = LazyCell::new(|| Shapes::of(old, new));
        let mut has_changed_value = false;
        for (index, (old, new)) in old.iter().zip(new).enumerate() {
            for change in tree::differences(*old, *new) {
                has_changed_value = true;
                let node = change.old.or(change.new);
                if node.is_some_and(|node| self.is_volatile(&change.path, node)) {
                    continue;
                }
                let is_text =
                    |node: Option<Node<'_>>| node.is_some_and(|own| own.kind() == NodeKind::String);
                if is_text(change.old) && is_text(change.new) && streamed.contains(&change.path) {
                    continue;
                }
                let mut place = path::exact(&change.path);
                if is_stream {
                    place = format!("event {}, {place}", index + 1);
                }
                // Protobuf leaves out a field that has its default value.
                let is_breaking =
                    !old.is_in_protobuf() && may_break(&change, *old) && shapes.is_lost(&change);
                self.found
                    .push(Difference::of_nodes(place, &change).breaking_if(is_breaking));
            }
        }
        has_changed_value
    }

    fn is_volatile(&self, path: &[PathStep<'_>], node: Node<'_>) -> bool {
        let is_volatile_name = |name| match node.role() {
            NodeRole::Header => self.is_noise(&String::from_utf8_lossy(name)),
            _ => self.protocol.is_volatile_field(name),
        };
        self.policy.volatile.select(path) || last_key(path).is_some_and(is_volatile_name)
    }

    /// A body without its volatile fields.
    fn steady(&self, tree: &Tree<'_>) -> Vec<u8> {
        let reshaped = reshape(tree.root(), Spelling::Canonical, &mut |path, node| {
            if self.is_volatile(path, node) {
                FieldAction::Remove
            } else {
                FieldAction::Keep
            }
        });
        reshaped
            .text
            .unwrap_or_else(|| tree.root().value().into_owned())
    }
}

pub(crate) fn plain_body(response: &Response) -> Bytes {
    match parts::decode(&response.headers, response.body(), true) {
        Ok((plain, _)) => plain,
        Err(_) => response.body(),
    }
}

/// All values of a header, without what moves with the clock.
pub(crate) fn joined(protocol: &dyn Protocol, headers: &Headers, name: &str) -> Option<Vec<u8>> {
    let values: Vec<_> = headers
        .iter()
        .filter(|(own, _)| *own == name)
        .map(|(_, value)| protocol.steady_value(name, value))
        .collect();
    (!values.is_empty()).then(|| values.join(&b", "[..]))
}
