//! Finding the texts that a stream sends in pieces.
//!
//! The strings at one place in successive events are one text. Events that differ in a number whose
//! name ends in `index` belong to different texts, as a model's choices and tool calls do.

use std::collections::BTreeMap;

use super::document::{NodeId, NodeKind};
use super::node::Node;

/// Pieces that are no longer than this on average are a model's tokens, and no records.
const LONGEST_TOKEN: usize = 8;

/// What is under these names is a text, however it is cut.
const WRITTEN: &[&[u8]] = &[
    b"completion",
    b"content",
    b"delta",
    b"outputText",
    b"response",
];

/// One text, and the values that it is made of.
#[derive(Default)]
pub(super) struct Joined {
    pub(super) text: Vec<u8>,
    /// Each with where it ends.
    pub(super) pieces: Vec<(NodeId, usize)>,
    /// Some piece begins or ends with white space or has several lines, as a record's value does not.
    has_loose_end: bool,
    has_unequal_pieces: bool,
    is_written: bool,
    /// How many texts began before it.
    start: usize,
}

impl Joined {
    pub(super) fn is_prose(&self) -> bool {
        self.has_loose_end
            || self.is_written
            || self.is_document()
            || self.text.len() <= LONGEST_TOKEN * self.pieces.len()
    }

    fn is_document(&self) -> bool {
        matches!(self.text.trim_ascii(), [b'{', .., b'}'] | [b'[', .., b']'])
    }

    fn add(&mut self, node: Node<'_>, value: &[u8]) {
        let first = self.pieces.first().map(|(_, end)| &self.text[..*end]);
        self.has_unequal_pieces |= first.is_some_and(|first| first != value);
        self.has_loose_end |= value.trim_ascii().len() < value.len() || value.contains(&b'\n');
        self.text.extend_from_slice(value);
        self.pieces.push((node.id, self.text.len()));
    }
}

/// The texts of a body that is several events, or one list of them.
pub(super) fn find(body: Node<'_>) -> Vec<Joined> {
    let mut events = Vec::new();
    add_events(body, &mut events);
    let is_list = matches!(events[..], [only] if only.kind() == NodeKind::Array && only.is_json());
    if is_list {
        events = events[0].fields().collect();
    }
    let mut texts = BTreeMap::new();
    for event in events.iter().filter(|_| events.len() > 1) {
        add_pieces(*event, 0, &mut texts);
    }
    // Most lists are of records.
    let is_wanted = |text: &Joined| {
        text.has_unequal_pieces && (!is_list || text.has_loose_end || text.is_document())
    };
    let mut texts = Vec::from_iter(texts.into_values().filter(is_wanted));
    texts.sort_by_key(|text| text.start);
    texts
}

fn add_events<'t>(parent: Node<'t>, events: &mut Vec<Node<'t>>) {
    for node in parent.children() {
        match node.kind() {
            NodeKind::Text | NodeKind::Bytes if !node.is_leaf() => add_events(node, events),
            NodeKind::Object | NodeKind::Array => events.push(node),
            NodeKind::Text if node.is_event_data() && node.raw() != b"[DONE]" => events.push(node),
            _ => {}
        }
    }
}

/// `place` is a hash of the way to `node`. Two that collide are only joined for nothing.
fn add_pieces(node: Node<'_>, mut place: u64, texts: &mut BTreeMap<u64, Joined>) {
    let is_envelope = node.holds_packed() || (node.kind() == NodeKind::Text && !node.is_leaf());
    if node.kind().is_value() && !is_envelope {
        let value = node.value();
        if matches!(node.kind(), NodeKind::String | NodeKind::Text) && !value.is_empty() {
            let start = texts.len();
            let mut names = node.ancestors().chain([node]).filter_map(Node::own_name);
            let new = || Joined {
                start,
                is_written: names.any(|name| WRITTEN.contains(&name)),
                ..Joined::default()
            };
            texts.entry(place).or_insert_with(new).add(node, &value);
        }
        return;
    }
    for child in node
        .children()
        .filter(|child| child.kind() == NodeKind::Number)
    {
        let name = child.own_name().unwrap_or_default();
        if name.ends_with(b"index") || name.ends_with(b"Index") {
            place = mix(place, child.raw());
        }
    }
    for (position, child) in node.fields().enumerate() {
        let step = match (child.own_name(), node.kind()) {
            (Some(name), _) => mix(place, name),
            (None, NodeKind::Array) => mix(place, &position.to_le_bytes()),
            (None, _) => place,
        };
        add_pieces(child, step, texts);
    }
}

/// FNV-1a.
fn mix(hash: u64, bytes: &[u8]) -> u64 {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().chain(&[0xff]).fold(hash, step)
}
