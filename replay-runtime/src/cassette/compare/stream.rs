//! A stream as a person reads it: the texts that it sends in pieces, and its other values by place.

use std::collections::{BTreeMap, BTreeSet};

use crate::exchange::Response;
use crate::matching::diff::response_diff::plain_body;
use crate::syntax::Media;
use crate::syntax::path::{self, PathStep};
use crate::syntax::tree::{self, Node, NodeKind, Tree};

/// A short answer has too few pieces to be known by how it is cut.
const TEXT_NAMES: [&[u8]; 3] = [b"content", b"delta", b"text"];
const SHORT_ANSWER: usize = 24;

/// What the events of a stream have at one place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StreamField {
    /// Its path in an event.
    pub place: String,
    /// The joined text, or else each value once.
    pub values: Vec<String>,
    /// Whether it is a text that was written in pieces, be it only one.
    pub is_text: bool,
}

/// The fields of a stream, in the order in which they begin. Any other body has none.
pub fn stream_fields(response: &Response) -> Vec<StreamField> {
    fields_except(response, &|_| false)
}

pub(super) fn fields_except(
    response: &Response,
    is_left_out: &dyn Fn(&[PathStep<'_>]) -> bool,
) -> Vec<StreamField> {
    let body = plain_body(response);
    let Ok(tree) = Tree::of_stream(&body, Media::of(&response.headers)) else {
        return Vec::new();
    };
    let texts = Vec::from_iter(tree.streamed_prose().filter(is_written));
    let mut events = tree::documents(tree.root());
    let is_list =
        matches!(events[..], [only] if only.kind() == NodeKind::Array && !texts.is_empty());
    if is_list {
        events = events[0].fields().collect();
    } else if events.len() < 2 && texts.is_empty() && !is_framed(&body, response) {
        return Vec::new();
    }
    let pieces = texts
        .iter()
        .enumerate()
        .flat_map(|(rank, text)| text.pieces().map(move |piece| (piece, rank)));
    let pieces = BTreeMap::from_iter(pieces);
    let whole = BTreeSet::from_iter(texts.iter().map(|text| text.value()));
    // An event of plain text is no document.
    if events.is_empty() {
        events.extend(pieces.keys());
    }

    let mut fields = Vec::<StreamField>::new();
    let mut positions = BTreeMap::new();
    let mut seen = BTreeSet::new();
    let mut due = Vec::from_iter(events.into_iter().rev());
    while let Some(node) = due.pop() {
        let text = pieces.get(&node).copied();
        let is_envelope =
            node.is_base64() || matches!(node.kind(), NodeKind::Text | NodeKind::Bytes);
        if text.is_none() && (node.kind().is_container() || (is_envelope && !node.is_leaf())) {
            due.extend(Vec::from_iter(node.fields()).into_iter().rev());
            continue;
        }
        let value = text.map_or(node, |rank| texts[rank]).value();
        // Some services end by sending each text again as a whole.
        let is_repeated = text.is_none() && whole.contains(&value);
        let path = node.path();
        let path = &path[usize::from(is_list).min(path.len())..];
        if value.is_empty() || node.kind() == NodeKind::Null || is_repeated || is_left_out(path) {
            continue;
        }
        let place = path::exact(path);
        let position = *positions
            .entry((place.clone(), text))
            .or_insert(fields.len());
        if position == fields.len() {
            let (values, is_text) = (Vec::new(), text.is_some() || has_name_of_text(node));
            fields.push(StreamField {
                place,
                values,
                is_text,
            });
        } else if text.is_some() {
            continue;
        }
        let value = String::from_utf8_lossy(&value).into_owned();
        if seen.insert((position, value.clone())) {
            fields[position].values.push(value);
        }
    }
    for field in &mut fields {
        field.is_text &= field.values.len() == 1;
    }
    fields
}

/// Whether a body is made of events, however few: those of SSE, or AWS's frames.
fn is_framed(body: &[u8], response: &Response) -> bool {
    let media = Media::of(&response.headers);
    media == Media::EventStream || (body.starts_with(&[0]) && !media.is_grpc())
}

fn has_name_of_text(node: Node<'_>) -> bool {
    node.kind() == NodeKind::String && node.name().is_some_and(|name| TEXT_NAMES.contains(&name))
}

/// Short values that differ in each event, such as padding or the names in a list, join too.
fn is_written(text: &Node<'_>) -> bool {
    let is_cut_at_space = |piece: Node<'_>| {
        let value = piece.value();
        value.trim_ascii().len() < value.len()
    };
    let value = text.value();
    matches!(value.trim_ascii(), [b'{', .., b'}'] | [b'[', .., b']'])
        || value.iter().filter(|byte| !byte.is_ascii()).count() * 2 > value.len()
        || value.contains(&b'\n')
        || text.pieces().any(is_cut_at_space)
        || (value.len() <= SHORT_ANSWER && text.pieces().all(has_name_of_text))
}
