//! Values that follow their names after a space, as in a command line, SQL, Go or `.netrc`.

use std::ops::Range;

use super::assignments::{Assignment, Notation, is_name_byte};
use super::spans::{bare_end, quoted};
use crate::secrets::detect::names::{self, Naming};
use crate::syntax::{run_end, run_start};

/// Each such value in a text, and how strongly it is announced.
pub(super) fn arguments(text: &[u8]) -> Vec<(Assignment<'_>, Naming)> {
    let mut found = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let space = run_end(text, at, |byte| byte != b' ');
        at = space + 1;
        if at < text.len()
            && let Some((assignment, naming)) = after(text, space)
        {
            at = at.max(assignment.value.end);
            found.push((assignment, naming));
        }
    }
    found
}

/// The argument that follows the word before a space.
fn after(text: &[u8], space: usize) -> Option<(Assignment<'_>, Naming)> {
    let before = &text[..space];
    let word = &before[run_start(text, space, is_name_byte)..];
    let (name, naming): (&[u8], _) = match word {
        b"-u" | b"--user" => return user_and_password(text, space + 1),
        [b'-', b'-', name @ ..] => (name, names::judge(name)),
        b"PASSWORD" => (word, Naming::Password),
        b"BY" if before.ends_with(b"IDENTIFIED BY") => (b"password", Naming::Password),
        // In a sentence, any word may follow these.
        b"password" | b"Bearer" => (word, Naming::Ambiguous),
        b"is" if before.ends_with(b"password is") => (b"password", Naming::Ambiguous),
        b"" if before.ends_with(b" :=") || before.ends_with(b" =>") => {
            let end = run_start(text, space - " :=".len(), |byte| {
                byte == b'"' || byte == b'\''
            });
            let name = &text[run_start(text, end, is_name_byte)..end];
            (name, names::judge(name))
        }
        _ => return None,
    };
    if naming == Naming::Harmless {
        return None;
    }
    let (value, notation) = match quoted(text, space + 1) {
        // In SQL a quoted value is no mention.
        Some((value, _)) if matches!(word, b"PASSWORD" | b"BY") => (value, Notation::Quoted),
        Some((value, _)) => (value, Notation::Prose),
        None => (space + 1..bare_end(text, space + 1), Notation::Prose),
    };
    Some((assignment(name, value, notation), naming))
}

/// `curl -u user:password`
fn user_and_password(text: &[u8], start: usize) -> Option<(Assignment<'_>, Naming)> {
    let pair = match quoted(text, start) {
        Some((pair, _)) => pair,
        None => start..bare_end(text, start),
    };
    let colon = run_end(&text[..pair.end], pair.start, |byte| byte != b':');
    // `docker run -u 1000:1000` gives a group, and `git push -u https://…` a URL.
    let is_password = matches!(text[colon..pair.end], [b':', next, ..] if next != b'/')
        && text[colon..pair.end].iter().any(u8::is_ascii_alphabetic);
    let password = assignment(b"password", colon + 1..pair.end, Notation::Prose);
    is_password.then_some((password, Naming::Password))
}

fn assignment(name: &[u8], value: Range<usize>, notation: Notation) -> Assignment<'_> {
    Assignment {
        name,
        value,
        notation,
        is_call: false,
    }
}
