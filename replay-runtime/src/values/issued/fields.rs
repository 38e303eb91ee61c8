//! A message as a list of its values, and the pairing of two such lists.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::names::{self, Sort};
use crate::exchange::{Error, Request, Response};
use crate::protocol::parts::{self, MessagePart, Role};
use crate::protocol::{self, Protocol, json_rpc};
use crate::settings::Policy;
use crate::syntax::edit::Edit;
use crate::syntax::tree::{Node, NodeKind, Patch};
use crate::syntax::{Media, protobuf};
use crate::values::placeholder;

/// One value of a message, with its escapes undone.
#[derive(Clone, Default)]
pub(super) struct Field {
    /// The names that lead to it. A header's is the first.
    pub(super) keys: Vec<String>,
    /// The list items that it is in, outermost first.
    items: Vec<Item>,
    pub(super) text: Vec<u8>,
    pub(super) is_number: bool,
    pub(super) is_in_target: bool,
    /// It is in protobuf, or in packing that can't be redone.
    pub(super) is_fixed: bool,
    /// The setting `volatile` selects it.
    pub(super) is_volatile: bool,
}

/// One item of an array, one event of a stream, or one XML element.
#[derive(Clone, Copy)]
struct Item {
    /// No other item of the message has it.
    number: usize,
    /// How many keys lead to its list.
    depth: usize,
    /// An event or an element is often the only one, and then no list at all.
    is_in_array: bool,
}

impl Field {
    pub(super) fn is_in_array(&self) -> bool {
        let is_own = |item: &Item| item.is_in_array && item.depth == self.keys.len();
        self.items.last().is_some_and(is_own)
    }

    /// The spans of its placeholders. What a secret or a made-up value claims is never issued.
    pub(super) fn claimed(&self) -> Vec<Range<usize>> {
        let secrets = placeholder::secrets(&self.text).into_iter();
        let mut spans = Vec::from_iter(secrets.map(|found| found.span));
        let others = placeholder::occurrences(&self.text).into_iter();
        spans.extend(others.map(|found| found.span));
        spans
    }
}

/// Looks at one field, and gives the edits to make in its text.
type Editor<'e> = &'e mut dyn FnMut(&Field) -> Vec<Edit>;

pub(super) fn edit_request(
    request: &Request,
    policy: &Policy,
    editor: Editor<'_>,
) -> Result<Request, Error> {
    let mut walker = Walker::new(request.rules(), policy, editor);
    let mut edited = parts::edit_request(request, &mut |part| walker.part(part))?.into_owned();
    if edited.body.len() != request.body.len() {
        let length = edited.body.len().to_string();
        edited.headers.update("content-length", length);
    }
    Ok(edited)
}

pub(super) fn edit_response(
    response: &mut Response,
    protocol: &dyn Protocol,
    policy: &Policy,
    editor: Editor<'_>,
) -> Result<(), Error> {
    let mut walker = Walker::new(protocol, policy, editor);
    parts::edit_response(response, &mut |part| walker.part(part))
}

/// A message that is past a limit has no fields. Whoever stores it refuses it.
pub(super) fn of_request(request: &Request, policy: &Policy) -> Vec<Field> {
    collect(|editor| edit_request(request, policy, editor).map(drop))
}

pub(super) fn of_response(
    response: &Response,
    protocol: &dyn Protocol,
    policy: &Policy,
) -> Vec<Field> {
    collect(|editor| edit_response(&mut response.clone(), protocol, policy, editor))
}

fn collect(walk: impl FnOnce(Editor<'_>) -> Result<(), Error>) -> Vec<Field> {
    let mut fields = Vec::new();
    let _ = walk(&mut |field| {
        fields.push(field.clone());
        Vec::new()
    });
    fields
}

/// Shows the fields of one message to an editor.
struct Walker<'a> {
    protocol: &'a dyn Protocol,
    policy: &'a Policy,
    editor: Editor<'a>,
    /// Where the walk is.
    field: Field,
    is_protobuf: bool,
    items_seen: usize,
    patches: Vec<Patch>,
}

