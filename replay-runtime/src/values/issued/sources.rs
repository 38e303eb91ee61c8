//! Which answer each value of a request has come from, and what another run got in its place.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::field::Field;
use super::names::{self, Message, Place, Sort, Subject};
use super::{align, fields};
use crate::exchange::{Error, Request, Response};
use crate::protocol::Protocol;
use crate::settings::Policy;
use crate::syntax::edit::Edit;
use crate::values::words;

/// A longer value is no id.
const LONGEST: usize = 2048;

/// The values that one run's answers hold, each with what another run got in its place.
#[derive(Clone, Default)]
pub(crate) struct Issued {
    pub(super) calls: BTreeMap<usize, Arc<Call>>,
    /// For each value, the places in answers that it may have come from, oldest first.
    pub(super) sources: BTreeMap<Vec<u8>, Vec<Source>>,
    /// For each value, the number of each call that sent it, and where.
    sent: BTreeMap<Vec<u8>, Vec<(usize, Option<Place>)>>,
}

/// What is kept of a request.
pub(super) struct Call {
    number: usize,
    title: String,
    pub(super) protocol: &'static dyn Protocol,
    pub(super) subject: Subject,
    path: String,
    pub(super) mutates: bool,
}

/// A place in an answer that holds a value.
#[derive(Clone)]
pub(super) struct Source {
    pub(super) call: Arc<Call>,
    pub(super) place: Place,
    /// The value is too unusual to appear anywhere by chance.
    pub(super) is_distinct: bool,
    pub(super) counterpart: Counterpart,
    pub(super) is_sent: bool,
    /// A call has deleted what it names, so the service may issue it again.
    is_deleted: bool,
}

/// What the other run's answer has in the place of a value.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Counterpart {
    Value(Vec<u8>),
    /// The same value, in a list item that may be another's.
    Doubtful,
    Missing,
}

/// Why a value can't be translated.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Obstacle {
    /// It may be an id, or only equal one.
    Unsure,
    /// It is the id of several things, which differ in the other run.
    Ambiguous,
    /// The other run's answer failed, or lacks it.
    Missing,
    /// It is where nothing can be changed.
    Fixed,
}

/// An issued value of a request that is not known to be the same in the other run.
pub(crate) struct ChangedValue {
    pub(crate) obstacle: Option<Obstacle>,
    pub(crate) value: Vec<u8>,
    /// The title of the call that issued it.
    pub(crate) source: String,
}

/// A request in the other run's terms.
pub(crate) struct Translation {
    pub(crate) request: Request,
    /// Of its changed values, the one with the worst obstacle.
    pub(crate) worst: Option<ChangedValue>,
    /// The request with the likeliest value at each obstacle.
    pub(crate) guess: Request,
    pub(crate) has_issued_value: bool,
}

/// A value in a field, and the source that it came from.
pub(super) struct Mention<'i> {
    span: Range<usize>,
    source: &'i Source,
    /// The source's position among those of the value.
    rank: usize,
    pub(super) obstacle: Option<Obstacle>,
}

impl Issued {
    /// Takes over the values of another run, such as that of a shared set-up.
    pub(crate) fn inherit(&mut self, other: &Self) {
        for (value, sources) in &other.sources {
            let own = self.sources.entry(value.clone()).or_default();
            own.extend_from_slice(sources);
        }
    }

    /// Notes the request of call `number`, and translates it.
    pub(crate) fn send(
        &mut self,
        number: usize,
        request: &Request,
        policy: &Policy,
    ) -> Result<Translation, Error> {
        let fields = fields::of_request(request, policy);
        let call = Arc::new(Call {
            number,
            title: request.title(),
            protocol: request.rules(),
            subject: Subject::of(request, &fields),
            path: request.target_parts().path.to_owned(),
            mutates: request.rules().mutates(request),
        });
        let edit = |takes_guesses| {
            fields::edit_request(request, policy, &mut |field| {
                let mentions = self.mentions(field, &call, Message::Request).into_iter();
                let sure = mentions.filter(|own| takes_guesses || own.obstacle.is_none());
                sure.filter_map(|own| own.edit(field)).collect()
            })
        };
        let mut translation = Translation {
            request: edit(false)?,
            worst: None,
            guess: edit(true)?,
            has_issued_value: false,
        };
        let first_word = |text: &str| text.get(..3).map(str::to_ascii_lowercase);
        let deletes = [&request.action, &request.target].map(|text| first_word(text));
        let deletes = deletes.contains(&Some("del".into()));
        for field in &fields {
            self.note_sent(field, &call, deletes, &mut translation);
        }
        self.calls.insert(number, call);
        Ok(translation)
    }

