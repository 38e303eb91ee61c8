//! Putting placeholders in a recorded response for the values that it echoes.

use std::collections::BTreeMap;
use std::ops::Range;

use super::echoes::{self, CallId};
use super::fields::{self, Field};
use super::generated;
use super::placeholder::{self, Kind, Placeholder, is_data};
use super::table::{Fresh, ValueTable};
use super::time::{self, Timestamp};
use super::words;
use crate::exchange::{Error, Request, Response};
use crate::protocol::{json_rpc, names, parts};
use crate::syntax::edit::Edit;
use crate::syntax::find;

/// An id of this length is taken for an echo wherever it is a whole value.
const DISTINCT_ID: usize = 8;
/// One of this length is, even inside a text.
const LONG_ID: usize = 16;
/// How many fields beside a time are asked which call it belongs to.
const MOST_SIBLINGS: usize = 32;

/// The calls that sent one value, by their positions.
type Senders<T> = BTreeMap<usize, Vec<T>>;

/// An id, and where its call sent it.
struct SentId {
    index: usize,
    place: String,
    /// Whether the request also has it as data, which an echo of the id must not change.
    is_also_data: bool,
}

/// The call whose response is being edited.
pub(crate) struct Answered {
    pub(crate) position: usize,
    /// How many calls had begun when the response ended. It can echo no later one.
    pub(crate) calls_begun: usize,
    pub(crate) conversation: Option<usize>,
}

/// What the requests of a recording sent that their placeholders alone do not identify. Equal times
/// or ids may come from several calls, so each echo is traced to the likeliest.
#[derive(Default)]
pub(crate) struct EchoTracer {
    times: BTreeMap<Vec<u8>, Senders<Fresh>>,
    /// The dates again, by their instant, since a service may write them in its own way.
    instants: BTreeMap<i64, Senders<Fresh>>,
    ids: BTreeMap<Vec<u8>, Senders<SentId>>,
    /// By their names and then their values, since ids and progress tokens are counted apart.
    json_rpc_ids: BTreeMap<Vec<u8>, Senders<SentId>>,
    /// The call in which each UUID or other value first appeared.
    first_calls: BTreeMap<Placeholder, usize>,
    /// The conversation of each call that is in one.
    conversations: BTreeMap<usize, usize>,
    /// For each call, the placeholders of its ids that have been echoed, by their places.
    pub(crate) echoed: BTreeMap<usize, BTreeMap<String, Placeholder>>,
    /// A sealed entry has no request to hold a placeholder, so only its own response can echo it.
    is_sealed: bool,
}

impl EchoTracer {
    pub(crate) fn new(is_sealed: bool) -> Self {
        Self {
            is_sealed,
            ..Self::default()
        }
    }

    pub(crate) fn add_fresh(&mut self, call: usize, fresh: Fresh) {
        if fresh.placeholder.kind != Kind::Time {
            self.first_calls.insert(fresh.placeholder, call);
            return;
        }
        if let Some(found) = time::find_all(&fresh.value).pop().filter(|own| own.is_date) {
            let senders = self.instants.entry(found.millis).or_default();
            senders.entry(call).or_default().push(fresh.clone());
        }
        let senders = self.times.entry(fresh.value.clone()).or_default();
        senders.entry(call).or_default().push(fresh);
    }

    pub(crate) fn add_ids(&mut self, call: &Answered, ids: Vec<CallId>, stored: &Request) {
        self.conversations
            .extend(call.conversation.map(|own| (call.position, own)));
        for (index, id) in ids.into_iter().enumerate() {
            if !is_data(&id.value) {
                continue;
            }
            let holds_it = |text: &[u8]| find(text, &id.value).is_some();
            let sent = SentId {
                index,
                place: id.place,
                is_also_data: id.json_rpc_name.is_none()
                    && (holds_it(stored.target.as_bytes()) || holds_it(&stored.body)),
            };
            let senders = match id.json_rpc_name {
                Some(name) => self.json_rpc_ids.entry([name, &id.value].concat()),
                None => self.ids.entry(id.value),
            }
            .or_default();
            senders.entry(call.position).or_default().push(sent);
        }
    }

    /// Puts placeholders for all that a response echoes. `request` is its stored request.
    pub(crate) fn hide(
        &mut self,
        call: &Answered,
        request: &Request,
        response: &mut Response,
        table: &mut ValueTable,
    ) -> Result<(), Error> {
        let has_values = table.has_any(Kind::Uuid) || table.has_any(Kind::Value);
        let has_ids = !self.ids.is_empty() || !self.json_rpc_ids.is_empty();
        if !has_values && !has_ids && self.times.is_empty() {
            return Ok(());
        }
        let subjects = placeholder::in_request(request);
        let first_calls = subjects.iter().filter_map(|own| self.first_calls.get(own));
        let mut related = vec![call.position];
        related.extend(first_calls.take(MOST_SIBLINGS));

        parts::edit_response(response, &mut |part| {
            fields::edits(part, &mut |field| {
                let mut edits = generated::replace_known(field, table);
                edits.extend(self.replace_times(field, call, &related, table));
                if has_ids && edits.is_empty() && !field.is_name {
                    edits = self.replace_ids(field, call, table);
                }
                edits
            })
        })
    }

