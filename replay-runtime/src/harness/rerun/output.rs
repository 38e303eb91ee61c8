//! Taking a child's output for the test's own, so that the test runner captures it.

use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::{env, thread};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// The child prints this when its test begins. What comes before is its test runner's.
pub(crate) const BEGIN: &str = "\u{1}cassette:begin\n";
/// Starts the line with a child's result, in base64.
pub(super) const RESULT: &str = "\u{1}cassette:result ";
/// The parent writes this when the child has ended. A grandchild may keep the pipe open for ever.
const END: &str = "\u{1}cassette:end\n";

/// A child that has ended.
pub(crate) struct Exit {
    pub(crate) status: ExitStatus,
    /// All that it printed, if it never began its test.
    pub(crate) instead_of_the_test: Option<String>,
    pub(super) result: Option<Vec<u8>>,
}

/// Gives `print` what the test writes. With `takes_errors` that is both streams, and one pipe keeps
/// them in order.
pub(crate) fn run(
    mut command: Command,
    input: Option<Vec<u8>>,
    takes_errors: bool,
    print: &mut dyn FnMut(&str),
) -> io::Result<Exit> {
    let (reader, mut writer) = io::pipe()?;
    command.stdout(writer.try_clone()?);
    if takes_errors {
        command.stderr(writer.try_clone()?);
    }
    if input.is_some() {
        command.stdin(Stdio::piped());
    }
    let mut child = command.spawn()?;
    drop(command);
    let waiter = thread::Builder::new().spawn(move || {
        if let Some((mut pipe, input)) = child.stdin.take().zip(input) {
            // A child that does not read it has not begun its test, which its output shows.
            let _ = pipe.write_all(&input);
        }
        let status = child.wait();
        writer.write_all(END.as_bytes()).and(status)
    })?;
    let mut exit = read_lines(reader, print)?;
    exit.status = waiter.join().unwrap_or(Err(io::ErrorKind::Other.into()))?;
    Ok(exit)
}

fn read_lines(reader: PipeReader, print: &mut dyn FnMut(&str)) -> io::Result<Exit> {
    let mut reader = BufReader::new(reader);
    let mut exit = Exit {
        status: ExitStatus::default(),
        instead_of_the_test: Some(String::new()),
        result: None,
    };
    loop {
        let mut line = Vec::new();
        reader.read_until(b'\n', &mut line)?;
        let line = String::from_utf8_lossy(&line);
        let last = line.strip_suffix(END);
        let text = last.unwrap_or(&line);
        match (&mut exit.instead_of_the_test, text.strip_prefix(RESULT)) {
            (Some(_), _) if text.ends_with(BEGIN) => exit.instead_of_the_test = None,
            (Some(before), _) => before.push_str(text),
            (None, Some(result)) => exit.result = STANDARD.decode(result.trim_end()).ok(),
            (None, None) => print(text),
        }
        if last.is_some() || line.is_empty() {
            return Ok(exit);
        }
    }
}

/// Whether this process's test runner captures what a test prints.
pub(crate) fn is_captured() -> bool {
    let is_flag = |argument| argument == "--nocapture" || argument == "--no-capture";
    let is_set = env::var_os("RUST_TEST_NOCAPTURE").is_some_and(|value| value != "0");
    !is_set && !env::args_os().any(is_flag)
}