    fn note_sent(&mut self, field: &Field, call: &Call, deletes: bool, out: &mut Translation) {
        let mut used = Vec::new();
        for mention in self.mentions(field, call, Message::Request) {
            let value = &field.text[mention.span.clone()];
            let is_edited = mention.edit(field).is_some();
            let is_stuck = field.is_fixed && is_edited;
            let obstacle = mention.obstacle.or(is_stuck.then_some(Obstacle::Fixed));
            let is_worst = Some(obstacle) > out.worst.as_ref().map(|own| own.obstacle);
            if is_worst && (is_edited || obstacle.is_some()) {
                out.worst = Some(ChangedValue {
                    obstacle,
                    value: value.to_vec(),
                    source: mention.source.call.title.clone(),
                });
            }
            out.has_issued_value = true;
            used.push((value, mention.rank, deletes && obstacle.is_none()));
        }
        for (value, rank, is_deleted) in used {
            if let Some(sources) = self.sources.get_mut(value) {
                sources[rank].is_sent = true;
                sources[rank].is_deleted |= is_deleted;
            }
        }
        for span in spans(field) {
            let place = call.subject.place(field, &span, Message::Request);
            let senders = self.sent.entry(field.text[span].to_vec()).or_default();
            // Of the calls that sent it in one place, only the first and the last matter.
            let is_same = |(_, own): &(usize, Option<Place>)| *own == place;
            let last = senders.iter().rposition(is_same);
            if let Some(last) = last.filter(|_| last != senders.iter().position(is_same)) {
                senders.remove(last);
            }
            senders.push((call.number, place));
        }
    }

    /// Learns from the answer to call `number`, and from the other run's. It may be asked again
    /// when more of a stream has come.
    pub(crate) fn learn(
        &mut self,
        number: usize,
        own: &Response,
        other: &Response,
        policy: &Policy,
    ) {
        let Some(call) = self.calls.get(&number).cloned() else {
            return;
        };
        let own_fields = fields::of_response(own, call.protocol, policy);
        let mut other_fields = fields::of_response(other, call.protocol, policy);
        // An error has ids too. A stream that broke off has what came before.
        let is_refusal = |response: &Response| {
            let mut response = response.clone();
            response.error = None;
            call.protocol.is_failure(&response)
        };
        if is_refusal(own) != is_refusal(other) {
            other_fields.clear();
        }

        let mut found = BTreeMap::<&[u8], Vec<Source>>::new();
        let partners = align::align(&own_fields, &other_fields, call.mutates);
        for (field, partner) in own_fields.iter().zip(partners) {
            let is_doubtful = partner.is_some_and(|partner| partner.is_doubtful);
            let partner = partner.map(|partner| &other_fields[partner.index]);
            for (span, counterpart) in counterparts(field, partner) {
                let Some(mut source) = self.source(field, &span, &call) else {
                    continue;
                };
                source.counterpart = match counterpart {
                    Some(_) if is_doubtful && !source.is_distinct => Counterpart::Doubtful,
                    Some(value) => Counterpart::Value(value.to_vec()),
                    None => Counterpart::Missing,
                };
                found.entry(&field.text[span]).or_default().push(source);
            }
        }
        for (value, new) in found {
            let sources = self.sources.entry(value.to_vec()).or_default();
            let is_own = |source: &Source| Arc::ptr_eq(&source.call, &call);
            let start = sources.iter().position(is_own).unwrap_or(sources.len());
            // A distinct value has come from the first call that gave it.
            if !sources[..start].iter().any(|source| source.is_distinct) {
                sources.retain(|source| !is_own(source));
                sources.splice(start..start, new);
            }
        }
    }

