//! Making recorded calls again, and comparing their answers.
//!
//! The caller gets the recorded answers, so that the test takes its recorded path. It thus holds
//! recorded ids and placeholders, where the service expects those that it has issued today.

pub(crate) mod drift;
pub(crate) mod polls;

use self::polls::Part;
use super::record::journal::JournalCall;
use super::run::{Run, RunState};
use crate::cassette::{Exchange, Usage};
use crate::exchange::{Error, ErrorKind, Request, shorten};
use crate::report::Fault;
use crate::values::issued::{ChangedValue, Obstacle, Translation};

/// What to send for a call that `entry` answers, and the call as the journal is to have it next.
/// `decoded` is the request after the first step towards its key.
pub(super) fn live_call(
    run: &Run,
    state: &mut RunState,
    request: &Request,
    decoded: &Request,
    entry: usize,
) -> Result<(Request, JournalCall, Part), Error> {
    run.learn_from_live_calls(state);
    let mut outgoing = request.clone();
    let mut noted = decoded.clone();
    let mut part = Part::None;
    // A driver's own questions are sent before they are routed.
    if run.entries()[entry].placement.usage != Usage::Repeatable {
        let issued = &mut state.matcher.table.issued;
        let translation = issued.send(state.journal.calls.len(), request, &run.policy)?;
        part = state.polls.part(
            entry,
            run.entries(),
            translation.has_issued_value,
            &run.policy,
        );
        outgoing = with_todays_ids(run, state, request, translation)?;
        noted = if decoded == request {
            outgoing.clone()
        } else {
            let issued = &mut state.matcher.table.issued;
            let number = state.journal.calls.len();
            issued.send(number, decoded, &run.policy)?.request
        };
    }
    let table = &state.matcher.table;
    let mut call = JournalCall::waiting(Exchange::new(table.with_live_secrets(&noted)?));
    call.compared_with = Some(entry);
    Ok((table.with_live_secrets(&outgoing)?, call, part))
}

/// A request that is sent before it is routed, with today's ids.
#[cfg(feature = "_sql")]
pub(super) fn unrouted_request(run: &Run, request: &Request) -> Result<Request, Error> {
    if !run.mode.verifies() {
        return Ok(request.clone());
    }
    let state = &mut *run.state();
    run.learn_from_live_calls(state);
    // It has no number in the journal yet.
    let mut issued = state.matcher.table.issued.clone();
    let translation = issued.send(state.journal.calls.len(), request, &run.policy)?;
    with_todays_ids(run, state, request, translation)
}

/// What to send for a call that no entry answers. Under `verify` a live responder makes it, and
/// has had today's ids already.
pub(super) fn nested_request(
    run: &Run,
    state: &mut RunState,
    request: &Request,
) -> Result<Request, Error> {
    if !run.mode.verifies() {
        return Ok(request.clone());
    }
    run.learn_from_live_calls(state);
    state.matcher.table.with_live_secrets(request)
}

/// Refuses a request with an id for which today's is not known. It could be someone else's.
fn with_todays_ids(
    run: &Run,
    state: &mut RunState,
    request: &Request,
    translation: Translation,
) -> Result<Request, Error> {
    // A function takes its arguments from its caller, and may do anything with them.
    let is_function = !request.rules().has_destination();
    let outgoing = translation.request;
    let is_elsewhere = outgoing.target_parts().host != request.target_parts().host;
    let Some(mut issued) = translation.worst else {
        return Ok(outgoing);
    };
    match issued.obstacle {
        None if is_function || is_elsewhere => issued.obstacle = Some(Obstacle::Fixed),
        None => return Ok(outgoing),
        // If it is only equal to an id, this is right. If not, reading does no harm.
        Some(Obstacle::Unsure) if !is_function && !request.rules().mutates(request) => {
            return Ok(outgoing);
        }
        Some(_) => {}
    }
    Err(refuse(run, state, request, &issued))
}

fn refuse(run: &Run, state: &mut RunState, request: &Request, id: &ChangedValue) -> Error {
    const COINCIDENCE: &str = "Record again when the service gives ids that differ from each \
                               other, and from the test's constants.";
    let (problem, advice) = match id.obstacle {
        Some(Obstacle::Unsure) => (
            "It may be that value, or only equal it, and today's may be another.",
            COINCIDENCE,
        ),
        Some(Obstacle::Ambiguous) => (
            "Another answer had that value too, and today the two differ.",
            COINCIDENCE,
        ),
        Some(Obstacle::Missing) => (
            "Today that call has failed, or its answer lacks the value.",
            "Check that call. If the service has changed, adapt the code and record again.",
        ),
        Some(Obstacle::Fixed) | None => (
            "Today's is another, and can't be put in protobuf, a host name or a function's arguments.",
            "To check this test against the service, record it again and compare the files.",
        ),
    };
    run.fault(state, |evidence| {
        let value = shorten(&evidence.mask(&id.value), 60);
        let source = shorten(&evidence.mask(id.source.as_bytes()), 200);
        let headline = "call not sent: a recorded id in it may be someone else's today";
        let detail = format!(
            "  It holds {value}, as did the recorded answer to\n    {source}\n  {problem}\n\n  {advice}"
        );
        Fault::Other {
            call: Some(evidence.title(request)),
            error: Error::new(ErrorKind::Drift, headline).with_detail(detail),
        }
    })
}
