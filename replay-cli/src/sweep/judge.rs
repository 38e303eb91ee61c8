//! What a run with an injection shows, beside the same test's run without one.

use replay_runtime::__cli::{Answer, FindingKind, LoggedCall, Panic, Silence};

use super::log::Log;
use super::own_code::{OwnCode, Owner};
use super::results::Flaw;
use super::run::{Ending, MOST_ATTEMPTS, Orders, Run};
use crate::output::terminal::counted;

/// All that one run shows.
#[derive(Default)]
pub(super) struct Judgement {
    pub(super) flaws: Vec<Flaw>,
    /// The code sent the call again, and did nothing that makes a longer failure pointless to try.
    pub(super) has_retried: bool,
    /// Why the run shows less than it should.
    pub(super) doubt: Option<String>,
}

/// `None` if the run never came to the call.
pub(super) fn judge(orders: &Orders, run: &Run, normal: &Log, code: &OwnCode) -> Option<Judgement> {
    let (plan, injected) = (orders.plan?, run.log.injected()?);
    let is_planned = |call: &&LoggedCall| call.number == Some(plan.call());
    let planned = normal.calls.iter().find(is_planned)?;
    // A test may repeat a call even with no injection.
    let is_retried = run.log.attempts(injected).count() > normal.attempts(planned).count();

    let mut judgement = Judgement::default();
    let panic = panic(&run.log, normal, code);
    judgement.has_retried = is_retried && panic.is_none() && run.ending != Ending::Endless;
    match run.ending {
        // Whatever else went wrong follows from it.
        _ if panic.is_some() => judgement.flaws.extend(panic),
        Ending::Endless => judgement.flaws.extend(endless_retry(&run.log, injected)),
        Ending::TimedOut if run.log.most_failures() > 1 => {
            judgement.doubt = Some(format!(
                "it was still backing off after {} in {} s",
                counted(run.log.most_failures(), "attempt"),
                run.time.as_secs()
            ));
        }
        Ending::TimedOut => {
            let detail = "the test did not end in its time limit";
            judgement.flaws.push(Flaw::new(FindingKind::Hang, detail));
        }
        Ending::Passed if !is_retried && !planned.has_failed => {
            judgement.flaws.extend(ignored(&run.log, injected))
        }
        Ending::Passed | Ending::Failed => {}
    }
    if is_retried && !plan.is_lasting() {
        judgement.flaws.extend(unsafe_retry(&run.log, injected));
    }
    if let (Some(Silence::SatOut), Some(patience)) = (run.log.silence, orders.patience) {
        let seconds = patience.as_secs_f32();
        let detail =
            format!("the call got no answer, and its client was still waiting after {seconds} s");
        judgement
            .flaws
            .push(Flaw::new(FindingKind::NoTimeout, detail));
    }
    Some(judgement)
}

/// The first panic after the injection that the normal run does not have, if the package caused it.
fn panic(log: &Log, normal: &Log, code: &OwnCode) -> Option<Flaw> {
    let is_new = |panic: &&Panic| {
        normal
            .panics
            .iter()
            .all(|usual| usual.places != panic.places)
    };
    let first = log.panics[log.panics_before_injection..]
        .iter()
        .find(is_new)?;
    // A library that panics does so for its caller.
    let mut owners = first.places.iter().map(|place| (place, code.owner(place)));
    let (place, owner) = owners.find(|(_, owner)| *owner != Owner::Library)?;
    (owner == Owner::Package).then(|| Flaw {
        kind: FindingKind::Panic,
        detail: first.message.clone(),
        place: Some(code.show(place)),
    })
}

fn endless_retry(log: &Log, injected: &LoggedCall) -> Option<Flaw> {
    let (position, _) = log.most_failed?;
    let repeated = &log.calls[position];
    let subject = if repeated.identity == injected.identity {
        "the call".to_owned()
    } else {
        format!("another call, {},", repeated.title)
    };
    let detail = format!("{subject} was sent over {MOST_ATTEMPTS} times while it kept failing");
    Some(Flaw::new(FindingKind::EndlessRetry, detail))
}

fn ignored(log: &Log, injected: &LoggedCall) -> Option<Flaw> {
    let is_evident = matches!(injected.answer, Answer::Injected { is_evident, .. } if is_evident);
    let detail = "the call failed, was not retried, and the test still passed";
    let expects_panic = log.start.as_ref()?.expects_panic;
    (is_evident && !expects_panic).then(|| Flaw::new(FindingKind::Ignored, detail))
}

fn unsafe_retry(log: &Log, injected: &LoggedCall) -> Option<Flaw> {
    let has_effect = matches!(injected.answer, Answer::Injected { has_effect, .. } if has_effect);
    let with_same_keys = log
        .attempts(injected)
        .filter(|call| call.keys == injected.keys);
    let key = match injected.keys[..] {
        _ if !has_effect => return None,
        [] => "no idempotency key",
        _ if with_same_keys.count() > 1 => return None,
        _ => "a new idempotency key",
    };
    let detail = format!("the service carried the call out, and it was sent again with {key}");
    Some(Flaw::new(FindingKind::UnsafeRetry, detail))
}

impl Flaw {
    fn new(kind: FindingKind, detail: impl Into<String>) -> Self {
        Self {
            kind,
            detail: detail.into(),
            place: None,
        }
    }
}
