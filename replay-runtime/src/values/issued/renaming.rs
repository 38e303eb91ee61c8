//! Giving one run's answers the ids and the times of another, so that only real changes are left.

use std::collections::{BTreeMap, BTreeSet};

use super::field::Field;
use super::names::{self, Message, Sort};
use super::progress::is_measured;
use super::sources::{Counterpart, Issued, Source};
use super::{align, fields};
use crate::exchange::{Request, Response};
use crate::host;
use crate::protocol::Protocol;
use crate::settings::Policy;
use crate::syntax::edit::{self, Edit};
use crate::values::time::SLACK_MILLIS;

/// How much more or less than the clock a time such as an expiry may move between two runs.
const DRIFT_MILLIS: i64 = 60_000;

/// The ids and times that differ between two runs by chance.
pub(crate) struct Renaming<'p> {
    issued: Issued,
    policy: &'p Policy,
    /// When the run began, unless it is only known from its cassette.
    started: Option<i64>,
    /// How much later it was than the other.
    delay: Option<i64>,
}

impl<'p> Renaming<'p> {
    /// `issued` has followed all calls of the run, whose `answers` are each given with the call's
    /// number and the other run's answer.
    pub(crate) fn new<'r>(
        mut issued: Issued,
        answers: impl IntoIterator<Item = (usize, &'r Response, &'r Response)>,
        started: Option<i64>,
        policy: &'p Policy,
    ) -> Self {
        issued.forget_real_changes();
        let mut renaming = Self {
            issued,
            policy,
            started,
            delay: None,
        };
        let mut changed = answers.into_iter().filter(|(_, own, other)| own != other);
        renaming.delay = changed.find_map(|(call, own, other)| renaming.delay_in(call, own, other));
        renaming
    }

    /// The answer to call `number`, with the ids and times of the other run's answer.
    pub(crate) fn apply(&self, number: usize, own: &Response, other: &Response) -> Response {
        let mut renamed = own.clone();
        let Some(call) = self.issued.calls.get(&number) else {
            return renamed;
        };
        let mut partners = self.paired(number, own, other).into_iter();
        let mut editor = |field: &Field| {
            let partner = partners.next().and_then(|(_, partner)| partner);
            let [sure, guessed] = [false, true].map(|takes_guesses| {
                let mentions = self
                    .issued
                    .mentions(field, call, Message::Response)
                    .into_iter();
                let taken = mentions.filter(|own| takes_guesses || own.obstacle.is_none());
                let mut edits = self.time_edits(field, partner.as_ref());
                edits.extend(taken.filter_map(|own| own.edit(field)));
                // A number that was a string is another type, and so a real change.
                let is_number =
                    |edit: &Edit| edit.text.iter().all(|byte| b"-.0123456789".contains(byte));
                edits.retain(|edit| !field.is_number || is_number(edit));
                edits
            });
            let is_right =
                |partner: Field| partner.text == edit::apply(&field.text, guessed.clone());
            if partner.is_some_and(is_right) {
                guessed
            } else {
                sure
            }
        };
        if fields::edit_response(&mut renamed, call.protocol, self.policy, &mut editor).is_err() {
            return own.clone();
        }
        if renamed.chunks != own.chunks {
            let headers = &mut renamed.headers.0;
            headers.retain(|(name, _)| !call.protocol.follows_body(name));
            for (index, header) in other.headers.0.iter().enumerate() {
                if call.protocol.follows_body(&header.0) {
                    headers.insert(index.min(headers.len()), header.clone());
                }
            }
        }
        renamed
    }

    /// What an answer says, without its times, its random values and its volatile fields.
    pub(crate) fn gist(
        response: &Response,
        protocol: &dyn Protocol,
        policy: &Policy,
    ) -> (Option<u16>, Vec<FieldText>) {
        let mut gist = Vec::new();
        for field in fields::of_response(response, protocol, policy) {
            let mut words = names::words(&field.text);
            words.retain(|span| {
                let word = &field.text[span.clone()];
                names::is_time(word) || names::looks_random(word)
            });
            let blanks = words.into_iter().map(|span| Edit::new(span, "")).collect();
            if !field.is_volatile
                && !is_measured(&field)
                && !field.keys.iter().any(|key| protocol.follows_body(key))
            {
                gist.push((field.keys, edit::apply(&field.text, blanks)));
            }
        }
        (response.status, gist)
    }

    /// Each field of an answer, with its partner in the other.
    fn paired(
        &self,
        number: usize,
        own: &Response,
        other: &Response,
    ) -> Vec<(Field, Option<Field>)> {
        let Some(call) = self.issued.calls.get(&number) else {
            return Vec::new();
        };
        paired([own, other], call.protocol, call.mutates, self.policy)
    }

    /// How much later the first time of the run is in `own` than in `other`.
    fn delay_in(&self, number: usize, own: &Response, other: &Response) -> Option<i64> {
        let mutates = self.issued.calls.get(&number)?.mutates;
        self.paired(number, own, other)
            .into_iter()
            .find_map(|(field, partner)| {
                let is_past = |key: &String| {
                    key.starts_with("creat") || key.ends_with("edAt") || key.ends_with("ed_at")
                };
                let is_creation = mutates && field.keys.iter().any(is_past);
                let is_of_run = |time| self.started.map_or(is_creation, |_| self.is_current(time));
                let times = names::times(&field.text).into_iter();
                let partner = partner.filter(|partner| partner.text != field.text)?;
                let mut pairs = times.zip(names::times(&partner.text));
                let (own, other) = pairs.find(|(own, other)| {
                    is_of_run(own.1) && field.text[own.0.clone()] != partner.text[other.0.clone()]
                })?;
                Some(own.1 - other.1)
                    .filter(|delay| *delay > -SLACK_MILLIS || self.started.is_none())
            })
    }

    fn is_current(&self, time: i64) -> bool {
        let run = |started| started - SLACK_MILLIS..=host::unix_millis() + SLACK_MILLIS;
        self.started
            .is_some_and(|started| run(started).contains(&time))
    }

    /// Takes the partner's times for those that have only moved with the clock.
    fn time_edits(&self, field: &Field, partner: Option<&Field>) -> Vec<Edit> {
        if let Some(partner) = partner.filter(|own| is_measured(field) && is_measured(own)) {
            return vec![Edit::new(0..field.text.len(), &partner.text)];
        }
        let (Some(partner), Some(delay)) = (partner, self.delay) else {
            return Vec::new();
        };
        let mut edits = Vec::new();
        let pairs = names::times(&field.text)
            .into_iter()
            .zip(names::times(&partner.text));
        for ((span, time), (other_span, other_time)) in pairs {
            let error = (time - other_time - delay).abs();
            // The old answer must not stay if what it grants has expired since.
            let has_expired = self
                .started
                .is_some_and(|now| other_time < now && now < time);
            let is_same = match self.is_current(time) {
                true => error <= SLACK_MILLIS,
                false => error <= DRIFT_MILLIS && !has_expired,
            };
            // Seconds that became milliseconds, or a date, are a real change.
            let unit = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_digit()).count();
            let other = &partner.text[other_span];
            if is_same && unit(other) == unit(&field.text[span.clone()]) {
                edits.push(Edit::new(span, other));
            }
        }
        edits
    }
}

