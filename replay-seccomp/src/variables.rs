//! Changing the variables of a process that runs one test.

#![allow(unsafe_code)]

use std::process::Command;
use std::{env, fs, thread};

/// Gives this process the variables that have been set on `command`, and says whether it could.
///
/// It can only on the thread that Rust's test harness has started for `test`, and only while the
/// harness's main thread is the one other.
pub fn take_variables(command: &Command, test: &str) -> bool {
    let threads = fs::read_dir("/proc/self/task").map(Iterator::count);
    if thread::current().name() != Some(test) || !matches!(threads, Ok(1 | 2)) {
        return false;
    }
    for (name, value) in command.get_envs() {
        // SAFETY: a change races only with code that reads variables without std's lock, as C does.
        // The one other thread is the harness's, which names a thread after its test. It runs no
        // such code, and starts no other thread, while it waits for its only test.
        unsafe {
            match value {
                Some(value) => env::set_var(name, value),
                None => env::remove_var(name),
            }
        }
    }
    true
}
