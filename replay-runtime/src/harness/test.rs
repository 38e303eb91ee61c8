//! Running a `#[cassette]` test to its verdict.

use std::any::Any;
use std::panic;
use std::process::ExitCode;

use super::announce::announce;
use super::claims;
use super::environment::{self, cassette_dir};
use crate::broker::{Broker, BrokerBuilder, Mode};
use crate::cassette::FileStore;
use crate::exchange::Error;
use crate::settings::Settings;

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
}

impl Test {
    /// `marked_name` is the cassette's name, inside the marker that `cargo cassette prune` looks
    /// for.
    pub fn new(
        marked_name: &'static str,
        path: &'static str,
        source: &'static str,
        package: &'static str,
        package_folder: &'static str,
    ) -> Self {
        let name = marked_name
            .split_once(':')
            .map_or(marked_name, |(_, name)| name)
            .trim_end_matches('\u{2}');
        Self {
            name,
            path,
            source,
            package,
            package_folder,
            expected_panic: None,
            is_ignored: false,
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

    /// Runs the test. Only one that passes saves its recording.
    #[track_caller]
    pub fn run(self, configure: fn(BrokerBuilder) -> BrokerBuilder, body: fn() -> ExitCode) {
        let broker = match self.broker(configure) {
            Ok(broker) => broker,
            Err(error) => return self.fail(&error),
        };
        let entered = broker.enter();
        let ending = panic::catch_unwind(body);
        drop(entered);
        let has_passed = match (&ending, self.expected_panic) {
            (Ok(code), None) => *code == ExitCode::SUCCESS,
            (Err(payload), Some(expected)) => panic_message(&**payload).contains(expected),
            _ => false,
        };
        let verdict = if has_passed {
            broker.finish().map(|outcome| outcome.to_string())
        } else {
            if matches!(broker.mode(), Mode::Record | Mode::Auto) {
                eprintln!("cassette: nothing was written, since the test failed");
            }
            broker.abandon().map(|()| String::new())
        };
        match (verdict, ending) {
            (Err(fault), Err(payload)) if self.expected_panic.is_none() => {
                if !panic_message(&*payload).contains(&fault.to_string()) {
                    eprintln!("\n{fault}\n");
                }
                panic::resume_unwind(payload);
            }
            (Err(fault), _) => self.fail(&fault),
            (Ok(news), ending) => {
                if !news.is_empty() {
                    announce(&news);
                }
                let code = ending.unwrap_or_else(|payload| panic::resume_unwind(payload));
                if code != ExitCode::SUCCESS {
                    self.fail(&"the test returned a failure");
                }
            }
        }
    }

    fn broker(&self, configure: fn(BrokerBuilder) -> BrokerBuilder) -> Result<Broker, Error> {
        let package = environment::package_folder(self.package, self.package_folder);
        let file = cassette_dir(&package).join(self.file_name());
        let builder = Broker::builder(FileStore::new(&file).shown_from(&package))
            .mode(Mode::from_env()?)
            .settings(Settings::discover(&package)?)
            .label(self.path)
            .rerun(self.command());
        let broker = configure(builder).build()?;
        if matches!(broker.mode(), Mode::Record | Mode::Auto) {
            // `file!()` is relative to the workspace.
            let source = package
                .ancestors()
                .map(|folder| folder.join(self.source))
                .find(|path| path.is_file());
            claims::claim(&file, self.path, &source.unwrap_or_default())?;
        }
        Ok(broker)
    }

    /// A given name can't hold `::`, so one that does is the test's path.
    fn file_name(&self) -> String {
        if self.name.contains("::") {
            format!("{}.json", self.name.replace("r#", "").replace("::", "/"))
        } else {
            format!("{}.json", self.name)
        }
    }

    /// The command that runs this test alone, from anywhere in its workspace.
    fn command(&self) -> String {
        let filter = self
            .path
            .split_once("::")
            .map_or(self.path, |(_, in_crate)| in_crate);
        let ignored = if self.is_ignored { " --ignored" } else { "" };
        format!(
            "cargo test -p {} --{ignored} --exact {filter}",
            self.package
        )
    }

    /// Under `should_panic`, a test fails by returning.
    #[track_caller]
    fn fail(&self, report: &dyn std::fmt::Display) {
        match self.expected_panic {
            Some(_) => {
                eprintln!("\n{report}\n\nThis does not count as the panic that the test expects.\n")
            }
            None => panic!("{report}\n"),
        }
    }
}

pub(crate) fn panic_message(payload: &(dyn Any + Send)) -> &str {
    payload
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(payload.downcast_ref::<&str>().copied())
        .unwrap_or("")
}
