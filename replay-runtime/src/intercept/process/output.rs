//! Passing on a child's output as the test's own, so that the test runner captures it.

use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::process::{Command, ExitStatus};
use std::{env, thread};

/// The child prints this when its test begins. What comes before is its test runner's.
pub(super) const BEGIN: &str = "\u{1}cassette:begin\n";

/// The parent writes this when the child has ended. A grandchild may keep the pipe open for ever.
const END: &str = "\u{1}cassette:end\n";

/// A child that has ended.
pub(super) struct Exit {
    pub(super) status: ExitStatus,
    /// All that it printed, if it never began its test.
    pub(super) instead_of_the_test: Option<String>,
}

pub(super) fn run(mut command: Command) -> io::Result<Exit> {
    let (reader, mut writer) = io::pipe()?;
    command.stdout(writer.try_clone()?);
    if is_captured() {
        // Both streams go into one buffer, and one pipe keeps them in order.
        command.stderr(writer.try_clone()?);
    }
    let mut child = command.spawn()?;
    drop(command);
    let waiter = thread::Builder::new().spawn(move || {
        let status = child.wait();
        writer.write_all(END.as_bytes()).and(status)
    })?;
    let instead_of_the_test = print_lines(reader)?;
    let status = waiter.join().unwrap_or(Err(io::ErrorKind::Other.into()))?;
    Ok(Exit {
        status,
        instead_of_the_test,
    })
}

/// Prints what is between the two marks. If the first never comes, gives the text instead.
fn print_lines(reader: PipeReader) -> io::Result<Option<String>> {
    let mut reader = BufReader::new(reader);
    let mut before = Some(String::new());
    loop {
        let mut line = Vec::new();
        reader.read_until(b'\n', &mut line)?;
        let line = String::from_utf8_lossy(&line);
        let last = line.strip_suffix(END);
        match (&mut before, last.unwrap_or(&line)) {
            (Some(_), text) if text.ends_with(BEGIN) => before = None,
            (Some(before), text) => before.push_str(text),
            (None, text) => print!("{text}"),
        }
        if last.is_some() || line.is_empty() {
            return Ok(before);
        }
    }
}

fn is_captured() -> bool {
    let is_flag = |argument| argument == "--nocapture" || argument == "--no-capture";
    let is_set = env::var_os("RUST_TEST_NOCAPTURE").is_some_and(|value| value != "0");
    !is_set && !env::args_os().any(is_flag)
}
