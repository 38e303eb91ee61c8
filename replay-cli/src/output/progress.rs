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
    start: Instant,
    last_logged: Instant,
    /// The length of the longest line on the terminal so far.
    width: usize,
}

impl Progress {
    pub(crate) fn new(noun: &'static str) -> Self {
        Self {
            noun,
            done: 0,
            total: 0,
            start: Instant::now(),
            last_logged: Instant::now(),
            width: 0,
        }
    }

    pub(crate) fn expect(&mut self, steps: usize) {
        self.total += steps;
    }

    pub(crate) fn advance(&mut self, steps: usize) {
        self.done += steps;
        // The work matters more than its counter.
        let counter = self.counter(self.start.elapsed());
        if io::stderr().is_terminal() {
            self.width = self.width.max(counter.len());
            let _ = write!(io::stderr(), "{counter:0$}\r", self.width);
        } else if self.last_logged.elapsed() > LOG_INTERVAL {
            self.last_logged = Instant::now();
            let _ = writeln!(io::stderr(), "{counter}");
        }
    }

    fn counter(&self, elapsed: Duration) -> String {
        let counter = format!("{} {} of {}", self.noun, self.done, self.total);
        // The first steps say little about the pace.
        if self.done < 5 || self.done >= self.total {
            return counter;
        }
        let steps_left = (self.total - self.done) as f64;
        match elapsed.mul_f64(steps_left / self.done as f64).as_secs() + 1 {
            seconds @ ..100 => format!("{counter}, about {seconds} s left"),
            seconds => format!("{counter}, about {} min left", seconds.div_ceil(60)),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if io::stderr().is_terminal() {
            let _ = write!(io::stderr(), "{:1$}\r", "", self.width);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_follows_from_the_pace_so_far() {
        let counter = |done, seconds| {
            let mut progress = Progress::new("run");
            (progress.done, progress.total) = (done, 100);
            progress.counter(Duration::from_secs(seconds))
        };
        assert_eq!(counter(1, 9), "run 1 of 100");
        assert_eq!(counter(80, 40), "run 80 of 100, about 11 s left");
        assert_eq!(counter(10, 30), "run 10 of 100, about 5 min left");
        assert_eq!(counter(100, 50), "run 100 of 100");
    }
}
