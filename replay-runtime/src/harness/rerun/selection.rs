//! Starting the test executable again, so that it gets to one `#[cassette]` function.

use std::ffi::OsString;
use std::process::{self, Command, Stdio};
use std::{env, io, thread};

use super::coverage::Profile;
use super::output::{self, Exit};
use super::runner;
use crate::exchange::{Error, ErrorKind};
use crate::harness::test::Test;

/// Is set for a process that is only asked for the names of its tests.
const LISTING_VARIABLE: &str = "CASSETTE_LISTING";

/// The way to a function, which may be a test, be called by one, or be called by a `main`.
#[derive(Clone)]
pub(crate) struct Selection {
    function: &'static str,
    /// The likely name of its test. With none, the executable gets this process's arguments.
    test: Option<String>,
}

/// What a new process is given, besides its arguments.
pub(crate) struct Start<'a> {
    pub(crate) prepare: &'a dyn Fn(&mut Command),
    pub(crate) input: Option<Vec<u8>>,
    /// Whether `print` gets both of its streams.
    pub(crate) takes_errors: bool,
    pub(crate) print: &'a mut dyn FnMut(&str),
}

impl Selection {
    /// It must be made on the thread that has called the function.
    pub(crate) fn of(test: &Test) -> Self {
        let function = test.name_in_crate();
        let name = match thread::current().name() {
            // A doctest has no name to select it by, but its process runs nothing else.
            _ if test.is_doctest() => None,
            Some("main") if function == "main" || !test.is_in_test_target => None,
            Some("main") | None => Some(function.to_owned()),
            // Rust's own harness names each thread after its test.
            Some(name) => Some(name.to_owned()),
        };
        Self {
            function,
            test: name,
        }
    }

    /// Runs the executable. The exit says if it never got to the function.
    pub(crate) fn run(&self, mut start: Start<'_>) -> Result<Exit, Error> {
        let exit = start.run(self.test.as_deref()).map_err(cannot_start)?;
        let (Some(tried), Some(_)) = (&self.test, &exit.instead_of_the_test) else {
            return Ok(exit);
        };
        // Running every test would get there too, but other tests' live calls would be made twice.
        let selected = selected_tests().map_err(cannot_start)?;
        let mut namesakes = selected.iter().filter(|name| self.is_named_in(name));
        let other = match (&selected[..], namesakes.next(), namesakes.next()) {
            _ if selected.contains(tried) => return Ok(exit),
            ([], ..) => None,
            ([name], ..) | (_, Some(name), None) => Some(name.as_str()),
            _ => return Ok(exit),
        };
        start.run(other).map_err(cannot_start)
    }

    /// Whether a test's name ends with the function's, as `shop::reads the menu` does.
    fn is_named_in(&self, test: &str) -> bool {
        let words = |name: &str| {
            let words = name.split(|sign: char| !sign.is_alphanumeric());
            Vec::from_iter(words.filter(|word| !word.is_empty()).map(str::to_lowercase))
        };
        let function = self.function.rsplit("::").next().unwrap_or_default();
        words(test).ends_with(&words(function))
    }

    /// The report of an executable that printed `output`, and never got to the function.
    pub(crate) fn unreached(&self, exit: &Exit, output: &str, setting: &str) -> Error {
        let report = format!(
            "the test executable was run again for {}, and did not get to it ({}).\n  \
             Call it on the thread of a `#[test]`, name its test after it, or give it \
             `{setting} = false`.\n{output}",
            self.function, exit.status
        );
        Error::new(ErrorKind::Io, report)
    }
}

impl Start<'_> {
    fn run(&mut self, test: Option<&str>) -> io::Result<Exit> {
        let mut command = runner::child()?;
        match test {
            Some(name) => command.args([name, "--exact", "--nocapture", "--include-ignored"]),
            None => command
                .args(env::args_os().skip(1))
                // A doctest may have a harness of its own.
                .envs([("RUST_TEST_NOCAPTURE", "1"), ("RUST_TEST_THREADS", "1")]),
        };
        (self.prepare)(&mut command);
        let _profile = Profile::give_to(&mut command)?;
        output::run(command, self.input.clone(), self.takes_errors, self.print)
    }
}

/// The tests that this process has been asked to run. A `main` with no harness lists none.
pub(crate) fn selected_tests() -> io::Result<Vec<String>> {
    let mut command = runner::child()?;
    let mut arguments = env::args_os().skip(1);
    while let Some(argument) = arguments.next() {
        // An editor asks for JSON.
        match argument.to_str() {
            Some("--format") => drop::<Option<OsString>>(arguments.next()),
            Some(text) if text.starts_with("--format=") => {}
            _ => drop(command.arg(argument)),
        }
    }
    command.arg("--list").env(LISTING_VARIABLE, "1");
    let _profile = Profile::give_to(&mut command)?;
    let list = command.stderr(Stdio::null()).output()?.stdout;
    let list = String::from_utf8_lossy(&list);
    let names = list.lines().filter_map(|line| line.strip_suffix(": test"));
    Ok(names.map(str::to_owned).collect())
}

/// Ends a process that was asked for its list of tests, and is about to run one.
pub(crate) fn exit_if_listing() {
    if env::var_os(LISTING_VARIABLE).is_some() {
        process::exit(0);
    }
}

pub(crate) fn cannot_start(error: io::Error) -> Error {
    let report = format!("can't run the test executable again: {error}");
    Error::new(ErrorKind::Io, report)
}
