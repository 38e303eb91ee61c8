//! Keeping a recording that has failed, so that its answers can be looked at and used again.

use super::proposal::ProposalKind;
use crate::broker::rehearsal::Stage;
use crate::broker::rehearsal::proof::Rehearsal;
use crate::broker::run::Run;
use crate::cassette::record::scan;
use crate::cassette::{Cassette, Recording};
use crate::exchange::{Error, counted};

/// Whether a recording of this run that fails would be kept.
pub(in crate::broker) fn is_wanted(run: &Run) -> bool {
    run.mode.records() && run.review.as_ref().is_some_and(|own| own.pending.is_some())
}

/// Scans and stores `draft`, which is redacted, and leaves word of it in the run.
pub(in crate::broker) fn keep(
    run: &Run,
    recording: &mut Recording<'_>,
    draft: Cassette,
    stage: Option<&dyn Stage>,
    report: &str,
) {
    let news = try_keep(run, recording, draft, stage, report).unwrap_or_else(|error| {
        format!("cassette: its answers were not kept: {}", error.headline())
    });
    run.state().review.news.push(news);
}

fn try_keep(
    run: &Run,
    recording: &mut Recording<'_>,
    mut draft: Cassette,
    stage: Option<&dyn Stage>,
    report: &str,
) -> Result<String, Error> {
    let Some((review, folder)) = run
        .review
        .as_ref()
        .and_then(|own| Some((own, own.pending.as_ref()?)))
    else {
        return Ok(String::new());
    };
    draft.gather_repeatables();
    if let Some(stage) = stage {
        Rehearsal::new(stage, recording).prepare(
            &mut draft,
            run.stored(),
            &run.asked_variables(),
        )?;
    }
    draft.sort_repeatables();
    let calls = draft.entries.len();
    let mut draft = recording.approve(draft)?;
    if let Some((older, earlier)) = review.load_pending() {
        let older = [older.entries, earlier].concat();
        let left = run
            .state()
            .pending_answers
            .left_over(&older, &draft.entries, &run.policy);
        let mut with_older = draft.clone();
        with_older.entries.extend(left);
        // Today's run may know of a secret in them.
        if scan::approve(
            &with_older.entries[calls..],
            &mut recording.matcher.registry,
            &run.policy,
        )
        .is_ok()
        {
            draft = with_older;
        }
    }
    let test = (
        &review.subject,
        run.info.label.as_deref().unwrap_or_default(),
    );
    let file = folder.put(ProposalKind::Pending, test, report, (&draft, calls))?;
    let mut news = format!(
        "cassette: kept {} as pending, in {}\n  To look at them: cargo cassette review",
        counted(calls, "call"),
        file.display()
    );
    if draft.entries.iter().all(|own| own.rules().allows_auto()) {
        news += &format!(
            "\n  To go on from their answers: {}",
            run.info.command("auto")
        );
    }
    Ok(news)
}

/// Notes that the test's cassette is now a recording that passed.
pub(in crate::broker) fn settle(run: &Run) {
    let Some(review) = &run.review else { return };
    let cassette = &review.subject.cassette;
    // What can't be removed does no harm: it no longer fits a cassette that has changed.
    let _ = review.pending.as_ref().map(|own| own.remove(cassette));
    let _ = review
        .session
        .as_ref()
        .map(|own| own.note_recorded(cassette));
}
