//! Choosing the runs, and making them in parallel.
//!
//! 1. Each test runs with no injection, which shows its calls and its normal time.
//! 2. Each call fails once, in each way that it can.
//! 3. Where the code retried, the call keeps failing, which shows whether the code gives up.

use std::time::{Duration, Instant};

use futures_util::{StreamExt, TryStreamExt, stream};
use replay_runtime::__cli::{InjectionPlan, LoggedCall, Start};

use super::judge::{Judgement, judge};
use super::results::{Finding, Results, Trial, Undecided};
use super::run::{Ending, Output, Run};
use super::suite::{Suite, Test};
use crate::failure::{Failure, Result};
use crate::output::progress::Progress;
use crate::output::terminal::{self, counted};

/// How long a run has for a backoff, beside a multiple of the test's normal time.
const GRACE: Duration = Duration::from_secs(10);
const SLOWDOWN: u32 = 5;
/// How long a test may take with no injection.
const LONGEST_TEST: Duration = Duration::from_secs(300);
/// How many of its last lines are shown of a test that fails with no injection.
const LINES_SHOWN: usize = 20;

/// How to sweep a suite.
pub(crate) struct Sweep<'a> {
    pub(crate) suite: &'a Suite,
    pub(crate) jobs: usize,
    pub(crate) timeout: Option<Duration>,
}

/// A test that passes with no injection, and that run.
struct Baseline<'a> {
    test: &'a Test,
    start: Start,
    run: Run,
}

/// A run with an injection, before it is made.
#[derive(Clone, Copy)]
struct Job<'a> {
    baseline: &'a Baseline<'a>,
    call: &'a LoggedCall,
    plan: InjectionPlan,
}

impl<'a> Sweep<'a> {
    pub(crate) async fn all(&self) -> Result<Results> {
        let start = Instant::now();
        let mut results = Results::default();
        let baselines = self.baselines(&mut results).await?;
        let jobs: Vec<_> = baselines.iter().flat_map(Baseline::jobs).collect();
        let calls = baselines
            .iter()
            .flat_map(|baseline| &baseline.run.log.calls);
        results.calls = calls.filter(|call| !call.injections.is_empty()).count();
        results.tests = baselines.len();
        terminal::log(format!(
            "failing {} of {}, in {}",
            counted(results.calls, "call"),
            counted(results.tests, "test"),
            counted(jobs.len(), "run")
        ));

        let mut progress = Progress::new("run");
        let mut judged = self.judge_all(jobs, &mut progress).await?;
        let lasting = self.judge_all(follow_ups(&judged), &mut progress).await?;
        judged.extend(lasting);
        for (job, judgement) in judged {
            job.add_to(&mut results, judgement);
        }
        results.time = start.elapsed();
        Ok(results)
    }

    /// Makes one run of the suite's only test, and shows its output.
    pub(crate) async fn one(&self, plan: &InjectionPlan) -> Result<Results> {
        let start = Instant::now();
        let test = self.suite.only_test()?;
        let baseline = Baseline::new(test, self.normal_run(test).await?);
        let baseline = baseline.map_err(Failure::misuse)?;
        let job = baseline.job_for(plan)?;
        let mut results = Results {
            tests: 1,
            calls: 1,
            ..Results::default()
        };
        job.add_to(&mut results, self.judge(job, Output::Shown).await?);
        results.time = start.elapsed();
        Ok(results)
    }

    async fn normal_run(&self, test: &Test) -> Result<Run> {
        let limit = self.timeout.unwrap_or(LONGEST_TEST);
        Run::make(test, None, limit, Output::Kept).await
    }

