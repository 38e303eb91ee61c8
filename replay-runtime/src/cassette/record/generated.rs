//! Putting placeholders in a recording for the values that its client made up.

use std::collections::BTreeMap;

use super::exchange::Exchange;
use crate::cassette::entry::StoredRequest;
use crate::exchange::{Error, Response};
use crate::matching::KeyRules;
use crate::matching::{Matcher, Prepared, Reading};
use crate::order::placement::{AnswerPart, Usage};
use crate::settings::Policy;
use crate::values::echoes::{self, CallId};
use crate::values::generated::{CoarseMentions, note_mentions};
use crate::values::learned::Shape;
use crate::values::responses::{Answered, EchoTracer};

/// Edits the new calls among `calls`, which are redacted. `ids` are those that each one sent.
pub(super) fn hide(
    calls: &mut [Exchange],
    mut ids: BTreeMap<usize, Vec<CallId>>,
    matcher: &mut Matcher,
    policy: &Policy,
) -> Result<(), Error> {
    if ids.is_empty() && !policy.generated.reaches_fields() {
        return Ok(());
    }
    let arrivals = Arrivals::of(calls);
    let is_sealed = policy.settings.sealed == Some(true);
    let mut tracer = EchoTracer::new(is_sealed);
    let with_ids = ids.iter().filter_map(|(position, ids)| {
        let call = &calls[*position];
        let is_counted = !is_sealed && call.placement.usage != Usage::Repeatable;
        Some((
            *position,
            call.request.as_open().filter(|_| is_counted)?,
            &ids[..],
        ))
    });
    tracer.echoed = echoes::keys_of_retries(with_ids, &mut matcher.table)?;
    if policy.generated.reaches_fields() {
        hide_in_requests(calls, &arrivals, &mut tracer, matcher, policy)?;
    }
    for (position, call) in calls.iter().enumerate() {
        if let (Some(ids), Some(request)) = (ids.remove(&position), call.request.as_open()) {
            tracer.add_ids(&arrivals.answered(position, call), ids, request);
        }
    }
    for (position, call) in calls.iter_mut().enumerate() {
        let answered = arrivals.answered(position, call);
        if let Some(request) = call.request.as_open().filter(|_| call.is_live()) {
            tracer.hide(&answered, request, &mut call.response, &mut matcher.table)?;
        }
    }
    for (position, placeholders) in &tracer.echoed {
        if let StoredRequest::Open(request) = &mut calls[*position].request {
            *request = echoes::mark(request, placeholders)?;
        }
    }
    Ok(())
}

/// Takes the requests in order, each knowing what services had said when it began.
fn hide_in_requests(
    calls: &mut [Exchange],
    arrivals: &Arrivals,
    tracer: &mut EchoTracer,
    matcher: &mut Matcher,
    policy: &Policy,
) -> Result<(), Error> {
    let reading = Reading::Generated(CoarseMentions::GeneratedIfCurrent);
    let mut unheard = BTreeMap::<usize, Vec<Response>>::new();
    for (position, call) in calls.iter_mut().enumerate() {
        for piece in unheard.remove(&position).unwrap_or_default() {
            note_mentions(&piece, &mut matcher.table, &policy.generated)?;
        }
        let mut shapes = Vec::new();
        let Some(request) = call.request.as_open().filter(|_| call.is_live()) else {
            continue;
        };
        let prepared = Prepared::from_redacted(request, KeyRules::Strict, policy);
        let Some(mut read) = prepared.read(reading, &matcher.table)? else {
            continue;
        };
        for fresh in std::mem::take(&mut read.fresh) {
            let run = matcher.table.started..=call.began;
            let shape = fresh
                .as_time()
                .and_then(|time| Shape::of_reading(time, &run));
            shapes.extend(shape.map(|shape| (fresh.placeholder, shape)));
            matcher.table.bind(fresh.placeholder, &fresh);
            tracer.add_fresh(position, fresh);
        }
        call.request = StoredRequest::Open(read.request().clone());
        if policy.settings.sealed != Some(true) {
            call.learned.shapes.extend(shapes);
        }
        for (calls_begun, piece) in arrivals.pieces(position, call) {
            unheard.entry(calls_begun).or_default().push(piece);
        }
    }
    Ok(())
}

/// Tells how many calls had begun when a part of an answer arrived.
struct Arrivals {
    /// The positions of the calls that an entry's order counts.
    ordered: Vec<usize>,
}

impl Arrivals {
    fn of(calls: &[Exchange]) -> Self {
        let is_ordered = |position: &usize| calls[*position].placement.usage != Usage::Repeatable;
        Self {
            ordered: (0..calls.len()).filter(is_ordered).collect(),
        }
    }

    fn calls_begun(&self, position: usize, call: &Exchange, part: AnswerPart) -> usize {
        let marks = &call.placement.order;
        let passed = &marks[..marks.partition_point(|mark| mark.part <= part)];
        let later_calls = passed.last().map_or(0, |mark| mark.later_calls);
        let later = &self.ordered[self.ordered.partition_point(|own| *own <= position)..];
        later[..later_calls.min(later.len())]
            .last()
            .unwrap_or(&position)
            + 1
    }

    fn answered(&self, position: usize, call: &Exchange) -> Answered {
        Answered {
            position,
            calls_begun: self.calls_begun(position, call, AnswerPart::End),
            conversation: call.placement.conversation,
        }
    }

    /// A call's response, cut wherever another call began.
    fn pieces(&self, position: usize, call: &Exchange) -> BTreeMap<usize, Response> {
        let head = || Response {
            headers: call.response.headers.clone(),
            ..Response::new()
        };
        let start = self.calls_begun(position, call, AnswerPart::Start);
        let mut pieces = BTreeMap::from([(start, head())]);
        for (index, chunk) in call.response.chunks.iter().enumerate() {
            let calls_begun = self.calls_begun(position, call, AnswerPart::Chunk(index));
            let piece = pieces.entry(calls_begun).or_insert_with(head);
            piece.chunks.push(chunk.clone());
        }
        pieces
    }
}
