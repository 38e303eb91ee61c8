//! What a parent and its child tell each other: variables one way, and files the other. What may
//! hold secrets goes through pipes.

use std::env;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use tempfile::NamedTempFile;

use crate::harness::{Test, Verdict, environment, panic_message};

const FOLDER: &str = "CASSETTE_INTERCEPT_FOLDER";
const TEST: &str = "CASSETTE_INTERCEPT_TEST";
const PROXY_PORT: &str = "CASSETTE_INTERCEPT_PORT";
const HAS_INPUT: &str = "CASSETTE_INTERCEPT_INPUT";

/// A live child prints this when its test's body has ended, and then the answers to its set-ups.
pub(super) const BODY_ENDED: &str = "\u{1}cassette:body-ended ";

/// Whether this process has begun the test of its assignment.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// The one test that a child is to run.
pub(super) struct Assignment {
    pub(super) test: String,
    /// A temporary folder for this test alone.
    pub(super) folder: PathBuf,
    /// The port in the proxy variables, where there is no filter.
    pub(super) proxy_port: Option<u16>,
    /// Whether the child's input has the answers that earlier set-ups got.
    pub(super) has_input: bool,
}

/// What a child leaves for its parent.
pub(super) enum Ending {
    Judged(Verdict),
    /// The test has not begun, because another process has taken the proxy's port.
    PortTaken,
}

impl Assignment {
    /// `None` unless this process is a child. One that a test starts inherits the variables too.
    pub(super) fn from_env() -> Option<Self> {
        let assignment = Self {
            test: env::var(TEST).ok()?,
            folder: env::var_os(FOLDER)?.into(),
            proxy_port: env::var(PROXY_PORT).ok().and_then(|port| port.parse().ok()),
            has_input: env::var_os(HAS_INPUT).is_some_and(|value| value == "true"),
        };
        let is_running = |file: File| file.try_lock_shared().is_err();
        let is_from_a_test = File::open(assignment.body_lock()).is_ok_and(is_running)
            && !IS_TAKEN.load(Ordering::Relaxed);
        (assignment.folder.exists() && !is_from_a_test).then_some(assignment)
    }

    /// Whether this process has the variables of an assignment, its own or another's.
    pub(super) fn is_inherited() -> bool {
        env::var_os(FOLDER).is_some()
    }

    pub(super) fn give_to(&self, command: &mut Command) {
        command.env(TEST, &self.test).env(FOLDER, &self.folder);
        command.env(HAS_INPUT, self.has_input.to_string());
        command.env_remove(PROXY_PORT);
        command.envs(self.proxy_port.map(|port| (PROXY_PORT, port.to_string())));
    }

    /// Whether another process is to run `test`. One that has taken its parent's place runs all.
    pub(super) fn skips(&self, test: &Test) -> bool {
        let id = test.id();
        match self.parent_lock().exists() {
            true => self.test != id,
            false => environment::is_rerun() && !environment::is_rerun_of(&id),
        }
    }

    /// Tells the processes that the test starts that the assignment is not theirs.
    pub(super) fn lock_body(&self) -> io::Result<File> {
        IS_TAKEN.store(true, Ordering::Relaxed);
        let file = File::create(self.body_lock())?;
        // Functions that run side by side in a debugger need only one lock.
        let _ = file.try_lock();
        Ok(file)
    }

    fn body_lock(&self) -> PathBuf {
        self.folder.join("body.lock")
    }

    /// The certificates that the child's clients trust.
    pub(super) fn roots(&self) -> PathBuf {
        self.folder.join("roots.pem")
    }

    /// The parent keeps this file locked as long as it lives. Without a parent there is none.
    pub(super) fn parent_lock(&self) -> PathBuf {
        self.folder.join("parent.lock")
    }

    /// Lines that the parent shows even if it captures the test's output.
    pub(super) fn announcements(&self) -> PathBuf {
        self.folder.join("announcements")
    }

    /// Leaves the key of the parent's certificate authority, which only this user can read.
    ///
    /// Where aws-lc-rs is the provider, making a key seeds its generator, which takes ten times as
    /// long as starting a process. With this, a child pays for that only if its test uses TLS.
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
