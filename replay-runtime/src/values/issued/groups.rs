//! The ids that equal calls raced for, and the places in other calls that hold them.
//!
//! Four tasks that each insert a row get the ids 1 to 4. Their calls are a group, and each call is
//! a member of it. A long id is known anywhere. A `2` is one only in certain places.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::field::Field;
use super::fields;
use super::names::{self, Message, Place, Sort, Subject};
use crate::exchange::{Request, Response};
use crate::settings::Policy;
use crate::syntax::edit::{self, Edit};
use crate::values::words;

const LONGEST_CONTEXT: usize = 128;

/// One entry of a cassette.
pub(crate) struct RecordedCall<'a> {
    pub(crate) digest: &'a str,
    pub(crate) request: Option<&'a Request>,
    pub(crate) response: &'a Response,
    pub(crate) is_racing: bool,
}

/// One of a member's values.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Value {
    pub(super) group: usize,
    pub(super) member: usize,
    /// Which of the member's values it is.
    pub(super) kind: usize,
}

/// Equal calls whose answers differ.
pub(super) struct Group {
    pub(super) entries: Vec<usize>,
    /// For each kind of value, that of each member.
    pub(super) values: Vec<Vec<Vec<u8>>>,
    /// The kind that is short, if one is, and what its place says of it.
    short: Option<(usize, Option<Place>)>,
    service: String,
}

/// The requests or the answers of one line of code.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Family {
    service: String,
    /// Without its ids.
    target: Vec<u8>,
    is_answer: bool,
}

/// A place in the calls of a family: the keys of a field, and its text before the id.
type Slot = (Vec<String>, Vec<u8>);

/// What speaks for a slot holding the ids of a group.
#[derive(Default)]
struct Claim {
    /// It is named as the id of the same thing, and is no part of a sentence.
    is_sure: bool,
    is_id: bool,
    is_plain: bool,
    members: BTreeSet<usize>,
    /// It has held a number that the group had not been given.
    is_refuted: bool,
}

/// The claims of each group on each slot.
type FamilyClaims = BTreeMap<(Slot, usize), Claim>;
type Claims = BTreeMap<Family, FamilyClaims>;

/// All groups of a cassette.
pub(super) struct Groups {
    pub(super) all: Vec<Group>,
    by_text: BTreeMap<Vec<u8>, Vec<Value>>,
    /// The group whose short ids each slot holds.
    slots: BTreeMap<(Family, Slot), usize>,
}

impl Groups {
    pub(super) fn of(calls: &[RecordedCall<'_>], policy: &Policy) -> Option<Self> {
        let mut equal = BTreeMap::<&str, Vec<usize>>::new();
        for (entry, call) in calls
            .iter()
            .enumerate()
            .filter(|(_, own)| own.request.is_some())
        {
            equal.entry(call.digest).or_default().push(entry);
        }
        let raced = equal
            .into_values()
            .filter(|all| all.len() > 1 && all.iter().any(|own| calls[*own].is_racing));
        let all = Vec::from_iter(raced.filter_map(|entries| Group::of(entries, calls, policy)));
        let mut by_text = BTreeMap::<_, Vec<_>>::new();
        for (group, own) in all.iter().enumerate() {
            for (kind, texts) in own.values.iter().enumerate() {
                for (member, text) in texts.iter().enumerate() {
                    by_text.entry(text.clone()).or_default().push(Value {
                        group,
                        member,
                        kind,
                    });
                }
            }
        }
        all.first()?;
        let mut groups = Self {
            all,
            by_text,
            slots: BTreeMap::new(),
        };
        groups.find_slots(calls, policy);
        Some(groups)
    }

    pub(super) fn family(&self, request: &Request, message: Message) -> Family {
        let target = request.target.as_bytes();
        let found = words::find_all(&self.by_text, target).into_iter();
        let target = edit::apply(target, found.map(|(span, _)| Edit::new(span, "")).collect());
        Family {
            service: request.service(),
            target: without_digits(&target),
            is_answer: message == Message::Response,
        }
    }

    /// The members' values in one field of a family's call.
    pub(super) fn find(&self, family: &Family, field: &Field) -> Vec<(Range<usize>, Value)> {
        let choose = |(span, values): (Range<usize>, &Vec<Value>)| {
            let owner = self.slots.get(&(family.clone(), slot(field, &span)));
            let value = values
                .iter()
                .find(|own| !self.is_short(own) || owner == Some(&own.group));
            Some((span, *value?))
        };
        self.candidates(field).filter_map(choose).collect()
    }

    fn candidates<'s>(
        &'s self,
        field: &'s Field,
    ) -> impl Iterator<Item = (Range<usize>, &'s Vec<Value>)> {
        // `$1` is a statement's parameter.
        let is_value =
            |span: &Range<usize>| !field.is_fixed && !field.text[..span.start].ends_with(b"$");
        words::find_all(&self.by_text, &field.text)
            .into_iter()
            .filter(move |(span, _)| is_value(span))
    }

