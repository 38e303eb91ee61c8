//! One run of a test, in a process of its own.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::Stdio;
use std::time::{Duration, Instant};

use replay_runtime::__cli::{
    InjectionPlan, LOG_VARIABLE, OWN_SERVERS_VARIABLE, PATIENCE_VARIABLE, Silence,
};
use tokio::process::{Child, Command};
use tokio::time::timeout;

use super::log::{Log, LogReader};
use super::suite::Test;
use crate::failure::{Failure, Result};

/// A call that has failed more often than this is retried without end.
pub(super) const MOST_ATTEMPTS: usize = 100;

/// Past its time limit, a run goes on while its retries are closer together than this. It then
/// either gives up or reaches [`MOST_ATTEMPTS`].
const STEADY_RETRY: Duration = Duration::from_millis(2500);

/// How often the log of a running test is read.
const POLL: Duration = Duration::from_millis(25);

/// Where a test's output goes.
#[derive(Clone, Copy)]
pub(super) enum Output {
    Dropped,
    Kept,
    Shown,
}

/// What is asked of one run.
pub(super) struct Orders {
    pub(super) plan: Option<InjectionPlan>,
    /// The calls to the test's own servers are logged too.
    pub(super) lists_own_calls: bool,
    /// How long an injected timeout leaves its client waiting. That does not count towards `limit`.
    pub(super) patience: Option<Duration>,
    pub(super) limit: Duration,
    pub(super) output: Output,
}

/// How a run ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Passed,
    Failed,
    /// It was stopped at its time limit.
    TimedOut,
    /// It was stopped after [`MOST_ATTEMPTS`].
    Endless,
}

/// A run that has ended.
pub(super) struct Run {
    pub(super) ending: Ending,
    pub(super) log: Log,
    pub(super) time: Duration,
    /// Empty unless it was [`Output::Kept`].
    pub(super) output: String,
}

/// A test's process. It ends when this is dropped, and on Unix so does all that it has started.
struct Process {
    child: Child,
    #[cfg(unix)]
    group: Option<rustix::process::Pid>,
}

impl Run {
    /// Replays `test`. `on_silence` is called while it only waits for a timeout.
    pub(super) async fn make(
        test: &Test,
        orders: &Orders,
        on_silence: &mut dyn FnMut(),
    ) -> Result<Self> {
        let mut command: Command = test.command(None, orders.plan.as_ref()).into();
        command.envs(
            orders
                .lists_own_calls
                .then_some((OWN_SERVERS_VARIABLE, "1")),
        );
        command.envs(
            orders
                .patience
                .map(|own| (PATIENCE_VARIABLE, own.as_millis().to_string())),
        );
        let run = Self::of(command, orders, on_silence).await;
        run.map_err(|error| Failure::finding(format!("can't run {}: {error}", test.name)))
    }

    async fn of(
        mut command: Command,
        orders: &Orders,
        on_silence: &mut dyn FnMut(),
    ) -> io::Result<Self> {
        let mut reader = LogReader::new()?;
        command.env(LOG_VARIABLE, reader.path());
        let kept = direct(&mut command, orders.output)?;
        let start = Instant::now();
        let ending = Process::start(command)?
            .watch(&mut reader, orders, on_silence)
            .await?;
        let time = start.elapsed();
        let mut output = Vec::new();
        if let Some(mut file) = kept {
            file.rewind()?;
            file.read_to_end(&mut output)?;
        }
        Ok(Self {
            ending,
            log: reader.log,
            time,
            output: String::from_utf8_lossy(&output).into_owned(),
        })
    }
}

/// Gives the file that the output is kept in. A pipe could be held open by a grandchild.
fn direct(command: &mut Command, output: Output) -> io::Result<Option<File>> {
    command.stdin(Stdio::null());
    match output {
        Output::Dropped => {
            // Most runs end in a panic, and printing its backtrace takes longer than a test.
            command.env("RUST_BACKTRACE", "0");
            command.stdout(Stdio::null()).stderr(Stdio::null())
        }
        Output::Shown => command.stdout(io::stderr()),
        Output::Kept => {
            let file = tempfile::tempfile()?;
            command.stdout(file.try_clone()?).stderr(file.try_clone()?);
            return Ok(Some(file));
        }
    };
    Ok(None)
}

impl Process {
    fn start(mut command: Command) -> io::Result<Self> {
        #[cfg(unix)]
        command.process_group(0);
        let child = command.kill_on_drop(true).spawn()?;
        Ok(Self {
            #[cfg(unix)]
            group: child
                .id()
                .and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)),
            child,
        })
    }

    async fn watch(
        mut self,
        reader: &mut LogReader,
        orders: &Orders,
        on_silence: &mut dyn FnMut(),
    ) -> io::Result<Ending> {
        let mut limit = orders.limit;
        let start = Instant::now();
        let mut last_retry = None;
        loop {
            let exit = timeout(POLL, self.child.wait()).await.ok().transpose()?;
            let failures = reader.log.most_failures();
            reader.read_on()?;
            if reader.log.most_failures() > failures.max(1) {
                last_retry = Some(Instant::now());
            }
            if reader.log.silence == Some(Silence::Begun) {
                on_silence();
                // The run may be stuck so that not even the end of the silence is logged.
                limit = orders.limit
                    + start
                        .elapsed()
                        .min(orders.limit + orders.patience.unwrap_or_default());
            }
            let is_retrying = last_retry.is_some_and(|last| last.elapsed() < STEADY_RETRY);
            match exit {
                _ if reader.log.most_failures() > MOST_ATTEMPTS => return Ok(Ending::Endless),
                Some(status) if status.success() => return Ok(Ending::Passed),
                Some(_) => return Ok(Ending::Failed),
                None if reader.log.is_stuck => return Ok(Ending::Failed),
                None if start.elapsed() > limit && !is_retrying => return Ok(Ending::TimedOut),
                None => {}
            }
        }
    }
}

#[cfg(unix)]
impl Drop for Process {
    fn drop(&mut self) {
        use rustix::process::{Signal, kill_process_group};

        if let Some(group) = self.group {
            // This fails if nothing is left of it.
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}