impl Issued {
    /// Keeps the differences of ids that were sent, are random, or name what their call has made.
    /// Two that were one in the other run are a real change too.
    fn forget_real_changes(&mut self) {
        // Where a service counts its jobs, the number of one that was never asked about is chance too.
        let has_changed = |value: &[u8], own: &Source| {
            own.is_sent && own.value().is_some_and(|other| other != value)
        };
        let all = self
            .sources
            .iter()
            .flat_map(|(value, own)| own.iter().map(move |own| (value, own)));
        let counted: BTreeSet<_> = all
            .filter(|(value, own)| has_changed(value, own))
            .map(|(_, own)| own.place.nouns.clone())
            .collect();
        let is_counted = |own: &Source| {
            own.call.mutates && own.place.sort == Sort::Id && counted.contains(&own.place.nouns)
        };
        let mut owners = BTreeMap::new();
        for (value, sources) in &mut self.sources {
            for source in sources {
                let Some(other) = source.value().map(<[u8]>::to_vec) else {
                    continue;
                };
                let nouns = Some(source.place.nouns.clone()).filter(|_| !source.is_distinct);
                let is_id = other == *value
                    || source.is_sent
                    || is_counted(source)
                    || is_arbitrary(value, &other, source);
                if is_id && names::is_time(value) {
                    continue;
                }
                if !is_id || *owners.entry((other, nouns)).or_insert(value) != value {
                    source.counterpart = Counterpart::Missing;
                }
            }
        }
    }
}

/// Whether an id that was never sent could as well have been the other. A checksum could not.
fn is_arbitrary(value: &[u8], other: &[u8], source: &Source) -> bool {
    let is_uuid = |text| !crate::values::uuid::find_all(text).is_empty() && text.contains(&b'-');
    let subject = source.call.subject.noun.iter();
    let is_made = source.call.mutates && subject.eq(source.place.nouns.last());
    // One random id in a few has no digit, or too little else that sets it apart from a word.
    let is_random = names::looks_random(value) || names::looks_random(other);
    (source.place.sort == Sort::Id && (is_made || is_random)) || (is_uuid(value) && is_uuid(other))
}

fn paired(
    responses: [&Response; 2],
    protocol: &dyn Protocol,
    mutates: bool,
    policy: &Policy,
) -> Vec<(Field, Option<Field>)> {
    let [own, other] = responses.map(|response| fields::of_response(response, protocol, policy));
    let partners = align::align(&own, &other, mutates).into_iter();
    let partners = partners.map(|partner| Some(other[partner?.index].clone()));
    own.into_iter().zip(partners).collect()
}

/// The runs of letters and digits that one answer has where the other does not.
pub(crate) fn changed_words(
    [one, other]: [&Response; 2],
    protocol: &dyn Protocol,
    policy: &Policy,
) -> BTreeSet<Vec<u8>> {
    let mut changed = BTreeSet::new();
    for responses in [[one, other], [other, one]] {
        for (field, partner) in paired(responses, protocol, true, policy) {
            changed.extend(&runs([field]) - &runs(partner));
        }
    }
    changed
}

/// The runs of letters and digits in a call.
pub(crate) fn words_in(
    request: Option<&Request>,
    response: &Response,
    protocol: &dyn Protocol,
    policy: &Policy,
) -> BTreeSet<Vec<u8>> {
    let mut all = fields::of_response(response, protocol, policy);
    all.extend(
        request
            .into_iter()
            .flat_map(|own| fields::of_request(own, policy)),
    );
    runs(all)
}

fn runs(fields: impl IntoIterator<Item = Field>) -> BTreeSet<Vec<u8>> {
    let mut runs = BTreeSet::new();
    for field in fields {
        let blanks = field.claimed().into_iter().map(|span| Edit::new(span, " "));
        let text = edit::apply(&field.text, blanks.collect());
        let own = text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric());
        runs.extend(own.filter(|run| !run.is_empty()).map(<[u8]>::to_vec));
    }
    runs
}

/// The keys that lead to a field, and its text.
type FieldText = (Vec<String>, Vec<u8>);
