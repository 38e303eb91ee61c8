//! The results, for a person and for a program.

use std::collections::BTreeMap;

use replay_runtime::__cli::FindingKind;

use super::results::{Finding, LeftOut, Results, Trial, Undecided};
use crate::failure::Result;
use crate::output::terminal::{self, BOLD, DIM, PLAIN, RED, YELLOW, counted};

/// How many of the tests and calls that show one cause are listed.
const MOST_LISTED: usize = 5;

/// What findings have in common if one change mends them: the line of a panic, or else the call.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Cause<'a> {
    kind: FindingKind,
    subject: &'a str,
    /// Left out for a panic, whose message may quote the injection.
    detail: Option<&'a str>,
}

pub(crate) fn print_json(results: &Results) -> Result<()> {
    terminal::text(terminal::to_json(results)?)
}

pub(crate) fn print(results: &Results) -> Result<()> {
    let causes = by_cause(&results.findings);
    for (cause, findings) in &causes {
        print_cause(cause, findings)?;
    }
    print_undecided(&results.undecided)?;
    if !causes.is_empty() {
        let advice = "To debug a run, add --debugger 'rust-gdb --args' to its command. To accept a \
                      finding, put its setting in #[cassette(…)] or cassette.toml.";
        terminal::line(&[])?;
        terminal::line(&[(DIM, advice)])?;
    }
    terminal::line(&[])?;
    print_left_out(&results.left_out)?;
    terminal::line(&[(BOLD, &totals(results, &causes))])
}

fn print_left_out(left_out: &LeftOut) -> Result<()> {
    let kinds = [
        (left_out.alike, "like another"),
        (left_out.to_application, "to the application under test"),
    ];
    let kinds = kinds.iter().filter(|own| own.0 > 0);
    let kinds =
        Vec::from_iter(kinds.map(|(count, kind)| format!("{} {kind}", counted(*count, "call"))));
    if kinds.is_empty() {
        return Ok(());
    }
    terminal::line(&[(
        DIM,
        &format!("Not failed without --every-call: {}.", kinds.join(", ")),
    )])
}

fn by_cause(findings: &[Finding]) -> BTreeMap<Cause<'_>, Vec<&Finding>> {
    let mut causes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for finding in findings {
        let cause = Cause {
            kind: finding.flaw.kind,
            subject: finding.flaw.place.as_ref().unwrap_or(&finding.trial.call),
            detail: finding.flaw.place.is_none().then_some(&finding.flaw.detail),
        };
        causes.entry(cause).or_default().push(finding);
    }
    causes
}

fn print_cause(cause: &Cause<'_>, findings: &[&Finding]) -> Result<()> {
    let first = findings[0];
    let kind = cause.kind.as_str();
    let colour = if first.fails() { RED } else { YELLOW };
    terminal::line(&[])?;
    terminal::line(&[(colour.bold(), kind), (PLAIN, ": "), (BOLD, cause.subject)])?;
    terminal::line(&[(PLAIN, "  "), (PLAIN, &first.flaw.detail)])?;
    print_trials(findings.iter().map(|finding| &finding.trial), cause.subject)?;
    let call = first.trial.call.as_str();
    let is_one_call = findings.iter().all(|finding| finding.trial.call == call);
    // A line number would not outlast the next edit, nor a path a change of folder.
    let file = cause.subject.rsplit(['/', '\\', ':']).nth(1);
    let item = format!("{kind} {}", file.filter(|_| !is_one_call).unwrap_or(call));
    print_field("accept", &format!("accept_findings = [{item:?}]"))
}

fn print_undecided(undecided: &[Undecided]) -> Result<()> {
    let mut calls: BTreeMap<&str, Vec<&Undecided>> = BTreeMap::new();
    for run in undecided {
        calls.entry(&run.trial.call).or_default().push(run);
    }
    for (call, runs) in calls {
        terminal::line(&[])?;
        terminal::line(&[(BOLD, "undecided"), (PLAIN, ": "), (BOLD, call)])?;
        terminal::line(&[(PLAIN, "  "), (PLAIN, &runs[0].reason)])?;
        print_trials(runs.iter().map(|run| &run.trial), call)?;
    }
    Ok(())
}

/// A line for each test and call, with its injections, and the command for the first run.
fn print_trials<'a>(trials: impl Iterator<Item = &'a Trial>, subject: &str) -> Result<()> {
    let mut trials = trials.peekable();
    let reproduce = trials.peek().map(|first| first.reproduce.as_str());
    let mut injections_of: BTreeMap<(&str, &str), Vec<&str>> = BTreeMap::new();
    for trial in trials {
        let injections = injections_of.entry((&trial.test, &trial.call)).or_default();
        if !injections.contains(&trial.injection) {
            injections.push(trial.injection);
        }
    }
    for ((test, call), injections) in injections_of.iter().take(MOST_LISTED) {
        let injections = injections.join(", ");
        if *call == subject {
            print_field("test", &format!("{test}, with {injections}"))?;
        } else {
            print_field("test", &format!("{test}, with {injections} for {call}"))?;
        }
    }
    if injections_of.len() > MOST_LISTED {
        print_field(
            "",
            &format!("and {} more", injections_of.len() - MOST_LISTED),
        )?;
    }
    print_field("reproduce", reproduce.unwrap_or_default())
}

fn print_field(name: &str, value: &str) -> Result<()> {
    terminal::line(&[(DIM, &format!("  {name:<10} ")), (PLAIN, value)])
}

fn totals(results: &Results, causes: &BTreeMap<Cause<'_>, Vec<&Finding>>) -> String {
    let mut counts = Vec::new();
    for kind in FindingKind::ALL {
        let count = causes.keys().filter(|cause| cause.kind == kind).count();
        counts.push((count, kind.as_str()));
    }
    let is_clean = causes.is_empty();
    counts.extend([
        (by_cause(&results.accepted).len(), "accepted"),
        (results.undecided.len(), "undecided"),
        (results.skipped.len(), "skipped"),
    ]);
    let mut parts = Vec::from_iter(is_clean.then(|| "no findings".to_owned()));
    for (count, name) in counts.into_iter().filter(|(count, _)| *count > 0) {
        parts.push(format!("{count} {name}"));
    }
    format!(
        "{} over {} of {} in {:.1} s: {}",
        counted(results.runs, "run"),
        counted(results.calls, "call"),
        counted(results.tests, "test"),
        results.time.as_secs_f32(),
        parts.join(", ")
    )
}
