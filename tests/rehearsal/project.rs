//! An empty package in which one subject is run.

use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::child::{Expect, Log, files_under, tests_in};

pub struct Project {
    folder: TempDir,
    subject: String,
    variables: Vec<(String, String)>,
}

impl Project {
    pub fn of(subject: &str) -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            subject: format!("subjects::{subject}"),
            variables: Vec::new(),
        }
    }

    /// Every run has this variable.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn replay(&self) -> Command {
        let mut command = tests_in(self.folder.path(), &self.subject);
        command.args(["--exact", "--ignored"]);
        command.envs(self.variables.clone());
        command
    }

    pub fn mode(&self, mode: &str) -> Command {
        let mut command = self.replay();
        command.env("RECORD", mode);
        command
    }

    pub fn record(&self) -> Command {
        self.mode("1")
    }

    pub fn with_bug(&self, bug: &str) -> Command {
        let mut command = self.replay();
        command.env("BUG", bug);
        command
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The text of all its cassettes.
    pub fn cassette(&self) -> String {
        files_under(&self.path("tests")).into_values().collect()
    }

    /// The subject records, replays, verifies, and records again to the same bytes. Each bug is a
    /// fault of its calls, whatever the subject asserts. Gives what recording said.
    #[track_caller]
    pub fn holds(&self, bugs: &[&str]) -> Log {
        let log = self.record().passes();
        let first = self.cassette();
        for _ in 0..3 {
            self.replay().passes().omits("cassette:");
        }
        for bug in bugs {
            self.with_bug(bug).fails().says("cassette miss");
        }
        self.mode("verify").passes().omits("with changes");
        self.record().passes();
        assert_eq!(self.cassette(), first);
        log
    }
}
