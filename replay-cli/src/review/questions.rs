//! From proposals to questions. An edit that many calls share is one question.

use std::collections::BTreeSet;

use replay_runtime::__cli::{CallEdits, Pairing, Proposal, ProposalKind, edits};
use replay_runtime::Cassette;

use crate::failure::Result;
use crate::output::page::{Line, plain, styled};
use crate::output::terminal::{DIM, GREEN, YELLOW, counted};
use crate::project::{files, paths};
use crate::transcript::calls;
use crate::transcript::changes::{self, Item};

/// How many lines of a transcript or of a list a question has. Its details have them all.
const MOST_LINES: usize = 40;

/// What to do with a proposal. Of several answers for one, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Answer {
    Accept,
    Skip,
    Reject,
    Record,
}

/// One decision, about one or more proposals.
pub(crate) struct Question {
    pub(crate) title: String,
    pub(crate) lines: Vec<Line>,
    pub(crate) details: Vec<Line>,
    /// The positions of its proposals.
    pub(crate) proposals: BTreeSet<usize>,
    kind: ProposalKind,
}

impl Question {
    pub(crate) fn takes(&self, answer: Answer) -> bool {
        self.kind != ProposalKind::Failing || matches!(answer, Answer::Record | Answer::Skip)
    }
}

pub(crate) fn about(proposals: &[Proposal]) -> Result<Vec<Question>> {
    let of_kind = |kinds: &[ProposalKind]| {
        Vec::from_iter(
            proposals
                .iter()
                .enumerate()
                .filter(|(_, own)| kinds.contains(&own.kind)),
        )
    };
    let mut questions = changed_requests(&of_kind(&[ProposalKind::Changed]))?;
    for (position, proposal) in of_kind(&[ProposalKind::Pending, ProposalKind::Passing]) {
        questions.push(pending(position, proposal)?);
    }
    questions.extend(failing(&of_kind(&[ProposalKind::Failing])));
    Ok(questions)
}

pub(crate) fn name(proposal: &Proposal) -> String {
    paths::shortened(&proposal.cassette).display().to_string()
}

/// The cassette that a proposal would replace, and its own, with no secret in them.
fn compare(proposal: &Proposal, pairing: Pairing) -> Result<(Option<Vec<CallEdits>>, Cassette)> {
    let settings = files::settings_for(&proposal.cassette)?;
    let new = files::vet(proposal.load()?, &proposal.file, &settings)?;
    // A recording may be meant to replace a file that can't be read.
    let old = files::load_vetted(&proposal.cassette).ok();
    let calls = old
        .map(|old| edits(&old, &new, pairing, &settings))
        .transpose()?;
    Ok((calls, new))
}

/// A cassette is replaced as a whole, so edits that reach the same cassettes are one question.
fn changed_requests(proposals: &[(usize, &Proposal)]) -> Result<Vec<Question>> {
    let mut calls = Vec::new();
    for (_, proposal) in proposals {
        calls.push(compare(proposal, Pairing::InOrder)?.0.unwrap_or_default());
    }
    let items = changes::items(calls.iter().map(Vec::as_slice));
    let mut groups = Vec::<(BTreeSet<usize>, Vec<Line>)>::new();
    for edit in changes::grouped(&items, Item::signature) {
        let files = BTreeSet::from_iter(edit.iter().map(|item| item.file));
        match groups.iter_mut().find(|(own, _)| *own == files) {
            Some((_, lines)) => lines.extend(changes::shared(&edit)),
            None => groups.push((files, changes::shared(&edit))),
        }
    }
    groups.sort_by_key(|(files, _)| std::cmp::Reverse(files.len()));
    let unexplained = BTreeSet::from_iter((0..calls.len()).filter(|own| calls[*own].is_empty()));
    if !unexplained.is_empty() {
        let remark =
            "Only what a placeholder stands for has changed, such as a time's distance from now.";
        groups.push((unexplained, vec![plain(remark)]));
    }
    let in_full = changes::lay_out(&items, true).own;
    let question = |(files, mut lines): (BTreeSet<usize>, Vec<Line>)| {
        let mut details = Vec::new();
        for file in &files {
            details.push(styled(DIM, name(proposals[*file].1)));
            details.extend(in_full.get(file).into_iter().flatten().cloned());
        }
        lines.push(styled(
            GREEN,
            "The tests pass with the old answers, which accepting keeps.",
        ));
        let title = match Vec::from_iter(&files)[..] {
            [only] => format!("Changed requests in {}", name(proposals[*only].1)),
            _ => format!("Changed requests in {} cassettes", files.len()),
        };
        let proposals = files.iter().map(|own| proposals[*own].0).collect();
        Question {
            title,
            lines,
            details,
            proposals,
            kind: ProposalKind::Changed,
        }
    };
    Ok(groups.into_iter().map(question).collect())
}

fn pending(position: usize, proposal: &Proposal) -> Result<Question> {
    let (calls, new) = compare(proposal, Pairing::ByRequest)?;
    let mut details = Vec::from_iter(proposal.report.lines().map(plain));
    details.extend(calls::of(&new, false));
    let mut lines = abridged(match calls {
        Some(calls) => {
            let diff = changes::lay_out(&changes::items([&calls[..]]), false);
            diff.shared
                .into_iter()
                .chain(diff.own.into_values().flatten())
                .collect()
        }
        None => calls::of(&new, false),
    });
    lines.push(match proposal.kind {
        ProposalKind::Passing => styled(GREEN, "The test now passes with this recording."),
        _ => styled(
            YELLOW,
            format!(
                "The test has not passed with this recording: {}",
                headline(proposal)
            ),
        ),
    });
    Ok(Question {
        title: format!(
            "Pending recording of {}, {}",
            name(proposal),
            counted(new.entries().len(), "call")
        ),
        lines,
        details,
        proposals: [position].into(),
        kind: proposal.kind,
    })
}

fn failing(proposals: &[(usize, &Proposal)]) -> Option<Question> {
    let line = |(_, own): &(usize, &Proposal)| plain(format!("  {}: {}", own.test, headline(own)));
    let report = |(_, own): &(usize, &Proposal)| {
        Vec::from_iter(
            [&own.test[..]]
                .into_iter()
                .chain(own.report.lines())
                .map(plain),
        )
    };
    (!proposals.is_empty()).then(|| Question {
        title: format!(
            "{} that old answers can't satisfy",
            counted(proposals.len(), "test")
        ),
        lines: abridged(proposals.iter().map(line).collect()),
        details: proposals.iter().flat_map(report).collect(),
        proposals: proposals.iter().map(|(position, _)| *position).collect(),
        kind: ProposalKind::Failing,
    })
}

fn headline(proposal: &Proposal) -> &str {
    proposal.report.lines().next().unwrap_or_default()
}

fn abridged(mut lines: Vec<Line>) -> Vec<Line> {
    if lines.len() > MOST_LINES {
        let rest = counted(lines.split_off(MOST_LINES).len(), "more line");
        lines.push(styled(DIM, format!("  and {rest}")));
    }
    lines
}
