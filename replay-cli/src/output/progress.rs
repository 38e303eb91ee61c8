//! A counter for long work, on standard error.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

/// How often a line is added to a log, where it can't be overwritten.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// Counts steps that end in any order. On a terminal, it is erased when it is dropped.
pub(crate) struct Progress {
    noun: &'static str,
    done: usize,
    total: usize,
    last_logged: Instant,
}

impl Progress {
    pub(crate) fn new(noun: &'static str) -> Self {
        Self {
            noun,
            done: 0,
            total: 0,
            last_logged: Instant::now(),
        }
    }

    pub(crate) fn expect(&mut self, steps: usize) {
        self.total += steps;
    }

    pub(crate) fn advance(&mut self, steps: usize) {
        self.done += steps;
        // The work matters more than its counter.
        if io::stderr().is_terminal() {
            let _ = write!(io::stderr(), "{}\r", self.counter());
        } else if self.last_logged.elapsed() > LOG_INTERVAL {
            self.last_logged = Instant::now();
            let _ = writeln!(io::stderr(), "{}", self.counter());
        }
    }

    fn counter(&self) -> String {
        format!("{} {} of {}", self.noun, self.done, self.total)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if io::stderr().is_terminal() {
            let _ = write!(io::stderr(), "{:1$}\r", "", self.counter().len());
        }
    }
}
