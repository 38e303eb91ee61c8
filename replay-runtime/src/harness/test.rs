//! Running a `#[cassette]` test to its verdict.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::process::ExitCode;

use super::announce::{announce, panic_message};
use super::environment::{self, cassette_dir};
use super::file_name::{cassette_file, rename_command};
use super::markers::Marker;
use super::shared::EnclosingTest;
use super::{claims, review, sweep};
use crate::broker::{Broker, BrokerBuilder, Mode};
use crate::cassette::FileStore;
use crate::exchange::{Error, ErrorKind};
use crate::settings::Settings;

const UNNAMED_DOCTEST: &str = "cassette: warning: in a doctest, the name of an unnamed cassette \
                               depends on the doctest's position, or is that of other doctests \
                               too. Give it one: #[cassette(\"name\")]";

thread_local! {
    /// How many calls of each function have ended on this thread.
    static CALLS: RefCell<BTreeMap<&'static str, usize>> = const { RefCell::new(BTreeMap::new()) };
}

/// What `#[cassette]` knows about its test.
#[derive(Debug)]
pub struct Test {
    name: &'static str,
    path: &'static str,
    source: &'static str,
    package: &'static str,
    package_folder: &'static str,
    /// The text that an expected panic holds.
    expected_panic: Option<&'static str>,
    is_ignored: bool,
    /// How often this thread has called the function before.
    earlier_calls: usize,
    /// Whether it was built by `cargo test`, so that its executable takes the name of a test.
    pub(super) is_in_test_target: bool,
    /// Runs the test function again, inside the lock of its `#[serial]` or `#[parallel]`.
    pub(crate) under_lock: Option<fn()>,
}

/// How a test has ended, taking its cassette's faults into account.
pub(crate) enum Verdict {
    Passed,
    /// The test itself panicked, which `should_panic` may expect.
    Panicked(Box<dyn Any + Send>),
    /// It failed with this report.
    Failed(String),
}

impl Test {
    pub(super) const RETURNED_FAILURE: &str = "the test returned a failure";
    /// The cassette's name and the test's path are each inside their [`Marker`].
    pub fn new(
        marked_name: &'static str,
        marked_path: &'static str,
        source: &'static str,
        package: &'static str,
        package_folder: &'static str,
        is_in_test_target: bool,
    ) -> Self {
        let name = Marker::Cassette.unwrap(marked_name);
        let path = Marker::Test.unwrap(marked_path);
        Self {
            name,
            path,
            source,
            package,
            package_folder,
            expected_panic: None,
            is_ignored: false,
            earlier_calls: CALLS.with_borrow(|calls| calls.get(path).copied().unwrap_or(0)),
            is_in_test_target,
            under_lock: None,
        }
    }

    /// The test passes by panicking, with this text if there is one.
    #[must_use]
    pub fn should_panic(self, expected: Option<&'static str>) -> Self {
        Self {
            expected_panic: Some(expected.unwrap_or("")),
            ..self
        }
    }

    /// The test runs only when it is asked for.
    #[must_use]
    pub fn ignored(self) -> Self {
        Self {
            is_ignored: true,
            ..self
        }
    }

    /// The test takes a lock of `serial_test`, which `again` calls the test function under.
    #[must_use]
    pub fn locked(self, again: fn()) -> Self {
        Self {
            under_lock: Some(again),
            ..self
        }
    }

    /// Runs the test. Only one that passes saves its recording.
    pub(crate) fn judge(&self, broker: &Broker, body: impl FnOnce() -> ExitCode) -> Verdict {
        let membership = EnclosingTest::open(broker, self.package_folder(), self.command());
        let entered = broker.enter();
        let ending = panic::catch_unwind(AssertUnwindSafe(body));
        drop(entered);
        let has_passed = match (&ending, self.expected_panic) {
            (Ok(code), None) => *code == ExitCode::SUCCESS,
            (Err(payload), Some(expected)) => panic_message(&**payload).contains(expected),
            _ => false,
        };
        let verdict = if has_passed {
            broker.finish().and_then(|outcome| {
                membership.test.save_set_ups(broker)?;
                Ok(outcome.to_string())
            })
        } else {
            if matches!(broker.mode(), Mode::Record | Mode::Auto) {
                eprintln!("cassette: nothing was written to the cassette, since the test failed");
            }
            broker.abandon().map(|()| String::new())
        };
        if !has_passed || verdict.is_err() {
            for news in broker.pending_news() {
                eprintln!("{news}");
            }
        }
        match (verdict, ending) {
            (Err(fault), Err(payload)) if self.expected_panic.is_none() => {
                if !panic_message(&*payload).contains(&fault.to_string()) {
                    eprintln!("\n{fault}\n");
                }
                Verdict::Panicked(payload)
            }
            (Err(fault), _) => fault.into(),
            (Ok(news), ending) => {
                if !news.is_empty() {
                    announce(&news);
                }
                match ending {
                    Ok(code) if code == ExitCode::SUCCESS => Verdict::Passed,
                    Ok(_) => Verdict::Failed(Self::RETURNED_FAILURE.into()),
                    Err(payload) => Verdict::Panicked(payload),
                }
            }
        }
    }

