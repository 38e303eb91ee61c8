//! Making the runs, in parallel.
//!
//! 1. Each test runs with no injection, which shows its calls and its normal time.
//! 2. Each chosen call fails once, in each way that it can.
//! 3. Where the code retried, the call keeps failing, which shows whether the code gives up.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use replay_runtime::__cli::InjectionPlan;
use tokio::sync::Semaphore;

use super::baseline::{Baseline, Job};
use super::choice::{Caller, choose};
use super::judge::{Judgement, judge};
use super::results::Results;
use super::run::{Ending, Orders, Output, Run};
use super::suite::{Suite, Test};
use crate::failure::{Failure, Result};
use crate::output::progress::Progress;
use crate::output::terminal::{self, counted};

/// How long a run has for a backoff, beside a multiple of the test's normal time.
const GRACE: Duration = Duration::from_secs(10);
const SLOWDOWN: u32 = 5;
/// How long a test may take with no injection.
const LONGEST_TEST: Duration = Duration::from_secs(300);

/// How to sweep a suite.
pub(crate) struct Sweep<'a> {
    pub(crate) suite: &'a Suite,
    pub(crate) jobs: usize,
    /// How many more runs may be going on that only wait for their clients' timeouts.
    pub(crate) most_waiting: usize,
    pub(crate) timeout: Option<Duration>,
    /// How long a client has to give up on a call that gets no answer.
    pub(crate) patience: Duration,
    pub(crate) fails_every_call: bool,
}

impl<'a> Sweep<'a> {
    pub(crate) async fn all(&self) -> Result<Results> {
        let start = Instant::now();
        let mut results = Results::default();
        let baselines = self.baselines(&mut results).await?;
        let jobs = self.jobs(&baselines, &mut results);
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
        let run = self.normal_run(test, true).await?;
        let baseline = self.baseline(test, run).await?.map_err(Failure::misuse)?;
        let job = baseline.job_for(plan)?;
        let mut results = Results {
            tests: 1,
            calls: 1,
            ..Results::default()
        };
        job.add_to(
            &mut results,
            self.judge(job, Output::Shown, &mut || {}).await?,
        );
        results.time = start.elapsed();
        Ok(results)
    }

    async fn normal_run(&self, test: &Test, lists_own_calls: bool) -> Result<Run> {
        let orders = Orders {
            plan: None,
            lists_own_calls,
            patience: None,
            limit: self.timeout.unwrap_or(LONGEST_TEST),
            output: Output::Kept,
        };
        Run::make(test, &orders, &mut || {}).await
    }

    /// A test may fail only because we stand between it and its own servers.
    async fn baseline(&self, test: &'a Test, mut run: Run) -> Result<Result<Baseline<'a>, String>> {
        if run.ending != Ending::Passed && run.log.start.is_some() {
            run = self.normal_run(test, false).await?;
            if run.ending == Ending::Passed {
                terminal::warning(format!(
                    "{} passed only with no relay before its own servers, so calls to those are not failed",
                    test.name
                ));
            }
        }
        Ok(Baseline::new(test, run))
    }

    async fn baselines(&self, results: &mut Results) -> Result<Vec<Baseline<'a>>> {
        let tests = &self.suite.tests;
        let mut progress = Progress::new("test");
        progress.expect(tests.len());
        let mut runs = Vec::new();
        let mut running = stream::iter(tests)
            .map(|test| self.normal_run(test, true))
            .buffered(self.jobs);
        while let Some(run) = running.next().await {
            runs.push(run?);
            progress.advance(1);
        }
        drop(progress);

        let mut baselines = Vec::new();
        for (test, mut run) in tests.iter().zip(runs) {
            if run.ending == Ending::Failed && tests.len() > 1 && self.jobs > 1 {
                // It may have needed a port or a file that another test had.
                run = self.normal_run(test, true).await?;
            }
            match self.baseline(test, run).await? {
                Ok(baseline) => baselines.push(baseline),
                Err(report) => {
                    terminal::warning(report);
                    results.skipped.push(test.name.clone());
                }
            }
        }
        Ok(baselines)
    }

    fn jobs<'j>(&self, baselines: &'j [Baseline<'j>], results: &mut Results) -> Vec<Job<'j>> {
        let listed = Vec::from_iter(baselines.iter().map(Baseline::listed));
        let mut jobs = Vec::new();
        for ((baseline, test), choices) in baselines.iter().zip(&listed).zip(choose(&listed)) {
            for (call, choice) in test.calls.iter().zip(choices) {
                if choice.caller == Caller::Test && !self.fails_every_call {
                    results.left_out.to_application += 1;
                } else if choice.is_repeat && !self.fails_every_call {
                    results.left_out.alike += 1;
                } else {
                    results.calls += 1;
                    jobs.extend(baseline.jobs(call, choice.caller));
                }
            }
        }
        results.tests = baselines.len();
        jobs
    }

    /// Gives the jobs back in their order, each with its judgement.
    async fn judge_all<'j>(
        &self,
        jobs: Vec<Job<'j>>,
        progress: &mut Progress,
    ) -> Result<Vec<(Job<'j>, Option<Judgement>)>> {
        progress.expect(jobs.len());
        let mut judged: Vec<_> = jobs.iter().map(|job| (*job, None)).collect();
        let mut together = Vec::from_iter(jobs.into_iter().enumerate());
        let runs_alone = |job: &Job<'_>| {
            job.baseline.start.is_locked || (job.is_patient && self.most_waiting == 0)
        };
        together.retain(|(_, job)| !runs_alone(job));
        // Those that may have to wait go first, and make room for the others while they do.
        together.sort_by_key(|(_, job)| !job.is_patient);
        let room = Semaphore::new(self.jobs);
        let run = async |(position, job)| {
            let mut place = Some(room.acquire().await);
            (
                position,
                self.judge(job, Output::Dropped, &mut || drop(place.take()))
                    .await,
            )
        };
        let mut runs = stream::iter(together)
            .map(run)
            .buffer_unordered(self.jobs + self.most_waiting);
        while let Some((position, judgement)) = runs.next().await {
            let slot: &mut (_, _) = &mut judged[position];
            slot.1 = judgement?;
            progress.advance(usize::from(slot.1.is_some()));
        }
        // What is left must run alone, or did not come to its call beside other runs.
        let mut awaited = HashSet::new();
        for (job, judgement) in judged
            .iter_mut()
            .filter(|(_, judgement)| judgement.is_none())
        {
            job.is_patient = job.is_patient && awaited.insert(&job.call.title);
            *judgement = self.judge(*job, Output::Dropped, &mut || {}).await?;
            progress.advance(1);
        }
        Ok(judged)
    }

    async fn judge(
        &self,
        job: Job<'_>,
        output: Output,
        on_silence: &mut dyn FnMut(),
    ) -> Result<Option<Judgement>> {
        let Baseline {
            test, run: normal, ..
        } = job.baseline;
        let orders = Orders {
            plan: Some(job.plan),
            lists_own_calls: false,
            patience: Some(self.patience).filter(|own| job.is_patient && !own.is_zero()),
            limit: self.timeout.unwrap_or(GRACE + normal.time * SLOWDOWN),
            output,
        };
        let run = Run::make(test, &orders, on_silence).await?;
        Ok(judge(&orders, &run, &normal.log, &test.executable.own_code))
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
                jobs.push(job.lasting());
            }
        }
    }
    jobs
}
