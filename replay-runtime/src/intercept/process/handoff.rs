//! What a parent and its child tell each other: variables one way, and files the other.

use std::env;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Command;

use tempfile::NamedTempFile;

use crate::harness::{Verdict, panic_message};

const FOLDER: &str = "CASSETTE_INTERCEPT_FOLDER";
const TEST: &str = "CASSETTE_INTERCEPT_TEST";
const PROXY_PORT: &str = "CASSETTE_INTERCEPT_PORT";

/// The one test that a child is to run.
pub(super) struct Assignment {
    pub(super) test: String,
    /// A temporary folder for this test alone.
    pub(super) folder: PathBuf,
    /// The port in the proxy variables, where there is no filter.
    pub(super) proxy_port: Option<u16>,
}

/// What a child leaves for its parent.
pub(super) enum Ending {
    Judged(Verdict),
    /// The test has not begun, because another process has taken the proxy's port.
    PortTaken,
}

impl Assignment {
    /// `None` unless this process is a child.
    pub(super) fn from_env() -> Option<Self> {
        Some(Self {
            test: env::var(TEST).ok()?,
            folder: env::var_os(FOLDER)?.into(),
            proxy_port: env::var(PROXY_PORT).ok().and_then(|port| port.parse().ok()),
        })
    }

    pub(super) fn give_to(&self, command: &mut Command) {
        command.env(TEST, &self.test).env(FOLDER, &self.folder);
        command.envs(self.proxy_port.map(|port| (PROXY_PORT, port.to_string())));
    }

    /// Whether this is the first test to take the assignment. Child processes inherit it.
    pub(super) fn claim(&self) -> bool {
        File::create_new(self.folder.join("claimed")).is_ok()
    }

    /// The certificates that the child's clients trust.
    pub(super) fn roots(&self) -> PathBuf {
        self.folder.join("roots.pem")
    }

    /// The parent keeps this file locked as long as it lives. Without a parent there is none.
    pub(super) fn parent_lock(&self) -> PathBuf {
        self.folder.join("parent.lock")
    }

    /// The file whose lock a live test holds. It is there if the test must take turns.
    pub(super) fn turns(&self) -> PathBuf {
        self.folder.join("turns.lock")
    }

    /// Lines that the parent shows even if it captures the test's output.
    pub(super) fn announcements(&self) -> PathBuf {
        self.folder.join("announcements")
    }

    /// Leaves the key of the parent's certificate authority, which only this user can read.
    ///
    /// Making a key has aws-lc-rs seed its generator, which takes ten times as long as starting a
    /// process. With this, a child pays for that only if its test uses TLS.
    pub(super) fn leave_key(&self, key_pem: &str) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(&self.folder)?;
        file.write_all(key_pem.as_bytes())?;
        file.persist(self.folder.join("key"))?;
        Ok(())
    }

    pub(super) fn take_key(&self) -> Option<String> {
        let path = self.folder.join("key");
        let key = fs::read_to_string(&path).ok()?;
        // The whole folder is removed later in any case.
        let _ = fs::remove_file(path);
        Some(key)
    }

    pub(super) fn write_ending(&self, ending: &Ending) -> io::Result<()> {
        let (kind, text) = match ending {
            Ending::Judged(Verdict::Passed) => ("passed", ""),
            Ending::Judged(Verdict::Panicked(payload)) => ("panicked", panic_message(&**payload)),
            Ending::Judged(Verdict::Failed(report)) => ("failed", report.as_str()),
            Ending::PortTaken => ("port taken", ""),
        };
        fs::write(self.folder.join("ending"), format!("{kind}\n{text}"))
    }

    /// `None` if the child has ended before its test did.
    pub(super) fn read_ending(&self) -> Option<Ending> {
        let ending = fs::read_to_string(self.folder.join("ending")).ok()?;
        let (kind, text) = ending.split_once('\n')?;
        Some(match kind {
            "passed" => Ending::Judged(Verdict::Passed),
            "panicked" => Ending::Judged(Verdict::Panicked(Box::new(text.to_owned()))),
            "failed" => Ending::Judged(Verdict::Failed(text.to_owned())),
            "port taken" => Ending::PortTaken,
            _ => return None,
        })
    }
}