    fn is_short(&self, value: &Value) -> bool {
        self.all[value.group]
            .short
            .as_ref()
            .is_some_and(|(kind, _)| *kind == value.kind)
    }

    /// Sure slots hold a group's ids. Where no request has one, so do the likeliest of its service.
    fn find_slots(&mut self, calls: &[RecordedCall<'_>], policy: &Policy) {
        let mut claims = Claims::new();
        // A service that counts for itself does not mean another's `1`.
        let mut counting = BTreeSet::new();
        for (entry, call) in calls.iter().enumerate() {
            let Some(request) = call.request else {
                continue;
            };
            let sent = fields::of_request(request, policy);
            let subject = Subject::of(request, &sent);
            let received = fields::of_response(call.response, request.rules(), policy);
            for (message, fields) in [(Message::Request, &sent), (Message::Response, &received)] {
                let claims = claims.entry(self.family(request, message)).or_default();
                for field in fields {
                    self.add_claims(
                        entry,
                        field,
                        &|span| subject.place(field, span, message),
                        claims,
                    );
                }
            }
            let is_id = |field: &Field| {
                let place = subject.place(field, &(0..field.text.len()), Message::Response);
                field.is_number
                    && sent
                        .iter()
                        .all(|own| own.text != field.text || own.keys != field.keys)
                    && place.is_some_and(|own| own.sort != Sort::Named)
            };
            if request.rules().mutates(request) && received.iter().any(is_id) {
                counting.insert(request.service());
            }
        }
        let claims = claims.iter().flat_map(|(family, all)| {
            all.iter()
                .map(move |((slot, group), claim)| (family, slot, *group, claim))
        });
        let claims = Vec::from_iter(claims);
        for (number, group) in self.all.iter().enumerate() {
            let is_near = |family: &Family| family.service == group.service;
            let own = claims.iter().filter(|own| {
                own.2 == number && (is_near(own.0) || !counting.contains(&own.0.service))
            });
            let has_sure = own
                .clone()
                .any(|(family, _, _, claim)| claim.is_sure && !family.is_answer);
            let likely = own.clone().filter(|(family, _, _, claim)| {
                is_near(family) && !claim.is_refuted && claim.members.len() > 1
            });
            let likeliest = likely
                .clone()
                .filter(|own| !own.0.is_answer && !has_sure)
                .rev()
                .max_by_key(|(_, slot, _, claim)| {
                    (
                        claim.is_plain,
                        claim.members.len(),
                        claim.is_id,
                        !slot.1.ends_with(b"-"),
                    )
                });
            // A key such as `item:7` is the same wherever it stands.
            let is_like_it = |slot: &Slot| {
                likeliest.is_some_and(|best| {
                    best.1 == slot || (best.1.1 == slot.1 && !slot.1.is_empty())
                })
            };
            let guessed = likely.filter(|(family, slot, _, claim)| {
                let stands_alone = match family.is_answer {
                    true => slot.1.is_empty(),
                    false => claim.is_plain && likeliest.is_some_and(|best| best.3.is_id),
                };
                claim.is_id && stands_alone
            });
            for (family, slot, ..) in own
                .filter(|(family, slot, _, claim)| {
                    claim.is_sure || (is_near(family) && is_like_it(slot))
                })
                .chain(guessed)
            {
                self.slots
                    .insert(((*family).clone(), (*slot).clone()), number);
            }
        }
    }

    fn add_claims(
        &self,
        entry: usize,
        field: &Field,
        place: &dyn Fn(&Range<usize>) -> Option<Place>,
        claims: &mut FamilyClaims,
    ) {
        let found = Vec::from_iter(self.candidates(field));
        let mut at = 0;
        let runs = field
            .text
            .chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit());
        let spans = runs.map(|run| {
            at += run.len();
            at - run.len()..at
        });
        let numbers = Vec::from_iter(spans.filter(|span| field.text[span.start].is_ascii_digit()));
        for (number, group) in self.all.iter().enumerate() {
            let Some((_, source)) = group
                .short
                .as_ref()
                .filter(|_| group.entries.binary_search(&entry).is_err())
            else {
                continue;
            };
            let member = |values: &[Value]| {
                values
                    .iter()
                    .find(|own| own.group == number && self.is_short(own))
                    .map(|own| own.member)
            };
            let members = Vec::from_iter(
                found
                    .iter()
                    .filter_map(|(span, values)| Some((span, member(values)?))),
            );
            for span in numbers
                .iter()
                .filter(|span| members.iter().all(|(own, _)| !own.contains(&span.start)))
            {
                claims
                    .entry((slot(field, span), number))
                    .or_default()
                    .is_refuted = true;
            }
            for (span, member) in members {
                let claim = claims.entry((slot(field, span), number)).or_default();
                if entry < group.entries[member] {
                    claim.is_refuted = true;
                    continue;
                }
                let place = place(span);
                claim.members.insert(member);
                // In a statement, `id = 2` may be an id, and `'item 2'` is a sentence.
                let follows_word = matches!(field.text[..span.start], [.., word, b' '] if word.is_ascii_alphanumeric());
                claim.is_plain = if field.is_in_target {
                    !follows_word
                } else {
                    !field.text.contains(&b' ')
                };
                claim.is_id = place.as_ref().is_some_and(|own| own.sort == Sort::Id);
                claim.is_sure = claim.is_id
                    && claim.is_plain
                    && (field.is_in_target || span.len() == field.text.len())
                    && place
                        .as_ref()
                        .zip(source.as_ref())
                        .is_some_and(|(own, source)| own.shares_noun(source));
            }
        }
    }
}