    /// A builder with the test's mode and the settings of its `cassette.toml`.
    pub(crate) fn builder(&self) -> Result<BrokerBuilder, Error> {
        let (package, file) = self.package_and_cassette();
        let builder = Broker::builder(FileStore::new(&file).shown_from(&package))
            .mode(environment::test_mode()?)
            .settings(Settings {
                rehearse: Some(true),
                intercept: Some(cfg!(feature = "intercept")),
                ..Settings::default()
            })
            .settings(Settings::discover(&package)?)
            .label(self.path)
            .rerun(self.command());
        Ok(review::reviewed(builder, &package, &file))
    }

    pub(crate) fn broker(&self, builder: BrokerBuilder) -> Result<Broker, Error> {
        if self.is_doctest() && self.name == self.path {
            announce(&UNNAMED_DOCTEST);
        }
        builder.build().map_err(|error| self.offer_rename(error))
    }

    /// Lets a sweep know of the run, and other tests of the file that it records to.
    pub(crate) fn enlist(&self, broker: &Broker) -> Result<(), Error> {
        sweep::join_sweep(broker, self.under_lock.is_some(), self.expected_panic)?;
        if matches!(broker.mode(), Mode::Record | Mode::Auto) {
            let (package, file) = self.package_and_cassette();
            claims::claim(&file, self.path, &package, self.source)?;
        }
        Ok(())
    }

    /// Whether the test runner will take this verdict for a pass.
    pub(super) fn is_passed_by(&self, verdict: &Verdict) -> bool {
        match (verdict, self.expected_panic) {
            (Verdict::Passed, None) => true,
            (Verdict::Panicked(payload), Some(expected)) => {
                panic_message(&**payload).contains(expected)
            }
            _ => false,
        }
    }

    /// Names this call of the function, for another process.
    pub(crate) fn id(&self) -> String {
        format!("{}#{}", self.path, self.earlier_calls)
    }

    /// Adds to the report of a missing cassette the command that takes over an old file.
    fn offer_rename(&self, error: Error) -> Error {
        if error.kind() != ErrorKind::MissingCassette {
            return error;
        }
        let Some(command) = rename_command(&self.package_folder(), self.name) else {
            return error;
        };
        let report = format!(
            "{error}\n\n  If the test was renamed, rename its cassette instead, in the package's \
             folder:\n    {command}"
        );
        Error::new(error.kind(), report)
    }

    fn package_folder(&self) -> PathBuf {
        environment::package_folder(self.package, self.package_folder)
    }

    fn package_and_cassette(&self) -> (PathBuf, PathBuf) {
        let package = self.package_folder();
        let file = cassette_file(&cassette_dir(&package), self.name);
        (package, file)
    }

    /// The name by which the test runner knows the test.
    pub(crate) fn name_in_crate(&self) -> &'static str {
        let in_crate = self.path.split_once("::");
        in_crate.map_or(self.path, |(_, name)| name)
    }

    /// rustdoc gives these names to the crates that it makes.
    pub(crate) fn is_doctest(&self) -> bool {
        ["rust_out::", "doctest_bundle_"]
            .iter()
            .any(|name| self.path.starts_with(name))
    }

    /// The command that runs this test alone, from anywhere in its workspace.
    fn command(&self) -> String {
        let cargo_test = environment::cargo_test();
        if self.is_doctest() {
            // rustdoc names a doctest by its item and line, which its code can't know.
            return format!("{cargo_test} -p {} --doc", self.package);
        }
        let filter = self.name_in_crate();
        let ignored = if self.is_ignored { " --ignored" } else { "" };
        format!(
            "{cargo_test} -p {} --{ignored} --exact {filter}",
            self.package
        )
    }

    /// Tells the test runner. Under `should_panic`, a test fails by returning.
    #[track_caller]
    pub(crate) fn conclude(&self, verdict: Verdict) {
        CALLS.with_borrow_mut(|calls| calls.insert(self.path, self.earlier_calls + 1));
        match (verdict, self.expected_panic) {
            (Verdict::Passed, _) => {}
            (Verdict::Panicked(payload), _) => panic::resume_unwind(payload),
            (Verdict::Failed(report), Some(_)) => {
                eprintln!("\n{report}\n\nThis does not count as the panic that the test expects.\n")
            }
            (Verdict::Failed(report), None) => panic!("{report}\n"),
        }
    }
}

impl From<Error> for Verdict {
    fn from(error: Error) -> Self {
        Self::Failed(error.to_string())
    }
}
