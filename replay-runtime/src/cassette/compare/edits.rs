//! Two cassettes call by call, with whole values, for `cargo cassette` to lay out.

use std::collections::{BTreeMap, BTreeSet};

use super::changes::{Pair, learn_secrets, pair_calls};
use super::edited::compared;
use super::stream::{StreamField, fields_except};
use crate::cassette::entry::Entry;
use crate::cassette::model::Cassette;
use crate::exchange::{Error, Request, Response};

use crate::matching::diff::response_diff::{Difference, differences, plain_body};
use crate::secrets::SecretRegistry;
use crate::settings::{Policy, Settings};
use crate::syntax::tree::{self, Node, Tree};
use crate::syntax::{Media, common_prefix};
use crate::values::labels::Unnumbered;
use crate::values::{Unifier, ValueTable};

/// How one call differs.
#[derive(Clone, Debug)]
pub struct CallEdits {
    /// The line that names it.
    pub title: String,
    /// Its place in the old cassette, or else in the new one, from 1.
    pub number: usize,
    /// What differs. There is at least one.
    pub edits: Vec<FieldEdit>,
}

/// One place that differs. A remark on the call as a whole has neither value.
#[derive(Clone, Debug)]
pub struct FieldEdit {
    /// Where it is, or the remark.
    pub place: String,
    /// What was there. A JSON string of one line has its quotes.
    pub old: Option<String>,
    /// What is there now.
    pub new: Option<String>,
    /// Whether it is in the request.
    pub is_sent: bool,
    /// Whether the request only repeats an earlier answer, which has changed.
    pub is_echo: bool,
    /// Whether it would fail `verify`.
    pub is_breaking: bool,
}

/// How the calls of two cassettes are paired.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
    /// By their requests, as two recordings need.
    ByRequest,
    /// By their places. Only requests are compared.
    InOrder,
}

/// The calls that differ, with no secret in them.
pub fn edits(
    old: &Cassette,
    new: &Cassette,
    pairing: Pairing,
    settings: &Settings,
) -> Result<Vec<CallEdits>, Error> {
    let policy = &Policy::new(settings.clone(), &[])?;
    let mut registry = learn_secrets(old, new, policy);
    let (new, pairs) = match pairing {
        Pairing::ByRequest => pair_calls(old, new, policy),
        Pairing::InOrder => {
            let pair = |at| Pair::Edited(at, at);
            let count = old.entries.len().min(new.entries.len());
            (new.clone(), (0..count).map(pair).collect())
        }
    };
    let mut said = Said::default();
    let mut calls = Vec::new();
    for pair in pairs {
        let (number, entry) = match pair {
            Pair::Same(before, now) | Pair::Edited(before, now) => (before, &new.entries[now]),
            Pair::Added(now) => (now, &new.entries[now]),
            Pair::Removed(before) => (before, &old.entries[before]),
        };
        let mut edits = Vec::new();
        let mut add = |difference: Difference, is_sent: bool| {
            let is_echo = is_sent && said.explains(&difference);
            edits.push(FieldEdit {
                is_sent,
                is_echo,
                ..FieldEdit::of(difference, &mut registry)
            });
        };
        match pair {
            Pair::Same(before, _) | Pair::Edited(before, _) => {
                let before = &old.entries[before];
                let mut sent = of_requests(before, entry, policy);
                if matches!(pair, Pair::Same(..)) {
                    // Placeholders are numbered in the order of calls, which may differ.
                    let plain = |own: &Option<Vec<u8>>| {
                        own.as_deref().map(|text| Unnumbered::of(text).text)
                    };
                    sent.retain(|own| {
                        own.place.starts_with("header:") && plain(&own.old) != plain(&own.new)
                    });
                }
                sent.into_iter().for_each(|own| add(own, true));
                if pairing == Pairing::ByRequest {
                    of_answers(before, entry, policy)
                        .into_iter()
                        .for_each(|own| add(own, false));
                    said.add([&before.response, &entry.response]);
                }
            }
            Pair::Added(_) => {
                add(Difference::new("call added", None, None), false);
                let mut texts = fields(&entry.response, policy);
                texts.retain(|own| own.is_text);
                of_streams(&[], &texts)
                    .into_iter()
                    .for_each(|own| add(own, false));
            }
            Pair::Removed(_) => add(Difference::new("call removed", None, None), false),
        }
        if !edits.is_empty() {
            let title = registry.mask(entry.title().as_bytes());
            calls.push(CallEdits {
                title,
                number: number + 1,
                edits,
            });
        }
    }
    Ok(calls)
}

impl FieldEdit {
    fn of(difference: Difference, registry: &mut SecretRegistry) -> Self {
        let Difference {
            place,
            old,
            new,
            is_breaking,
        } = difference;
        let (old, new) = match (old, new) {
            (Some(old), Some(new))
                if str::from_utf8(&old).is_err() || str::from_utf8(&new).is_err() =>
            {
                let parting = common_prefix(&old, &new);
                let new = format!("{} bytes, different from byte {parting}", new.len());
                (Some(format!("{} bytes", old.len())), Some(new))
            }
            (old, new) => (
                old.map(|own| registry.mask(&own)),
                new.map(|own| registry.mask(&own)),
            ),
        };
        let place = registry.mask(place.as_bytes());
        Self {
            place,
            old,
            new,
            is_sent: false,
            is_echo: false,
            is_breaking,
        }
    }
}

