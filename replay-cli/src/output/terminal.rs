//! Everything that is printed goes through here, so no recorded control character reaches a
//! terminal.

use std::fmt::{Display, Write as _};
use std::io::{self, IsTerminal, Write};

use clap::builder::styling::{AnsiColor, Style};
use replay_runtime::printable;
use serde::Serialize;

use crate::failure::{Failure, Result};

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const RED: Style = AnsiColor::Red.on_default();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default();

/// Prints one line of results. A line break inside a part is escaped, so a value can't pose as
/// another line.
pub(crate) fn line(parts: &[(Style, &str)]) -> Result<()> {
    let mut text = String::new();
    for (style, part) in parts {
        let _ = write!(
            text,
            "{style}{}{style:#}",
            printable(part).replace('\n', "\\n")
        );
    }
    delivered(writeln!(anstream::stdout(), "{text}"))
}

/// Prints results that may take several lines.
pub(crate) fn text(text: impl Display) -> Result<()> {
    delivered(writeln!(io::stdout(), "{}", printable(&text.to_string())))
}

/// Indented JSON that is safe to print: JSON itself lets C1 and bidirectional controls appear raw
/// in a string.
pub(crate) fn to_json(value: &impl Serialize) -> Result<String> {
    let json = serde_json::to_string_pretty(value).map_err(Failure::finding)?;
    let mut safe = String::with_capacity(json.len());
    for character in json.chars() {
        let mut buffer = [0; 4];
        let raw = &*character.encode_utf8(&mut buffer);
        if character < '\x7f' || printable(raw) == raw {
            safe.push(character);
        } else {
            for unit in character.encode_utf16(&mut [0; 2]) {
                let _ = write!(safe, "\\u{unit:04x}");
            }
        }
    }
    Ok(safe)
}

/// A reader that has gone away is no error: the work goes on, so that the exit code still tells the
/// truth.
fn delivered(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::finding(format!(
            "can't write to standard output: {error}"
        ))),
        _ => Ok(()),
    }
}

pub(crate) fn log(message: impl Display) {
    to_stderr(PLAIN, "", &message);
}

pub(crate) fn warning(message: impl Display) {
    to_stderr(YELLOW.bold(), "warning: ", &message);
}

pub(crate) fn error(message: impl Display) {
    to_stderr(RED.bold(), "error: ", &message);
}

fn to_stderr(style: Style, label: &str, message: &dyn Display) {
    // There is nowhere left to report a failure of this write.
    let _ = writeln!(
        anstream::stderr(),
        "{style}{label}{style:#}{}",
        printable(message.to_string().trim_end())
    );
}

/// Runs one step of many, with a counter on the terminal for as long as it takes.
pub(crate) fn with_progress<T>(index: usize, total: usize, step: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return step();
    }
    let counter = format!("file {} of {total}", index + 1);
    let _ = write!(io::stderr(), "{counter}\r");
    let result = step();
    let _ = write!(io::stderr(), "{:1$}\r", "", counter.len());
    result
}

/// "1 call", "2 calls".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