impl<'a> Walker<'a> {
    fn new(protocol: &'a dyn Protocol, policy: &'a Policy, editor: Editor<'a>) -> Self {
        Self {
            protocol,
            policy,
            editor,
            field: Field::default(),
            is_protobuf: false,
            items_seen: 0,
            patches: Vec::new(),
        }
    }

    fn part(&mut self, part: MessagePart<'_>) -> Result<Vec<Edit>, Error> {
        self.field = Field::default();
        self.is_protobuf = false;
        match part.role {
            Role::Message | Role::Opaque(_) => return Ok(Vec::new()),
            Role::Header(name) if self.is_noise(name) => return Ok(Vec::new()),
            Role::Header(name) => {
                self.field.keys.push(name.to_owned());
                self.field.is_volatile = self.policy.volatile.has_header(name);
            }
            Role::Target(_) => self.field.is_in_target = true,
            Role::Body { media, .. } => {
                self.is_protobuf =
                    matches!(media, Media::Grpc | Media::Connect { .. } | Media::Protobuf);
            }
        }
        let Ok(tree) = part.tree() else {
            return Ok(Vec::new());
        };
        self.node(tree.root(), matches!(part.role, Role::Body { .. }));
        tree.resolve(std::mem::take(&mut self.patches))
    }

    fn is_noise(&self, header: &str) -> bool {
        matches!(header, "host" | "content-length" | "content-type")
            || protocol::names::is_volatile_header(header)
            || protocol::names::is_volatile_response_header(header)
            || self.protocol.pinned_value(header).is_some()
    }

    fn node(&mut self, node: Node<'_>, is_in_body: bool) {
        let was_volatile = self.field.is_volatile;
        let volatile = &self.policy.volatile;
        self.field.is_volatile |=
            is_in_body && volatile.reach_bodies() && volatile.select(&node.path());
        if node.is_leaf() || node.kind() == NodeKind::Boolean {
            self.leaf(node);
        }
        let has_documents = is_in_body && node.parent().is_none();
        for child in node.fields() {
            let lengths = (self.field.keys.len(), self.field.items.len());
            self.enter(child, has_documents);
            self.node(child, is_in_body);
            self.field.keys.truncate(lengths.0);
            self.field.items.truncate(lengths.1);
        }
        self.field.is_volatile = was_volatile;
    }

    fn enter(&mut self, child: Node<'_>, is_document: bool) {
        match child.own_name() {
            // A map from ids to records is a list whose items have that id.
            Some(name) if names::is_id_key(name) => {
                self.enter_item(true);
                self.field.keys.push("id".into());
                for edit in self.show(name, NodeKind::String, false) {
                    let patch = child.replace_in_name(edit.span, &edit.text);
                    self.patches.extend(patch);
                }
                self.field.keys.pop();
            }
            Some(name) => {
                let name = String::from_utf8_lossy(name).into_owned();
                self.field.keys.push(name);
                if child.kind() == NodeKind::Element {
                    self.enter_item(false);
                }
            }
            None if child.step().is_some() => self.enter_item(true),
            None if is_document => self.enter_item(false),
            None => {}
        }
    }

    fn enter_item(&mut self, is_in_array: bool) {
        self.items_seen += 1;
        self.field.items.push(Item {
            number: self.items_seen,
            depth: self.field.keys.len(),
            is_in_array,
        });
    }

    fn leaf(&mut self, node: Node<'_>) {
        let value = node.value();
        if self.is_protobuf && !node.is_editable() {
            for (path, text) in protobuf::leaves(&value).unwrap_or_default() {
                self.field.keys.push(path.to_string());
                self.show(&text, NodeKind::Bytes, true);
                self.field.keys.pop();
            }
            return;
        }
        let is_call_id = self.protocol.carries_json_rpc()
            && (json_rpc::is_request_id(node) || json_rpc::is_response_id(node));
        if is_call_id || matches!(node.kind(), NodeKind::Bytes | NodeKind::Opaque) {
            return;
        }
        for edit in self.show(&value, node.kind(), !node.is_editable()) {
            self.patches.push(if edit.span.len() == value.len() {
                node.replace(&edit.text)
            } else {
                node.replace_span(edit.span, &edit.text)
            });
        }
    }

