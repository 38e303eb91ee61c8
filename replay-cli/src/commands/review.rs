//! `cargo cassette review`.

use std::path::Path;

use clap::Args;
use replay_runtime::__cli::{Proposal, ProposalKind, Proposals, pending_recordings, project_of};
use replay_runtime::{CassetteStore, FileStore};

use crate::failure::{Failure, Result, Status};
use crate::output::page::Layout;
use crate::output::terminal::{self, GREEN, PLAIN, YELLOW, counted};
use crate::review::keyboard;
use crate::review::questions::{self, Answer, name};
use crate::review::tests_run::{Ending, Tests};

const EXAMPLES: &str = "\
Examples:
  cargo cassette review
  cargo cassette review --accept -p agent
  cargo cassette review -- cargo nextest run --no-fail-fast";

/// How many of the tests' last lines are shown when they fail.
const LINES_SHOWN: usize = 40;

/// Go through changed requests and pending recordings, and accept, reject or record each
///
/// It runs the tests offline. A changed request that is accepted keeps its old answer, and is marked
/// until it is recorded again. With no terminal and no flag, it only prints the questions. The exit
/// code is 1 if anything is left to decide or to mend.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Review {
    /// Accept all, but replace no cassette with one that its test fails with
    #[arg(long)]
    accept: bool,
    /// Reject all, which removes the pending recordings
    #[arg(long, conflicts_with = "accept")]
    reject: bool,
    #[command(flatten)]
    tests: Tests,
}

impl Review {
    pub(crate) fn run(self) -> Result<Status> {
        let folder =
            tempfile::tempdir().map_err(|error| Failure::io(&std::env::temp_dir(), &error))?;
        let session = Proposals(folder.path().into());
        let pending = pending_recordings(Path::new("."));
        self.tests.build()?;
        terminal::log("running the tests offline");
        let ending = self.tests.run(&session)?;
        let found = session.all();
        let is_explained = found.iter().any(|own| own.kind == ProposalKind::Failing);
        let proposals = self.with_pending(found, &pending);
        let answers = self.decide(&proposals)?;

        let mut status = apply(&proposals, &answers, &pending)?;
        let to_record = proposals
            .iter()
            .zip(&answers)
            .filter(|(_, own)| **own == Answer::Record);
        status = status.max(self.record(&Vec::from_iter(to_record.map(|(own, _)| own)), &session)?);
        if !ending.has_passed && !is_explained {
            show_last_lines(&ending);
            return Err(Failure::finding(
                "tests fail for a reason that no review can settle",
            ));
        }
        if proposals.is_empty() {
            terminal::text("nothing to review")?;
        }
        Ok(status)
    }

    /// A test that fails with its pending recording, or has not been run, is asked about that.
    fn with_pending(&self, mut found: Vec<Proposal>, pending: &Proposals) -> Vec<Proposal> {
        let project = project_of(Path::new("."));
        for recording in pending.all() {
            match found
                .iter_mut()
                .find(|own| own.cassette == recording.cassette)
            {
                Some(own) if own.kind == ProposalKind::Failing => *own = recording,
                None if !self.tests.are_chosen() && recording.package.starts_with(&project) => {
                    found.push(recording)
                }
                _ => {}
            }
        }
        found
    }

