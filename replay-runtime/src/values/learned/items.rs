//! The parts of a request and the children of its nodes, as two runs of a call are compared.

use std::collections::{BTreeMap, BTreeSet};

use crate::exchange::Request;
use crate::protocol::parts::{MessagePart, Role};
use crate::syntax::Media;
use crate::syntax::tree::Node;
use crate::values::fields;

/// A child of a container, with its name if that counts.
#[derive(Clone, Copy)]
pub(super) struct Item<'t> {
    pub(super) name: Option<&'t [u8]>,
    pub(super) node: Node<'t>,
}

/// A request's target and its body.
pub(super) fn parts(request: &Request) -> [MessagePart<'_>; 2] {
    let body = Role::Body {
        media: Media::of(&request.headers),
        is_coded: false,
        is_answer: false,
    };
    [
        (Role::Target(request.rules()), request.target.as_bytes()),
        (body, &request.body[..]),
    ]
    .map(|(role, text)| MessagePart { role, text })
}

pub(super) fn has_items(node: Node<'_>) -> bool {
    node.fields().next().is_some()
}

/// The place of a list, which is the same in each item of a list around it.
pub(super) fn list_place(role: Role<'_>, node: Node<'_>) -> String {
    let mut place = String::new();
    let exact = fields::place(role, node);
    for (index, piece) in exact.split('[').enumerate() {
        let rest = piece.trim_start_matches(|letter: char| letter.is_ascii_digit());
        place += match index {
            0 => "",
            _ if rest.len() < piece.len() => "[*",
            _ => "[",
        };
        place += if index == 0 { piece } else { rest };
    }
    place
}

/// The children of a node. A statement's parameters, `$1` and on, are a list.
pub(super) fn items(node: Node<'_>) -> Vec<Item<'_>> {
    let item = |node| Item {
        name: Node::own_name(node),
        node,
    };
    let mut items: Vec<_> = node.fields().map(item).collect();
    let number = |item: &Item<'_>| -> Option<usize> {
        let digits = item.name?.strip_prefix(b"$")?;
        let digits = &digits[..digits.iter().take_while(|own| own.is_ascii_digit()).count()];
        str::from_utf8(digits).ok()?.parse().ok()
    };
    if items.iter().all(|item| number(item).is_some()) {
        items.sort_by_key(number);
        items.iter_mut().for_each(|item| item.name = None);
    }
    items
}

pub(super) fn has_distinct_names(items: &[Item<'_>]) -> bool {
    let names: BTreeSet<_> = items.iter().filter_map(|own| own.name).collect();
    names.len() == items.len()
}

/// Two lists of one length, cut into the runs of items that move together.
pub(super) struct Groups<'l, 't> {
    /// The stored and the sent runs that belong together: what is left over at the start, such as a
    /// key before names and values, and then those with equal texts.
    pub(super) paired: Vec<[&'l [Item<'t>]; 2]>,
    pub(super) stored: Vec<&'l [Item<'t>]>,
    pub(super) sent: Vec<&'l [Item<'t>]>,
}

impl<'l, 't> Groups<'l, 't> {
    /// `today` gives what a stored text is in this run.
    pub(super) fn new(
        stored: &'l [Item<'t>],
        sent: &'l [Item<'t>],
        stride: usize,
        today: &dyn Fn(&[u8]) -> Vec<u8>,
    ) -> Self {
        let head = stored.len() % stride;
        let [own, other] = [stored, sent].map(|items| Vec::from_iter(items[head..].chunks(stride)));
        let (pairs, own_rest, other_rest) = equal_groups(&own, &other, today);
        let mut paired = vec![[&stored[..head], &sent[..head]]];
        paired.extend(pairs.into_iter().map(|(a, b)| [own[a], other[b]]));
        Self {
            paired,
            stored: own_rest.into_iter().map(|at| own[at]).collect(),
            sent: other_rest.into_iter().map(|at| other[at]).collect(),
        }
    }
}

/// The pairs of groups with equal texts, and the groups that are left on each side. `today` gives
/// what a stored text is in this run.
pub(super) fn equal_groups(
    stored: &[&[Item<'_>]],
    sent: &[&[Item<'_>]],
    today: &dyn Fn(&[u8]) -> Vec<u8>,
) -> (Vec<(usize, usize)>, Vec<usize>, Vec<usize>) {
    let texts = |group: &[Item<'_>], spell: &dyn Fn(&[u8]) -> Vec<u8>| -> Vec<[Vec<u8>; 2]> {
        let both = |item: &Item<'_>| {
            [
                spell(item.name.unwrap_or_default()),
                spell(&item.node.value()),
            ]
        };
        group.iter().map(both).collect()
    };
    let mut by_text = BTreeMap::<_, Vec<usize>>::new();
    for (index, group) in sent.iter().enumerate().rev() {
        let same = by_text.entry(texts(group, &<[u8]>::to_vec));
        same.or_default().push(index);
    }
    let (mut pairs, mut own_rest) = (Vec::new(), Vec::new());
    for (index, group) in stored.iter().enumerate() {
        match by_text.get_mut(&texts(group, today)).and_then(Vec::pop) {
            Some(partner) => pairs.push((index, partner)),
            None => own_rest.push(index),
        }
    }
    let mut other_rest: Vec<_> = by_text.into_values().flatten().collect();
    other_rest.sort_unstable();
    (pairs, own_rest, other_rest)
}