    /// A span of an answer as a source, unless it can't be an id, or the client sent it first.
    fn source(&self, field: &Field, span: &Range<usize>, call: &Arc<Call>) -> Option<Source> {
        let value = &field.text[span.clone()];
        let place = call.subject.place(field, span, Message::Response);
        let is_whole = span.len() == field.text.len();
        let has_digit = names::has_digit(value);
        let sort = place.as_ref().map(|place| place.sort);
        let is_id = match sort {
            // Any segment of a path but the last may be a plain word.
            Some(Sort::Id) => has_digit || span.end == field.text.len(),
            Some(Sort::Bare) => has_digit && !value.contains(&b' '),
            _ => false,
        };
        let is_name = is_whole && sort == Some(Sort::Named) && !value.contains(&b' ');
        let is_distinct = names::looks_random(value)
            || names::is_time(value)
            || (is_id && names::is_distinct_id(value))
            || (is_name && call.mutates && has_digit && value.len() >= 8);
        if !is_distinct && !is_id && !is_name {
            return None;
        }
        let place = place.unwrap_or(Place {
            sort: Sort::Named,
            nouns: Vec::new(),
        });
        // A call that makes something may get a small id that an earlier one asked for in vain.
        let is_foreign = call
            .subject
            .noun
            .as_ref()
            .zip(place.nouns.last())
            .is_some_and(|(own, noun)| own != noun);
        let may_be_new = call.mutates && !is_foreign;
        let is_echo = |(sender, sent): &(usize, Option<Place>)| {
            let is_same = is_distinct || sent.as_ref().is_some_and(|sent| sent.shares_noun(&place));
            let is_earlier = *sender < call.number && (is_distinct || !may_be_new);
            is_same && (*sender == call.number || is_earlier)
        };
        if self
            .sent
            .get(value)
            .is_some_and(|all| all.iter().any(is_echo))
        {
            return None;
        }
        Some(Source {
            call: call.clone(),
            place,
            is_distinct,
            counterpart: Counterpart::Missing,
            is_sent: false,
            is_deleted: false,
        })
    }

    /// The issued values in a field of `call`.
    pub(super) fn mentions(
        &self,
        field: &Field,
        call: &Call,
        message: Message,
    ) -> Vec<Mention<'_>> {
        let mut found = words::find_all(&self.sources, &field.text);
        if !found.is_empty() {
            let claimed = field.claimed();
            found.retain(|(span, _)| !overlaps(span, &claimed));
        }
        let mention = |(span, sources): (Range<usize>, &'_ Vec<Source>)| {
            let value = &field.text[span.clone()];
            let (rank, obstacle) = if sources.iter().any(|source| source.is_distinct) {
                let ranks = (0..sources.len()).filter(|rank| sources[*rank].is_distinct);
                (
                    ranks.min_by_key(|rank| sources[*rank].value().is_none())?,
                    None,
                )
            } else {
                let place = call.subject.place(field, &span, message)?;
                self.choose(value, sources, &place, call)?
            };
            Some((span, rank, obstacle))
        };
        let mut mentions = Vec::new();
        for (span, sources) in found {
            let Some((span, rank, obstacle)) = mention((span, sources)) else {
                continue;
            };
            let source = &sources[rank];
            let obstacle = obstacle.or(match source.counterpart {
                Counterpart::Value(_) => None,
                Counterpart::Doubtful => Some(Obstacle::Unsure),
                Counterpart::Missing => Some(Obstacle::Missing),
            });
            mentions.push(Mention {
                span,
                source,
                rank,
                obstacle,
            });
        }
        mentions
    }

    /// Which of its sources a short value has come from, if any.
    fn choose(
        &self,
        value: &[u8],
        sources: &[Source],
        place: &Place,
        call: &Call,
    ) -> Option<(usize, Option<Obstacle>)> {
        let fits = |source: &Source| {
            let is_unknown = place.nouns.is_empty() || source.place.nouns.is_empty();
            match (place.sort, source.place.sort) {
                (Sort::Bare, _) | (Sort::Named, Sort::Named) => false,
                (Sort::Id, Sort::Id | Sort::Bare) if is_unknown => true,
                _ => place.shares_noun(&source.place),
            }
        };
        let closeness = |source: &Source| {
            (
                place.shares_noun(&source.place),
                source.call.mutates,
                !source.is_deleted,
                call.path.starts_with(&source.call.path),
                Reverse(source.place.nouns.len()),
            )
        };
        let all = || sources.iter().enumerate();
        let fitting = || all().filter(|(_, source)| fits(source));
        if let Some((rank, best)) = fitting().max_by_key(|(_, source)| closeness(source)) {
            // Of things that are all deleted, the last is meant.
            let is_rival = |(_, other): (usize, &Source)| {
                closeness(other) == closeness(best)
                    && other.counterpart != best.counterpart
                    && !best.is_deleted
            };
            return Some((rank, fitting().any(is_rival).then_some(Obstacle::Ambiguous)));
        }

        // The names differ, but so do `POST /uploads` and `file_id`.
        let (rank, suspect) = all().rfind(|(_, source)| {
            let may_be_id = source.place.sort != Sort::Named
                || (source.call.mutates && names::has_digit(value));
            may_be_id && source.value() != Some(value)
        })?;
        let was_sent_before = |(sender, sent): &(usize, Option<Place>)| {
            *sender <= suspect.call.number && sent.as_ref() == Some(place)
        };
        let is_constant = self
            .sent
            .get(value)
            .is_some_and(|all| all.iter().any(was_sent_before));
        (place.sort != Sort::Named && !is_constant).then_some((rank, Some(Obstacle::Unsure)))
    }
}

