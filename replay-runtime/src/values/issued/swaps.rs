//! Letting equal calls swap the ids that they got.
//!
//! Nothing says which of two equal calls is which task's, so a task may get the id that another
//! had. Its next call shows whose part it plays. From then on its id is translated to the recorded
//! one in requests, and back in answers.

use std::collections::{BTreeMap, BTreeSet};
use std::iter;

use super::field::Field;
use super::fields;
use super::groups::{Groups, RecordedCall, Value};
use super::names::Message;
use crate::exchange::{Error, Request, Response};
use crate::settings::Policy;
use crate::syntax::edit::{self, Edit};

/// For each group, and each member that a caller has got, the member whose part it plays.
type Roles = Vec<Vec<usize>>;

/// A request's fields without their ids, in order.
type Outline = Vec<(Vec<String>, Vec<u8>)>;

/// Gives the unused entry that a request has, if any.
type Probe<'a> = &'a mut dyn FnMut(&Request) -> Result<Option<usize>, Error>;

/// Who plays whose part in one replay.
pub(crate) struct Swaps {
    groups: Groups,
    roles: Roles,
    /// The group and the member of each caller whose part is known.
    settled: BTreeSet<(usize, usize)>,
    /// The values of the recorded requests that have one outline.
    by_outline: BTreeMap<Outline, BTreeSet<Vec<Value>>>,
    /// The entries whose request, but for its ids, is another member's too.
    shared: BTreeSet<usize>,
    /// The entry of the latest call, and the roles in which it alone was made.
    exception: Option<(usize, Roles)>,
}