impl Group {
    /// Its values are the words that differ in all of the answers.
    fn of(mut entries: Vec<usize>, calls: &[RecordedCall<'_>], policy: &Policy) -> Option<Self> {
        let request = calls[entries[0]].request?;
        entries.retain(|own| !request.rules().is_failure(calls[*own].response));
        let answer =
            |entry: &usize| fields::of_response(calls[*entry].response, request.rules(), policy);
        let answers = Vec::from_iter(entries.iter().map(answer));
        if answers.len() < 2 || answers.iter().any(|own| own.len() != answers[0].len()) {
            return None;
        }
        let subject = Subject::of(request, &fields::of_request(request, policy));
        let mut values = Vec::new();
        let mut shorts = Vec::new();
        for (index, first) in answers[0].iter().enumerate() {
            if answers[1][index].text == first.text || !first.claimed().is_empty() {
                continue;
            }
            let words = Vec::from_iter(answers.iter().map(|own| names::words(&own[index].text)));
            for (rank, span) in words[0].iter().enumerate() {
                let word = |(answer, words): (&Vec<Field>, &Vec<Range<usize>>)| {
                    Some(answer[index].text[words.get(rank)?.clone()].to_vec())
                };
                let texts: Option<Vec<_>> = answers.iter().zip(&words).map(word).collect();
                let Some(texts) = texts.filter(|all| BTreeSet::from_iter(all).len() == all.len())
                else {
                    continue;
                };
                let is_long = |own: &Vec<u8>| {
                    names::is_distinct_id(own) || names::looks_random(own) || names::is_time(own)
                };
                if texts.iter().any(is_long) {
                    values.push(texts);
                } else {
                    shorts.push((texts, subject.place(first, span, Message::Response)));
                }
            }
        }
        let is_id =
            |own: &&(_, Option<Place>)| own.1.as_ref().is_some_and(|place| place.sort == Sort::Id);
        let short = shorts
            .iter()
            .find(is_id)
            .or(shorts.first())
            .cloned()
            .map(|(texts, place)| {
                values.push(texts);
                (values.len() - 1, place)
            });
        (!values.is_empty()).then_some(Self {
            entries,
            values,
            short,
            service: request.service(),
        })
    }
}

fn slot(field: &Field, span: &Range<usize>) -> Slot {
    // A long text is known by its end, so that many numbers in it stay cheap.
    let before = &field.text[span.start.saturating_sub(LONGEST_CONTEXT)..span.start];
    let mut before = without_digits(before);
    before.drain(..before.len().saturating_sub(LONGEST_CONTEXT / 4));
    (field.keys.clone(), before)
}

fn without_digits(text: &[u8]) -> Vec<u8> {
    text.iter()
        .copied()
        .filter(|byte| !byte.is_ascii_digit())
        .collect()
}
