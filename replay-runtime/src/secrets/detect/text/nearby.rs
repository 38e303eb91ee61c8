//! Values that follow their names after a space, as in a sentence, a command line, SQL, Go or IRC.

use super::assignments::{Assignment, Notation, is_name_byte};
use super::spans::{bare_end, quoted};
use crate::secrets::detect::names::words::{self, is_listed, words};
use crate::secrets::detect::names::{self, Naming};
use crate::syntax::{find, run_end, run_start};

/// What `AUTH` may be given that is no password.
const MECHANISMS: &[&str] = words! { external gssapi login ntlm plain ssl tls xoauth2 };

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
        b"Key" => return conflicting_key(text, space + 1),
        _ if text[space..].starts_with(b" -p") => return mysql_password(text, space + 3),
        b"PASSWORD" => (word, Naming::Password),
        b"BY" if before.ends_with(b"IDENTIFIED BY") => (b"password", Naming::Password),
        // In a sentence, any word may follow these.
        b"password" | b"Bearer" => (word, Naming::Ambiguous),
        b"" if before.ends_with(b" :=") || before.ends_with(b" =>") => {
            let end = run_start(text, space - " :=".len(), |byte| b"\"'".contains(&byte));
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
    Some((Assignment::new(name, value, notation), naming))
}

/// The words that stand out soon after a secret's name, in a sentence, a table or a listing.
pub(super) fn nearby(text: &[u8]) -> Vec<(Assignment<'_>, Naming)> {
    let is_gap = |byte: u8| byte <= b' ' || b"\"'`*|,;:()[]{}<>\\".contains(&byte);
    let mut found = Vec::new();
    let (mut name, mut naming, mut distance) = (&text[..0], Naming::Harmless, 0);
    let (mut before, mut name_end, mut end) = (0, 0, 0);
    while end < text.len() {
        let start = run_end(text, end, is_gap);
        end = run_end(text, start, |byte| !is_gap(byte));
        let word = &text[start..run_start(text, end, |byte| byte == b'.').max(start)];
        distance += 1;
        let reach = match naming {
            Naming::Password => 10,
            Naming::Secret => 5,
            Naming::Ambiguous => 2,
            _ => 0,
        };
        // The scan needs a key in PEM whole, and its first line ends so.
        let is_pem = matches!(word, [b'A'..=b'Z', .., b'-', b'-']);
        if distance <= reach && stands_out(word, &text[name_end..start], distance) {
            let value = start..start + word.len();
            found.push((Assignment::new(name, value, Notation::Prose), naming));
            // A long key is wrapped over many lines.
            (name_end, distance) = (end, distance - 1);
        } else if word.len() < end - start || is_pem || matches!(word, b"id" | b"ID") {
            naming = Naming::Harmless;
        } else if names::judge(word) > Naming::Harmless {
            (name, name_end, distance) = (word, end, 0);
            naming = names::judge(&text[before..end]);
        }
        before = start;
    }
    found
}

/// Whether a word is no name, version, link or hash. It needs less if `link`, which comes between
/// the name and it, gives it as the value.
fn stands_out(word: &[u8], link: &[u8], distance: usize) -> bool {
    let is_given = match link.trim_ascii_start() {
        [b':' | b'*' | b'|', ..] => distance == 1 && word.len() >= 8,
        link => distance == 2 && word.len() >= 10 && link.starts_with(b"is"),
    };
    let has = |test: fn(&u8) -> bool| word.iter().any(test);
    let is_odd =
        || has(|byte| b"!@#$%^&".contains(byte)) || word.len() < 3 * words::split(word).len();
    let is_striking = || has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase) && is_odd();
    let body = &word[..run_start(word, word.len(), |byte| byte == b'=')];
    !body.iter().any(|byte| b".=".contains(byte))
        && (is_given || (word.len() >= 10 && is_striking()))
}

/// Postgres's `Key (api_key)=(value) already exists`.
fn conflicting_key(text: &[u8], opening: usize) -> Option<(Assignment<'_>, Naming)> {
    let name = &text[opening + 1..run_end(text, opening + 1, is_name_byte)];
    let start = text.len() - text[opening + 1 + name.len()..].strip_prefix(b")=(")?.len();
    let found = Assignment::new(name, start..bare_end(text, start), Notation::Quoted);
    Some((found, names::judge(name)))
}

/// `mysqldump -u app -pPASSWORD`
fn mysql_password(text: &[u8], start: usize) -> Option<(Assignment<'_>, Naming)> {
    find(&text[start.saturating_sub(100)..start], b"mysql")?;
    let password = Assignment::new(b"password", start..bare_end(text, start), Notation::Prose);
    Some((password, Naming::Password))
}

/// `curl -u user:password`
fn user_and_password(text: &[u8], start: usize) -> Option<(Assignment<'_>, Naming)> {
    let pair = quoted(text, start).map_or_else(|| start..bare_end(text, start), |(own, _)| own);
    let colon = run_end(&text[..pair.end], pair.start, |byte| byte != b':');
    // `docker run -u 1000:1000` gives a group, and `git push -u https://…` a URL.
    let is_password = matches!(text[colon..pair.end], [b':', next, ..] if next != b'/')
        && text[colon..pair.end].iter().any(u8::is_ascii_alphabetic);
    let password = Assignment::new(b"password", colon + 1..pair.end, Notation::Prose);
    is_password.then_some((password, Naming::Password))
}

/// The last word of each line that logs in, in a message of a protocol such as IRC, SMTP or IMAP.
pub(super) fn logins(text: &[u8]) -> Vec<(Assignment<'_>, Naming)> {
    let mut found = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive(|byte| *byte == b'\n') {
        let words: Vec<_> = line.trim_ascii().splitn(6, |byte| *byte == b' ').collect();
        let end = start + line.trim_ascii_end().len();
        start += line.len();
        // A protocol ends its lines with CRLF, unlike a log that says `PASS parser`.
        let is_log = line.len() < text.len() && matches!(line, [.., own, b'\n'] if *own != b'\r');
        let (naming, last) = match words[..] {
            _ if is_log => break,
            [b"PASS" | b"AUTH" | b"AUTHENTICATE" | b"LOGIN", last]
            | [b"AUTH" | b"LOGIN" | b"OPER", _, last]
            | [_, b"LOGIN", _, last]
            | [b"PRIVMSG", _, b":IDENTIFY", .., last] => (Naming::Password, last),
            [b"pass" | b"auth", .., last] if words.len() <= 3 => (Naming::Ambiguous, last),
            _ => continue,
        };
        let value = last.strip_prefix(b"oauth:").unwrap_or(last);
        if !is_listed(MECHANISMS, value) && value != b"+" && !value.starts_with(b"SCRAM-") {
            let login = Assignment::new(b"password", end - value.len()..end, Notation::Quoted);
            found.push((login, naming));
        }
    }
    found
}
