//! What a process has used.

use std::process::{Command, Stdio};
use std::{env, fmt, fs};

use anyhow::{Context, Result, ensure};

/// Linux counts processor time in hundredths of a second.
const TICKS_PER_SECOND: f64 = 100.0;

/// Processor time, the system's included, and peak resident memory.
pub struct Usage {
    pub seconds: f64,
    pub peak_bytes: f64,
}

impl Usage {
    pub fn of_this_process() -> Result<Self> {
        let stat = fs::read_to_string("/proc/self/stat")?;
        let (_, after_name) = stat.rsplit_once(") ").context("no process name")?;
        let mut ticks = 0.0;
        // `utime` and `stime`.
        for field in after_name.split(' ').skip(11).take(2) {
            ticks += field.parse::<f64>()?;
        }
        let status = fs::read_to_string("/proc/self/status")?;
        let (_, rest) = status.split_once("VmHWM:").context("no peak memory")?;
        let kib: f64 = rest.split_whitespace().next().unwrap_or("").parse()?;
        Ok(Self {
            seconds: ticks / TICKS_PER_SECOND,
            peak_bytes: kib * 1024.0,
        })
    }

    /// Runs this program again.
    pub fn of_child(arguments: &[&str]) -> Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        let output = command.args(arguments).stderr(Stdio::inherit()).output()?;
        ensure!(output.status.success(), "{command:?} failed");
        let text = String::from_utf8(output.stdout)?;
        let (seconds, peak_bytes) = text.trim().split_once(' ').context("no figures")?;
        Ok(Self {
            seconds: seconds.parse()?,
            peak_bytes: peak_bytes.parse()?,
        })
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.seconds, self.peak_bytes)
    }
}