impl Swaps {
    /// Nothing, unless equal calls that raced have got different ids.
    pub(crate) fn new(calls: &[RecordedCall<'_>], policy: &Policy) -> Option<Self> {
        let groups = Groups::of(calls, policy)?;
        let requests = calls
            .iter()
            .enumerate()
            .filter_map(|(entry, call)| Some((entry, call.request?)));
        let mut outlines =
            Vec::from_iter(requests.map(|(entry, own)| (entry, outline(&groups, own, policy))));
        outlines.retain(|(_, (_, values))| !values.is_empty());
        outlines.first()?;
        let mut by_outline = BTreeMap::<_, BTreeSet<_>>::new();
        for (_, (outline, values)) in &outlines {
            by_outline
                .entry(outline.clone())
                .or_default()
                .insert(values.clone());
        }
        outlines.retain(|(_, (outline, _))| by_outline[outline].len() > 1);
        Some(Self {
            roles: groups
                .all
                .iter()
                .map(|own| (0..own.entries.len()).collect())
                .collect(),
            settled: BTreeSet::new(),
            shared: outlines.into_iter().map(|(entry, _)| entry).collect(),
            exception: None,
            by_outline,
            groups,
        })
    }

    /// The request as its caller made it in the recording. Nothing if it holds no such id.
    pub(crate) fn translate(
        &mut self,
        request: &Request,
        policy: &Policy,
        probe: Probe<'_>,
    ) -> Result<Option<Request>, Error> {
        self.exception = None;
        let (outline, sent) = outline(&self.groups, request, policy);
        if sent.is_empty() {
            return Ok(None);
        }
        // Parts as they are so far, then those of a request like this, then any for one caller.
        let alike = self.by_outline.get(&outline).into_iter().flatten();
        let alike = alike.map(|own| {
            Vec::from_iter(
                sent.iter()
                    .copied()
                    .zip(own.iter().map(|value| value.member)),
            )
        });
        let members =
            |value: Value| (0..self.roles[value.group].len()).map(move |own| vec![(value, own)]);
        let others = BTreeSet::from_iter(sent.iter().copied())
            .into_iter()
            .take(2)
            .flat_map(members);
        let mut found = None;
        for parts in iter::once(Vec::new()).chain(alike).chain(others) {
            let roles = self.with_parts(&parts);
            let translated = self.apply(request, &roles, policy)?;
            let keeps_settled = self
                .settled
                .iter()
                .all(|(group, member)| roles[*group][*member] == self.roles[*group][*member]);
            // A sorted list of all the ids is the same whoever has which.
            let may_differ = |entry: &usize| {
                self.shared.contains(entry) || (sent.len() > 1 && translated == *request)
            };
            if let Some(entry) = probe(&translated)?.filter(|own| keeps_settled || may_differ(own))
            {
                found = Some((entry, roles, translated, keeps_settled));
                break;
            }
        }
        let Some((entry, roles, translated, keeps_settled)) = found else {
            return self.apply(request, &self.roles, policy).map(Some);
        };
        if self.shared.contains(&entry) {
            self.exception = Some((entry, roles));
        } else if keeps_settled {
            self.roles = roles;
            self.settled
                .extend(sent.iter().map(|own| (own.group, own.member)));
        }
        Ok(Some(translated))
    }

    /// Gives the answer of an entry the ids that its callers have today.
    pub(crate) fn restore(
        &self,
        entry: usize,
        request: &Request,
        response: &mut Response,
        policy: &Policy,
    ) -> Result<(), Error> {
        let exception = self.exception.as_ref().filter(|(own, _)| *own == entry);
        let roles = exception.map_or(&self.roles, |(_, roles)| roles);
        let is_member = self
            .groups
            .all
            .iter()
            .any(|own| own.entries.binary_search(&entry).is_ok());
        if is_member || roles.iter().all(|own| own.is_sorted()) {
            return Ok(());
        }
        let family = self.groups.family(request, Message::Response);
        let player = |value: Value| {
            roles[value.group]
                .iter()
                .position(|own| *own == value.member)
                .unwrap_or(value.member)
        };
        let recorded = fields::of_response(response, request.rules(), policy);
        let translate = |field: &Field| {
            edit::apply(
                &field.text,
                self.edits(self.groups.find(&family, field), player),
            )
        };
        let mut texts = Vec::from_iter(recorded.iter().map(translate));
        keep_sorted(&recorded, &mut texts, &request.target);
        let mut texts = texts.into_iter();
        fields::edit_response(response, request.rules(), policy, &mut |field| {
            let text = texts.next().filter(|own| *own != field.text);
            Vec::from_iter(text.map(|own| Edit::new(0..field.text.len(), own)))
        })
    }

    /// The roles in which the caller of each value plays the given member.
    fn with_parts(&self, parts: &[(Value, usize)]) -> Roles {
        let mut roles = self.roles.clone();
        for (value, part) in parts {
            let roles = &mut roles[value.group];
            if let Some(player) = roles.iter().position(|own| own == part) {
                roles.swap(player, value.member);
            }
        }
        roles
    }

    fn apply(&self, request: &Request, roles: &Roles, policy: &Policy) -> Result<Request, Error> {
        let family = self.groups.family(request, Message::Request);
        fields::edit_request(request, policy, &mut |field| {
            self.edits(self.groups.find(&family, field), |value| {
                roles[value.group][value.member]
            })
        })
    }

    fn edits(
        &self,
        found: Vec<(std::ops::Range<usize>, Value)>,
        member: impl Fn(Value) -> usize,
    ) -> Vec<Edit> {
        let changed = found
            .into_iter()
            .filter(|(_, value)| member(*value) != value.member);
        let text = |value: Value| &self.groups.all[value.group].values[value.kind][member(value)];
        changed
            .map(|(span, value)| Edit::new(span, text(value)))
            .collect()
    }
}

/// A request's outline, and the values that have been taken out of it.
fn outline(groups: &Groups, request: &Request, policy: &Policy) -> (Outline, Vec<Value>) {
    let family = groups.family(request, Message::Request);
    let mut fields = fields::of_request(request, policy);
    fields.sort_by(|one, other| one.keys.cmp(&other.keys));
    let mut outline = vec![(Vec::new(), request.action.clone().into_bytes())];
    let mut values = Vec::new();
    for field in fields {
        let found = groups.find(&family, &field);
        // A client sends headers that are not stored.
        if found.is_empty()
            && matches!(&field.keys[..], [name] if request.rules().omits_header(name, &field.text))
        {
            continue;
        }
        values.extend(found.iter().map(|(_, value)| *value));
        let blanks = found
            .into_iter()
            .map(|(span, _)| Edit::new(span, ""))
            .collect();
        outline.push((field.keys, edit::apply(&field.text, blanks)));
    }
    (outline, values)
}

/// Rows that were in the order of their ids still are, unless `target` asks for another order.
fn keep_sorted(recorded: &[Field], texts: &mut [Vec<u8>], target: &str) {
    let Some(changed) = (0..texts.len()).find(|own| texts[*own] != recorded[*own].text) else {
        return;
    };
    let id = &recorded[changed];
    let (Some(item), Some(name)) = (id.items.last(), id.keys.last()) else {
        return;
    };
    let target = target.to_ascii_lowercase();
    let asked = ["order by", "order=", "sort=", "sort_by="]
        .iter()
        .find_map(|own| target.split_once(own));
    let first_key = asked.and_then(|(_, rest)| rest.trim_start().split([' ', ',', '&']).next());
    if first_key.is_some_and(|own| !own.contains(&name.to_ascii_lowercase())) {
        return;
    }
    let mut rows = BTreeMap::<usize, Vec<usize>>::new();
    for (index, field) in recorded.iter().enumerate() {
        let own = field.items.get(id.items.len() - 1);
        if let Some(own) = own.filter(|_| field.keys.starts_with(&id.keys[..item.depth])) {
            rows.entry(own.number).or_default().push(index);
        }
    }
    let Some(column) = rows[&item.number].iter().position(|own| *own == changed) else {
        return;
    };
    let rows = Vec::from_iter(rows.into_values());
    // Texts change rows, so each must be of a type that can be written in the other's place.
    let is_literal = |text: &[u8]| matches!(text, b"null" | b"true" | b"false");
    let fits = |(own, first): (&usize, &usize)| {
        let (own, first) = (&recorded[*own], &recorded[*first]);
        own.keys == first.keys
            && own.is_number == first.is_number
            && (own.text == first.text || !(is_literal(&own.text) || is_literal(&first.text)))
    };
    let number = |text: &[u8]| str::from_utf8(text).ok()?.parse::<i64>().ok();
    if !rows
        .iter()
        .all(|row| row.len() == rows[0].len() && row.iter().zip(&rows[0]).all(fits))
    {
        return;
    }
    let before = Vec::from_iter(rows.iter().map(|row| number(&recorded[row[column]].text)));
    let mut sorted = rows.clone();
    sorted.sort_by_key(|row| number(&texts[row[column]]));
    if !before.is_sorted() {
        sorted.reverse();
    }
    if before.is_sorted() || before.iter().rev().is_sorted() {
        let moved = Vec::from_iter(sorted.iter().flatten().map(|own| texts[*own].clone()));
        rows.iter()
            .flatten()
            .zip(moved)
            .for_each(|(own, text)| texts[*own] = text);
    }
}
