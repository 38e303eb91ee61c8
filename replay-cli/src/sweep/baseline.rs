//! A test's run with no injection, and the runs that follow from it.

use replay_runtime::__cli::{FindingKind, InjectionPlan, LoggedCall, Start};

use super::choice::{Caller, Listed};
use super::judge::Judgement;
use super::results::{Finding, Results, Trial, Undecided, is_accepted};
use super::run::{Ending, Run};
use super::suite::Test;
use crate::failure::{Failure, Result};

/// How many of its last lines are shown of a test that fails with no injection.
const LINES_SHOWN: usize = 20;

/// A test that passes with no injection, and that run.
pub(super) struct Baseline<'a> {
    pub(super) test: &'a Test,
    pub(super) start: Start,
    pub(super) run: Run,
}

/// A run with an injection, before it is made.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub(super) baseline: &'a Baseline<'a>,
    pub(super) call: &'a LoggedCall,
    pub(super) plan: InjectionPlan,
    caller: Caller,
    /// It finds out whether the client has a timeout.
    pub(super) is_patient: bool,
}

impl<'a> Baseline<'a> {
    /// An error says why the test can't be swept.
    pub(super) fn new(test: &'a Test, mut run: Run) -> Result<Self, String> {
        let problem = match (run.ending, run.log.start.take()) {
            (Ending::Passed, Some(start)) => return Ok(Self { test, start, run }),
            (Ending::Passed, None) => "did not open its cassette",
            (Ending::TimedOut, _) => "does not end even with no fault",
            _ => "fails with no fault",
        };
        let lines: Vec<_> = run.output.trim().lines().collect();
        let last = lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n    ");
        Err(format!(
            "{} {problem}, so it is skipped\n    {last}",
            test.name
        ))
    }

    /// The calls that can be failed.
    pub(super) fn listed(&self) -> Listed<'_> {
        let calls = self.run.log.calls.iter();
        Listed {
            package: self.test.package(),
            start: &self.start,
            calls: calls.filter(|call| !call.injections.is_empty()).collect(),
        }
    }

    pub(super) fn jobs(
        &'a self,
        call: &'a LoggedCall,
        caller: Caller,
    ) -> impl Iterator<Item = Job<'a>> {
        let accepted = &self.start.accept_findings;
        let asks = caller == Caller::Package
            && !is_accepted(accepted, FindingKind::NoTimeout, &[&call.title]);
        call.plans().map(move |plan| Job {
            baseline: self,
            call,
            plan,
            caller,
            is_patient: asks && plan.is_slow(),
        })
    }

    pub(super) fn job_for(&'a self, plan: &InjectionPlan) -> Result<Job<'a>> {
        let calls = self.listed().calls;
        let mut jobs = calls
            .iter()
            .flat_map(|call| self.jobs(call, Caller::Package));
        if let Some(job) = jobs.find(|job| job.plan.lasting() == plan.lasting()) {
            return Ok(if plan.is_lasting() {
                job.lasting()
            } else {
                job
            });
        }
        let mut report = format!("{} has no run {plan}. Its calls are:", self.test.name);
        for call in &calls {
            let number = call.number.unwrap_or_default();
            report += &format!(
                "\n  {number}  {}  ({})",
                call.title,
                call.injections.join(", ")
            );
        }
        Err(Failure::misuse(report))
    }
}

impl Job<'_> {
    /// This job, with the injection repeated for every retry.
    pub(super) fn lasting(self) -> Self {
        Self {
            plan: self.plan.lasting(),
            is_patient: false,
            ..self
        }
    }

    pub(super) fn add_to(&self, results: &mut Results, judgement: Option<Judgement>) {
        let test = self.baseline.test;
        let trial = Trial {
            test: test.name.clone(),
            call: self.call.title.clone(),
            injection: self.plan.injection_name(),
            reproduce: test.reproduction(&self.plan),
        };
        let judgement = judgement.unwrap_or_else(|| Judgement {
            doubt: Some("the test did not make that call this time".into()),
            ..Judgement::default()
        });
        results.runs += 1;
        for flaw in judgement.flaws {
            let finding = Finding {
                trial: trial.clone(),
                flaw,
            };
            // A test need not look at each answer of its application.
            if self.caller != Caller::Package && !finding.fails() {
                continue;
            }
            if finding.is_among(&self.baseline.start.accept_findings) {
                results.accepted.push(finding);
            } else {
                results.findings.push(finding);
            }
        }
        if let Some(reason) = judgement.doubt {
            results.undecided.push(Undecided { trial, reason });
        }
    }
}