/// All that would keep the old entry from answering the new request.
fn of_requests(old: &Entry, new: &Entry, policy: &Policy) -> Vec<Difference> {
    if old.request == new.request {
        return Vec::new();
    }
    let (Some(before), Some(now)) = (compared(old, policy), compared(new, policy)) else {
        return Vec::new();
    };
    let table = ValueTable::new(policy);
    let mismatches = policy.mismatches_with_entry(old, &before, &now, Unifier::new(&table, &[]));
    let mut found = Vec::from_iter(mismatches.into_iter().map(|own| own.difference));
    // Replay refuses a call that has lost or gained a credential, and so calls that no mismatch.
    for (name, value) in before.headers.iter().chain(now.headers.iter()) {
        let [before, now] = [&before, &now].map(|own: &Request| own.headers.get(name));
        let place = format!("header:{name}");
        if before.is_some() != now.is_some()
            && policy.is_credential(name, value)
            && found.iter().all(|own| own.place != place)
        {
            found.push(Difference::new(place, before, now));
        }
    }
    found
}

fn of_answers(old: &Entry, new: &Entry, policy: &Policy) -> Vec<Difference> {
    let mut found = differences(&old.response, &new.response, old.rules(), policy);
    if !found.is_empty() {
        let [before, now] = [old, new].map(|own| fields(&own.response, policy));
        let has_text = before.iter().chain(&now).any(|own| own.is_text);
        let streamed = of_streams(&before, &now);
        // Events seldom line up, so only what is gone from all of them is told event by event.
        if has_text && !before.is_empty() && !now.is_empty() && !streamed.is_empty() {
            let is_in_body = |place: &str| {
                ["event", "streamed ", "$", "body"]
                    .iter()
                    .any(|own| place.starts_with(own))
            };
            found.retain(|own| own.is_breaking || !is_in_body(&own.place));
            found.extend(streamed);
        }
    }
    let versions = [old, new].map(|own| own.provider_version().map(str::as_bytes));
    if versions[0] != versions[1] {
        found.push(Difference::new("version", versions[0], versions[1]));
    }
    if old.is_accepted != new.is_accepted {
        let remark = match new.is_accepted {
            true => "request accepted with its old answer",
            false => "recorded again after its request was accepted",
        };
        found.push(Difference::new(remark, None, None));
    }
    found
}

fn fields(response: &Response, policy: &Policy) -> Vec<StreamField> {
    fields_except(response, &|path| policy.volatile.select(path))
}

fn of_streams(old: &[StreamField], new: &[StreamField]) -> Vec<Difference> {
    let mut places = Vec::new();
    let mut values = BTreeMap::<&str, [Vec<&str>; 2]>::new();
    for (side, fields) in [old, new].into_iter().enumerate() {
        for field in fields {
            if !values.contains_key(&field.place[..]) {
                places.push(&field.place[..]);
            }
            values.entry(&field.place).or_default()[side]
                .extend(field.values.iter().map(String::as_str));
        }
    }
    let difference = |place: &str| {
        let [old, new] = values[place]
            .clone()
            .map(|all| (!all.is_empty()).then(|| all.join(", ")));
        (old != new).then(|| {
            let [old, new] = [&old, &new].map(|own| own.as_deref().map(str::as_bytes));
            Difference::new(format!("streamed {place}"), old, new)
        })
    };
    places.into_iter().filter_map(difference).collect()
}

/// The values of the old answers so far, and of the new ones.
#[derive(Default)]
struct Said([BTreeSet<Vec<u8>>; 2]);

impl Said {
    /// Answers that are the same explain no difference.
    fn add(&mut self, responses: [&Response; 2]) {
        if responses[0].chunks == responses[1].chunks {
            return;
        }
        for (values, response) in self.0.iter_mut().zip(responses) {
            let body = plain_body(response);
            let Ok(tree) = Tree::of_stream(&body, Media::of(&response.headers)) else {
                continue;
            };
            let mut due: Vec<Node<'_>> = tree
                .streamed_prose()
                .chain(tree::documents(tree.root()))
                .collect();
            while let Some(node) = due.pop() {
                due.extend(node.children());
                values.extend(
                    node.kind()
                        .is_value()
                        .then(|| node.value().trim_ascii().to_vec()),
                );
            }
        }
    }

    fn explains(&self, difference: &Difference) -> bool {
        let plain = |text: &Vec<u8>| match serde_json::from_slice::<String>(text) {
            Ok(unquoted) => unquoted.as_bytes().trim_ascii().to_vec(),
            Err(_) => text.trim_ascii().to_vec(),
        };
        let (Some(old), Some(new)) = (
            difference.old.as_ref().map(plain),
            difference.new.as_ref().map(plain),
        ) else {
            return false;
        };
        let [before, now] = &self.0;
        // A short value is in some answer by chance.
        old.len().max(new.len()) >= 8
            && before.contains(&old)
            && now.contains(&new)
            && !(before.contains(&new) && now.contains(&old))
    }
}
