//! A command that prints a URL and then waits.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use tokio::signal::unix::{SignalKind, signal};

use super::{Ran, network};

pub(crate) struct Running {
    child: Child,
    pub(crate) url: String,
}

impl Running {
    pub(crate) fn start(command: &mut Command) -> Self {
        stop_ignoring_hangups();
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let line = BufReader::new(child.stdout.as_mut().unwrap())
            .lines()
            .next();
        let mut running = Self {
            child,
            url: line.map(Result::unwrap).unwrap_or_default(),
        };
        assert!(
            running.url.contains("://127.0.0.1:"),
            "{:?}",
            running.wait()
        );
        running
    }

    pub(crate) fn fetch(&self, target: &str) -> String {
        network::fetch(&self.url, target)
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub(crate) fn stop(mut self, signal: Signal) -> Ran {
        self.signal(signal);
        self.wait()
    }

    pub(crate) fn answer(mut self, line: &str) -> Ran {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
        self.wait()
    }

    fn wait(&mut self) -> Ran {
        let mut stdout = String::new();
        let mut stderr = String::new();
        self.child
            .stderr
            .as_mut()
            .unwrap()
            .read_to_string(&mut stderr)
            .unwrap();
        self.child
            .stdout
            .as_mut()
            .unwrap()
            .read_to_string(&mut stdout)
            .unwrap();
        Ran {
            code: self.child.wait().unwrap().code(),
            stdout,
            stderr,
        }
    }
}

/// Under `nohup`, a child would inherit the ignored SIGHUP, and `serve` would then outlive it. A
/// signal that this process catches is back at its default in the child.
fn stop_ignoring_hangups() {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .build()
        .unwrap();
    let _entered = runtime.enter();
    drop(signal(SignalKind::hangup()).unwrap());
}

/// A failed assertion must not leave a server behind.
impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
