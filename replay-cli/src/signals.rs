//! Requests to stop: SIGINT, SIGTERM and SIGHUP, or Ctrl-C, Ctrl-Break and a console that closes.

use std::io;

use tokio::process::Child;
#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};
#[cfg(windows)]
use tokio::signal::windows::{CtrlBreak, CtrlC, CtrlClose, ctrl_break, ctrl_c, ctrl_close};

use crate::failure::{Failure, Result};

/// A request to stop.
#[derive(Clone, Copy)]
pub(crate) enum Stop {
    Interrupt,
    Terminate,
    Hangup,
}

/// Receives the requests to stop.
#[cfg(unix)]
pub(crate) struct Signals {
    interrupt: Signal,
    terminate: Signal,
    /// `None` under `nohup`.
    hangup: Option<Signal>,
}

/// Receives the requests to stop.
#[cfg(windows)]
pub(crate) struct Signals {
    interrupt: CtrlC,
    terminate: CtrlBreak,
    hangup: Option<CtrlClose>,
}

/// Runs `work` with the signals caught from its start, so that none can end the process before it
/// has saved.
pub(crate) fn catching<T>(work: impl AsyncFnOnce(Signals) -> Result<T>) -> Result<T> {
    let failure = |error| Failure::finding(format!("can't listen for signals: {error}"));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(failure)?;
    runtime.block_on(async { work(Signals::new().map_err(failure)?).await })
}

impl Signals {
    #[cfg(unix)]
    fn new() -> io::Result<Self> {
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            hangup: if ignores_hangups() {
                None
            } else {
                Some(signal(SignalKind::hangup())?)
            },
        })
    }

    #[cfg(windows)]
    fn new() -> io::Result<Self> {
        Ok(Self {
            interrupt: ctrl_c()?,
            terminate: ctrl_break()?,
            hangup: Some(ctrl_close()?),
        })
    }

    pub(crate) async fn next(&mut self) -> Stop {
        let hangup = async { self.hangup.as_mut()?.recv().await };
        tokio::select! {
            _ = self.interrupt.recv() => Stop::Interrupt,
            _ = self.terminate.recv() => Stop::Terminate,
            Some(()) = hangup => Stop::Hangup,
        }
    }
}

/// Whether the user asked this process to outlive its terminal. Only unsafe code can ask the
/// system, but a child inherits an ignored signal, and so survives it.
#[cfg(unix)]
fn ignores_hangups() -> bool {
    let mut probe = std::process::Command::new("/bin/sh");
    probe.args(["-c", "kill -HUP $$"]);
    probe.status().is_ok_and(|status| status.success())
}

#[cfg(unix)]
pub(crate) fn forward(stop: Stop, child: &Child) {
    use std::io::IsTerminal;

    use rustix::process::{Pid, Signal, kill_process};

    let signal = match stop {
        // A terminal sends Ctrl-C to the child too, and many programs take a second one as an order
        // to abort.
        Stop::Interrupt if io::stdin().is_terminal() => return,
        Stop::Interrupt => Signal::INT,
        Stop::Terminate => Signal::TERM,
        Stop::Hangup => Signal::HUP,
    };
    if let Some(pid) = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
        // This fails only if the child has just ended.
        let _ = kill_process(pid, signal);
    }
}

/// The console sends its events to every process that is attached to it.
#[cfg(windows)]
pub(crate) fn forward(_: Stop, _: &Child) {}