impl Source {
    pub(super) fn value(&self) -> Option<&[u8]> {
        match &self.counterpart {
            Counterpart::Value(value) => Some(value),
            Counterpart::Doubtful | Counterpart::Missing => None,
        }
    }
}

impl Mention<'_> {
    pub(super) fn edit(&self, field: &Field) -> Option<Edit> {
        let value = self.source.value()?;
        (*value != field.text[self.span.clone()]).then(|| Edit::new(self.span.clone(), value))
    }
}

/// The spans of a field that may be one value: each word, and all of it.
fn spans(field: &Field) -> Vec<Range<usize>> {
    let mut spans = names::words(&field.text);
    let whole = 0..field.text.len();
    let is_path = field.text.starts_with(b"/") || field.text.starts_with(b"http");
    if !spans.contains(&whole) && !spans.is_empty() && !is_path && !field.is_number {
        spans.push(whole);
    }
    spans.retain(|span| span.len() <= LONGEST);
    spans
}

/// Each span of a field that may be one value, with what `partner` has there.
fn counterparts<'p>(
    field: &Field,
    partner: Option<&'p Field>,
) -> Vec<(Range<usize>, Option<&'p [u8]>)> {
    let other = partner.map_or(&[][..], |partner| &partner.text);
    let own_words = names::words(&field.text);
    let other_words = names::words(other);
    let other_claimed = partner.map(Field::claimed).unwrap_or_default();
    let counterpart = |(rank, span): (usize, &Range<usize>)| {
        let found = if span.len() == field.text.len() {
            Some(0..other.len()).filter(|_| !other.is_empty())
        } else if own_words.len() == other_words.len() {
            other_words.get(rank).cloned()
        } else {
            let is_same = |word: &&Range<usize>| other[(*word).clone()] == field.text[span.clone()];
            other_words.iter().find(is_same).cloned()
        };
        let found = found.filter(|span| !overlaps(span, &other_claimed));
        (span.clone(), found.map(|span| &other[span]))
    };
    let claimed = field.claimed();
    let spans = spans(field);
    let unclaimed = spans.iter().filter(|span| !overlaps(span, &claimed));
    let rank = |span: &Range<usize>| own_words.partition_point(|word| word.start < span.start);
    unclaimed
        .map(|span| counterpart((rank(span), span)))
        .collect()
}

fn overlaps(span: &Range<usize>, others: &[Range<usize>]) -> bool {
    let overlaps = |other: &Range<usize>| other.start < span.end && span.start < other.end;
    others.iter().any(overlaps)
}
