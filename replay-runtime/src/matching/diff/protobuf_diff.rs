//! Where two protobuf bodies differ, by the numbers of their fields.

use std::collections::BTreeSet;

use super::difference::Difference;
use crate::syntax::tree::{NodeKind, Tree};
use crate::syntax::{Media, protobuf};

/// A longer message is compared as bytes, since each of its fields would take many times its size.
const LONGEST: usize = 1 << 20;

/// Nothing unless both bodies are as many protobuf messages, and a field of one differs.
pub(crate) fn differences(
    media: Media<'_>,
    old: &Tree<'_>,
    new: &Tree<'_>,
) -> Option<Vec<Difference>> {
    if !matches!(media, Media::Grpc | Media::Connect { .. } | Media::Protobuf) {
        return None;
    }
    let [old, new] = [old, new].map(|tree| {
        let messages = tree.values().filter(|node| node.is_leaf());
        Vec::from_iter(messages)
    });
    if old.len() != new.len() {
        return None;
    }
    let mut found = Vec::new();
    for (index, pair) in old.iter().zip(&new).enumerate() {
        if pair.0.value() == pair.1.value() {
            continue;
        }
        let [old_fields, new_fields] = [pair.0, pair.1].map(|node| {
            let is_readable = node.kind() == NodeKind::Bytes && node.value().len() <= LONGEST;
            is_readable.then(|| protobuf::leaves(&node.value()))?
        });
        let old_fields = old_fields?;
        let new_fields = new_fields?;
        for path in BTreeSet::from_iter(old_fields.keys().chain(new_fields.keys())) {
            let old_value = old_fields.get(path).map(Vec::as_slice);
            let new_value = new_fields.get(path).map(Vec::as_slice);
            if old_value != new_value {
                let place = match old.len() {
                    1 => format!("field {path}"),
                    _ => format!("message {}, field {path}", index + 1),
                };
                found.push(Difference::new(place, old_value, new_value));
            }
        }
    }
    (!found.is_empty()).then_some(found)
}