    /// The answer for each proposal.
    fn decide(&self, proposals: &[Proposal]) -> Result<Vec<Answer>> {
        let questions = questions::about(proposals)?;
        let mut answers = vec![Answer::Accept; proposals.len()];
        let is_asking = keyboard::is_there() && !self.accept && !self.reject;
        let mut has_quit = false;
        for (index, question) in questions.iter().enumerate() {
            let mut own = question.proposals.iter();
            let is_settled = own.all(|own| answers[*own] >= Answer::Reject);
            let mut answer = Answer::Skip;
            let is_passed_over = has_quit || (is_asking && is_settled);
            if !is_passed_over {
                let title = format!("[{}/{}] {}", index + 1, questions.len(), question.title);
                Layout::default().print(Some(&title), "", &question.lines)?;
                if is_asking {
                    let given = keyboard::ask(question)?;
                    (has_quit, answer) = (given.is_none(), given.unwrap_or(Answer::Skip));
                }
                terminal::line(&[])?;
            }
            for position in &question.proposals {
                let proposal = &proposals[*position];
                let is_loss = proposal.kind == ProposalKind::Pending && proposal.cassette.exists();
                let own = match answer {
                    _ if self.accept && question.takes(Answer::Accept) && !is_loss => {
                        Answer::Accept
                    }
                    _ if self.reject => Answer::Reject,
                    given => given,
                };
                answers[*position] = own.max(answers[*position]);
            }
        }
        if !proposals.is_empty() && !is_asking && !self.accept && !self.reject {
            terminal::log(
                "There is no terminal to ask on. Pass --accept or --reject to decide all.",
            );
        }
        Ok(answers)
    }

    fn record(&self, proposals: &[&Proposal], session: &Proposals) -> Result<Status> {
        if proposals.is_empty() {
            return Ok(Status::Success);
        }
        for proposal in proposals {
            let ordered = session.order_recording(&proposal.test_cassette);
            ordered.map_err(|error| Failure::io(&session.0, &error))?;
        }
        terminal::log(format!(
            "recording {} live",
            counted(proposals.len(), "cassette")
        ));
        let ending = self.tests.run(session)?;
        let (failed, recorded): (Vec<&Proposal>, _) = proposals
            .iter()
            .partition(|own| session.awaits_recording(&own.test_cassette));
        for proposal in recorded {
            terminal::line(&[(GREEN, "recorded "), (PLAIN, &name(proposal))])?;
        }
        if failed.is_empty() {
            return Ok(Status::Success);
        }
        show_last_lines(&ending);
        for proposal in failed {
            terminal::error(format!(
                "{} was not recorded, since its test failed or was not run",
                name(proposal)
            ));
        }
        Ok(Status::Findings)
    }
}

/// Carries out all answers but those to record.
fn apply(proposals: &[Proposal], answers: &[Answer], pending: &Proposals) -> Result<Status> {
    let mut done = Vec::new();
    for (proposal, mut answer) in proposals.iter().zip(answers.iter().copied()) {
        if answer == Answer::Accept
            && let Err(failure) = accept(proposal)
        {
            terminal::error(failure);
            answer = Answer::Skip;
        }
        let was_pending = matches!(proposal.kind, ProposalKind::Pending | ProposalKind::Passing);
        if was_pending && matches!(answer, Answer::Accept | Answer::Reject) {
            pending
                .remove(&proposal.cassette)
                .map_err(|error| Failure::io(&pending.0, &error))?;
        }
        done.push(answer);
    }
    for (answer, style, verb) in [
        (Answer::Accept, GREEN, "accepted"),
        (Answer::Reject, PLAIN, "rejected"),
        (Answer::Skip, YELLOW, "left undecided"),
    ] {
        let count = done.iter().filter(|own| **own == answer).count();
        if count > 0 {
            terminal::line(&[
                (style, verb),
                (PLAIN, &format!(": {}", counted(count, "cassette"))),
            ])?;
        }
    }
    Ok(if done.contains(&Answer::Skip) {
        Status::Findings
    } else {
        Status::Success
    })
}

fn accept(proposal: &Proposal) -> Result<()> {
    if !proposal.is_current() {
        let cause = "it has changed during the review, so it stays; review it again";
        return Err(Failure::finding(cause).in_file(&proposal.cassette));
    }
    Ok(FileStore::new(&proposal.cassette).save(&proposal.load()?)?)
}

fn show_last_lines(ending: &Ending) {
    let lines = Vec::from_iter(ending.output.trim().lines());
    terminal::log(lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n"));
}