    fn replace_times(
        &self,
        field: &Field<'_>,
        call: &Answered,
        related: &[usize],
        table: &ValueTable,
    ) -> Vec<Edit> {
        if self.times.is_empty() {
            return Vec::new();
        }
        let edit = |found: Timestamp| {
            let by_instant = || self.instants.get(&found.millis).filter(|_| found.is_date);
            let senders = self.times.get(&field.text[found.span.clone()]);
            let senders = senders.or_else(by_instant)?;
            let likely = self
                .calls_beside(field, table)
                .chain(related.iter().copied());
            let (_, sent) = likeliest(senders, likely, call)?;
            let same_field = sent.iter().find(|own| own.field == field.name());
            field.put(found.span, same_field.or(sent.first())?.placeholder)
        };
        let found = time::find_with_dates(field.text);
        found.into_iter().filter_map(edit).collect()
    }

    /// The calls that made up the values beside a field, such as the id of the same record.
    fn calls_beside(&self, field: &Field<'_>, table: &ValueTable) -> impl Iterator<Item = usize> {
        let parent = field.node.field().parent();
        let siblings = parent.into_iter().flat_map(|parent| parent.children());
        siblings.take(MOST_SIBLINGS).filter_map(|sibling| {
            let value = sibling.text()?;
            let known = |kind| table.known(kind).get(&*value);
            let placeholder = known(Kind::Uuid).or(known(Kind::Value))?.placeholder;
            self.first_calls.get(&placeholder).copied()
        })
    }

    fn replace_ids(
        &mut self,
        field: &Field<'_>,
        call: &Answered,
        table: &mut ValueTable,
    ) -> Vec<Edit> {
        // No search would find the placeholder there in replay.
        if field.node.is_packed() {
            return Vec::new();
        }
        let is_json_rpc = json_rpc::is_response_id(field.node);
        let found = if is_json_rpc {
            let senders = self.json_rpc_ids.get(&[field.name(), field.text].concat());
            Vec::from_iter(senders.map(|senders| (0..field.text.len(), senders)))
        } else {
            words::find_all(&self.ids, field.text)
        };
        let mut edits = Vec::new();
        for (span, senders) in found {
            let earlier = senders.range(..=call.position).rev().map(|(own, _)| *own);
            let in_conversation = earlier
                .take(MOST_SIBLINGS)
                .filter(|own| self.conversations.get(own) == call.conversation.as_ref());
            let Some((sender, [id, ..])) = likeliest(senders, in_conversation, call) else {
                continue;
            };
            if !(is_json_rpc || is_echo(field, &span, id)) {
                continue;
            }
            if self.is_sealed {
                let is_own = sender == call.position;
                edits.extend(
                    field
                        .put(span, echoes::of_sealed(id.index))
                        .filter(|_| is_own),
                );
                continue;
            }
            let echoed = self.echoed.entry(sender).or_default();
            let next = || table.next(Kind::Id, 0);
            let placeholder = *echoed.entry(id.place.clone()).or_insert_with(next);
            table.set(placeholder, &field.text[span.clone()]);
            edits.extend(field.put(span, placeholder));
        }
        edits
    }
}

/// The first of the `likely` calls that sent a value, or else the last one before `call`, or else
/// the first one that began while it was being answered.
fn likeliest<'s, T>(
    senders: &'s Senders<T>,
    mut likely: impl Iterator<Item = usize>,
    call: &Answered,
) -> Option<(usize, &'s [T])> {
    let (sender, sent) = likely
        .find_map(|own| senders.get_key_value(&own))
        .or_else(|| senders.range(..=call.position).next_back())
        .or_else(|| senders.first_key_value())?;
    (*sender < call.calls_begun).then_some((*sender, &sent[..]))
}

/// Whether an id's value is at `span` because the service echoed it, and not by chance.
fn is_echo(field: &Field<'_>, span: &Range<usize>, id: &SentId) -> bool {
    let is_named_as_id = || names::identifies_one_call(&String::from_utf8_lossy(field.name()));
    if field.is_whole(span) && is_named_as_id() {
        return true;
    }
    let shortest = if field.is_whole(span) {
        DISTINCT_ID
    } else {
        LONG_ID
    };
    span.len() >= shortest && !id.is_also_data
}