    async fn baselines(&self, results: &mut Results) -> Result<Vec<Baseline<'a>>> {
        let tests = &self.suite.tests;
        let runs = stream::iter(tests).map(|test| self.normal_run(test));
        let runs: Vec<Run> = runs.buffered(self.jobs).try_collect().await?;
        let mut baselines = Vec::new();
        for (test, mut run) in tests.iter().zip(runs) {
            if run.ending == Ending::Failed && tests.len() > 1 && self.jobs > 1 {
                // It may have needed a port or a file that another test had.
                run = self.normal_run(test).await?;
            }
            match Baseline::new(test, run) {
                Ok(baseline) => baselines.push(baseline),
                Err(report) => {
                    terminal::warning(report);
                    results.skipped.push(test.name.clone());
                }
            }
        }
        Ok(baselines)
    }

    /// Gives the jobs back in their order, each with its judgement.
    async fn judge_all<'j>(
        &self,
        jobs: Vec<Job<'j>>,
        progress: &mut Progress,
    ) -> Result<Vec<(Job<'j>, Option<Judgement>)>> {
        progress.expect(jobs.len());
        let mut judged: Vec<_> = jobs.iter().map(|job| (*job, None)).collect();
        let together = jobs.iter().enumerate();
        let together = together.filter(|(_, job)| !job.baseline.start.is_locked);
        let mut runs = stream::iter(together)
            .map(async |(position, job)| (position, self.judge(*job, Output::Dropped).await))
            .buffer_unordered(self.jobs);
        while let Some((position, judgement)) = runs.next().await {
            judged[position].1 = judgement?;
            progress.advance(usize::from(judged[position].1.is_some()));
        }
        // What is left takes a lock, or did not come to its call beside other runs.
        for (job, judgement) in judged
            .iter_mut()
            .filter(|(_, judgement)| judgement.is_none())
        {
            *judgement = self.judge(*job, Output::Dropped).await?;
            progress.advance(1);
        }
        Ok(judged)
    }

    async fn judge(&self, job: Job<'_>, output: Output) -> Result<Option<Judgement>> {
        let Baseline {
            test, run: normal, ..
        } = job.baseline;
        let limit = self.timeout.unwrap_or(GRACE + normal.time * SLOWDOWN);
        let run = Run::make(test, Some(&job.plan), limit, output).await?;
        let code = &test.executable.own_code;
        Ok(judge(&job.plan, &run, &normal.log, code))
    }
}

/// Repeats each injection that the code retried, this time for every retry. A timeout takes a
/// second each time, so it is repeated only if no other injection of that call was retried.
fn follow_ups<'j>(judged: &[(Job<'j>, Option<Judgement>)]) -> Vec<Job<'j>> {
    let retried: Vec<Job<'j>> = judged
        .iter()
        .filter(|(_, judgement)| {
            judgement
                .as_ref()
                .is_some_and(|judgement| judgement.has_retried)
        })
        .map(|(job, _)| *job)
        .collect();
    let mut jobs = Vec::new();
    for of_one_call in retried.chunk_by(|a, b| std::ptr::eq(a.call, b.call)) {
        for job in of_one_call {
            if !job.plan.is_slow() || of_one_call.len() == 1 {
                let plan = job.plan.lasting();
                jobs.push(Job { plan, ..*job });
            }
        }
    }
    jobs
}

impl<'a> Baseline<'a> {
    /// An error says why the test can't be swept.
    fn new(test: &'a Test, mut run: Run) -> Result<Self, String> {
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

    fn jobs(&self) -> Vec<Job<'_>> {
        let mut jobs = Vec::new();
        for call in &self.run.log.calls {
            jobs.extend(call.plans().map(|plan| Job {
                baseline: self,
                call,
                plan,
            }));
        }
        jobs
    }

    fn job_for(&self, plan: &InjectionPlan) -> Result<Job<'_>> {
        let mut jobs = self.jobs().into_iter();
        if let Some(job) = jobs.find(|job| job.plan.lasting() == plan.lasting()) {
            return Ok(Job { plan: *plan, ..job });
        }
        let mut report = format!("{} has no run {plan}. Its calls are:", self.test.name);
        for call in &self.run.log.calls {
            if let Some(number) = call.number {
                report += &format!(
                    "\n  {number}  {}  ({})",
                    call.title,
                    call.injections.join(", ")
                );
            }
        }
        Err(Failure::misuse(report))
    }
}

impl Job<'_> {
    fn add_to(&self, results: &mut Results, judgement: Option<Judgement>) {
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
            let mut accepted = self.baseline.start.accept_findings.iter();
            if accepted.any(|item| finding.fits(item)) {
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