    fn show(&mut self, text: &[u8], kind: NodeKind, is_fixed: bool) -> Vec<Edit> {
        self.field.text = text.to_vec();
        self.field.is_number = kind == NodeKind::Number;
        self.field.is_fixed = is_fixed;
        let edits = (self.editor)(&self.field);
        if is_fixed { Vec::new() } else { edits }
    }
}

/// The field that has another's place in a second answer.
#[derive(Clone, Copy)]
pub(super) struct Partner {
    pub(super) index: usize,
    /// Its list item can't be told from others, of which there are now more or fewer.
    pub(super) is_doubtful: bool,
}

/// For each field of `own`, its partner in `other`. Items are paired by what they hold, since a
/// listing may come in another order, or with other people's items in it.
///
/// What a call that `mutates` answers is its own work, so there the order counts for more.
pub(super) fn align(own: &[Field], other: &[Field], mutates: bool) -> Vec<Option<Partner>> {
    let mut aligner = Aligner {
        sides: [own, other],
        mutates,
        partners: vec![None; own.len()],
    };
    let all = [own, other].map(|fields| Vec::from_iter(0..fields.len()));
    aligner.records([&all[0], &all[1]], 0, false);
    aligner.partners
}

/// The indexes of the fields in one item.
type Record = Vec<usize>;
/// The items of one list, on each side.
type Lists = [Vec<Record>; 2];
/// Some of the values of an item, each with its keys.
type Signature<'f> = Vec<(&'f [String], &'f [u8])>;

struct Aligner<'f> {
    sides: [&'f [Field]; 2],
    mutates: bool,
    partners: Vec<Option<Partner>>,
}

impl<'f> Aligner<'f> {
    /// Pairs the fields of two items, which are `depth` lists deep.
    fn records(&mut self, records: [&Record; 2], depth: usize, is_doubtful: bool) {
        let mut values = BTreeMap::<&[String], [Vec<usize>; 2]>::new();
        let mut lists = BTreeMap::<(&[String], bool), [BTreeMap<usize, Record>; 2]>::new();
        for (side, record) in records.into_iter().enumerate() {
            for index in record {
                let field = &self.sides[side][*index];
                let Some(item) = field.items.get(depth) else {
                    values.entry(&field.keys).or_default()[side].push(*index);
                    continue;
                };
                let name = (&field.keys[..item.depth], item.is_in_array);
                let list = &mut lists.entry(name).or_default()[side];
                list.entry(item.number).or_default().push(*index);
            }
        }
        for [own, other] in values.into_values() {
            for (own, index) in own.into_iter().zip(other) {
                self.partners[own] = Some(Partner { index, is_doubtful });
            }
        }
        for ((_, is_array), lists) in lists {
            let lists = lists.map(|items| items.into_values().collect());
            self.lists(lists, is_array, depth + 1, is_doubtful);
        }
    }

    fn lists(&mut self, mut lists: Lists, is_array: bool, depth: usize, is_doubtful: bool) {
        let is_single = lists.iter().all(|items| items.len() == 1);
        let mut pairs = Vec::new();
        if !is_single || (is_array && !self.mutates) {
            let steady = self.steady_keys(&lists);
            let is_steady = |field: &Field| steady.contains(&&field.keys[..]);
            let has_text = |field: &Field| is_steady(field) && !field.is_number;
            self.pair_unique(&mut lists, &mut pairs);
            self.pair_alike(&mut lists, &is_steady, &mut pairs);
            // Counters move while the item stays the same.
            if lists[0]
                .iter()
                .flatten()
                .any(|own| has_text(&self.sides[0][*own]))
            {
                self.pair_alike(&mut lists, &has_text, &mut pairs);
            }
        }
        if (is_single && (self.mutates || !is_array)) || (self.mutates && !is_array) {
            let [own, other] = lists;
            pairs.extend(own.into_iter().zip(other).map(|pair| (pair, false)));
        }
        for ((own, other), has_twins) in pairs {
            self.records([&own, &other], depth, is_doubtful || has_twins);
        }
    }

    /// The places that both lists have, and that hold no id, time or placeholder.
    fn steady_keys(&self, lists: &Lists) -> BTreeSet<&'f [String]> {
        let mut steady = [BTreeSet::new(), BTreeSet::new()];
        let mut unsteady = BTreeSet::new();
        for (side, items) in lists.iter().enumerate() {
            for field in items.iter().flatten().map(|own| &self.sides[side][*own]) {
                steady[side].insert(&field.keys[..]);
                if field.is_volatile || !field.claimed().is_empty() || names::may_vary(field) {
                    unsteady.insert(&field.keys[..]);
                }
            }
        }
        &(&steady[0] & &steady[1]) - &unsteady
    }

    /// Pairs items that have the same random name or id of their own, which no other has.
    fn pair_unique(&self, lists: &mut Lists, pairs: &mut Vec<((Record, Record), bool)>) {
        let mut holders = BTreeMap::<_, [Vec<usize>; 2]>::new();
        for (side, items) in lists.iter().enumerate() {
            for (rank, record) in items.iter().enumerate() {
                for value in self.signature(side, record, &names::is_own_name) {
                    holders.entry(value).or_default()[side].push(rank);
                }
            }
        }
        for [own, other] in holders.into_values() {
            if let ([own], [other]) = (&own[..], &other[..])
                && !lists[0][*own].is_empty()
                && !lists[1][*other].is_empty()
            {
                let own = std::mem::take(&mut lists[0][*own]);
                pairs.push(((own, std::mem::take(&mut lists[1][*other])), false));
            }
        }
        for items in lists {
            items.retain(|record| !record.is_empty());
        }
    }

    /// Pairs items that are equal in the fields that `counts` picks. The others stay in `lists`.
    fn pair_alike(
        &self,
        lists: &mut Lists,
        counts: &dyn Fn(&Field) -> bool,
        pairs: &mut Vec<((Record, Record), bool)>,
    ) {
        let is_id = |field: &Field| names::sort_of(field) != Some(Sort::Named);
        for twins in self.classes(std::mem::take(lists), counts) {
            let is_even = twins[0].len() == twins[1].len();
            let mut classes = self.classes(twins.clone(), &is_id);
            let has_same_ids = classes.iter().all(|[own, other]| own.len() == other.len());
            if is_even && (self.mutates || !has_same_ids) {
                classes = vec![twins];
            }
            for [mut own, mut other] in classes {
                let count = own.len().min(other.len());
                let paired = own.drain(..count).zip(other.drain(..count));
                pairs.extend(paired.map(|pair| (pair, !is_even)));
                lists[0].extend(own);
                lists[1].extend(other);
            }
        }
        lists.iter_mut().for_each(|items| items.sort());
    }

    fn classes(&self, lists: Lists, counts: &dyn Fn(&Field) -> bool) -> Vec<Lists> {
        let mut classes = BTreeMap::<_, Lists>::new();
        for (side, items) in lists.into_iter().enumerate() {
            for record in items {
                let signature = self.signature(side, &record, counts);
                classes.entry(signature).or_default()[side].push(record);
            }
        }
        classes.into_values().collect()
    }

    fn signature(
        &self,
        side: usize,
        record: &Record,
        counts: &dyn Fn(&Field) -> bool,
    ) -> Signature<'f> {
        let fields = record.iter().map(|index| &self.sides[side][*index]);
        let counted = fields.filter(|field| counts(field));
        let mut values = Vec::from_iter(counted.map(|field| (&field.keys[..], &field.text[..])));
        values.sort();
        values
    }
}
