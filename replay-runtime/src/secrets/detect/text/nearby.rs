//! Values that follow a cue, in a sentence, a table, a command line or source code.
//!
//! A cue is a secret's name, or a word such as `login(`. The word that is given to it counts as its
//! value. One that comes a little later must stand out by itself.

use std::ops::Range;

use super::assignments::{Assignment, Notation};
use super::spans::quoted;
use crate::secrets::detect::looks::{Looks, oddness};
use crate::secrets::detect::names::words::{ends_in, has_word, is_listed, words};
use crate::secrets::detect::names::{self, Naming};
use crate::syntax::{find, run_end, run_start};

/// How many words after a name its value may come.
const REACH: usize = 10;
/// Words that give the next one to the cue.
const GIVERS: &[&str] = words! { as be es est is ist lautet str to value };
/// What follows these is an id.
const IDS: &[&str] =
    words! { checksum commit digest etag fingerprint hash id ids public rev sha uuid };
/// The last words of functions that take a credential by its position.
const LOGINS: &[&str] = words! { auth authenticate client connect connection login signin };
/// The last words of the segment before the token, in a link or a store's key.
const GRANTS: &[&str] = words! { activate confirm invite magic password reset sess verify };
/// `password`, `key` and `token` in scripts that have no spaces or no letters of ASCII.
const FOREIGN: &str = "パスワード キー トークン 密码 密碼 密钥 令牌 비밀번호 ароль ключ токен";
/// What `AUTH` may be given that is no password.
const MECHANISMS: &[&str] = words! { external gssapi login ntlm plain ssl tls xoauth2 };

/// A word of a text, with the word before it and the signs in between.
#[derive(Default)]
struct Word<'t> {
    span: Range<usize>,
    own: &'t [u8],
    link: &'t [u8],
    before: &'t [u8],
}

/// A name that announces a value among the words that follow.
#[derive(Clone, Copy)]
struct Cue<'t> {
    name: &'t [u8],
    naming: Naming,
    /// How many more words it reaches.
    reach: usize,
    /// Whether the next word is given to it, as after `password is`.
    is_next: bool,
    /// Whether its value is the next segment of a link or of a store's key.
    is_in_link: bool,
}

impl<'t> Cue<'t> {
    /// One that is given the next word.
    fn new(name: &'t [u8], naming: Naming, reach: usize) -> Self {
        Self {
            name,
            naming,
            reach,
            is_next: true,
            is_in_link: false,
        }
    }

    /// One whose value must stand out by itself.
    fn weak(name: &'t [u8], naming: Naming, reach: usize) -> Self {
        Self {
            is_next: false,
            ..Self::new(name, naming, reach)
        }
    }

    fn in_link(naming: Naming) -> Self {
        Self {
            is_in_link: true,
            ..Self::new(b"link", naming, 1)
        }
    }
}

/// Each such value in a text, and how strongly it is announced.
pub(super) fn values(text: &[u8]) -> Vec<(Assignment<'_>, Naming)> {
    let (mut found, mut cue, mut word) = (Vec::new(), None, Word::default());
    while word.span.end < text.len() {
        let start = run_end(text, word.span.end, |byte| !is_word_byte(byte));
        word.link = &text[word.span.end..start];
        word.span = start..run_end(text, start, is_word_byte);
        (word.before, word.own) = (word.own, &text[word.span.clone()]);
        let is_in_link = |own: &str| find(word.link, own.as_bytes()).is_some();
        if !word.link.is_ascii() && FOREIGN.split(' ').any(is_in_link) {
            cue = Some(Cue::new(b"password", Naming::Ambiguous, REACH));
        }
        let value = cue.and_then(|cue| value_of(cue, text, &word));
        if let Some((value, naming)) = value.or_else(|| attached(text, &word)) {
            word.span.end = word.span.end.max(value.value.end);
            // A long key is wrapped over many lines.
            cue = Some(Cue {
                is_in_link: cue.is_some_and(|own| own.is_in_link && own.name == value.name),
                ..Cue::weak(value.name, naming, 2)
            });
            found.push((value, naming));
        } else if let Some(new) = cue_at(text, &word) {
            // In `password for the API key`, the stronger one still holds.
            let held =
                cue.filter(|old| old.naming > new.naming && old.reach > 2 && !new.is_in_link);
            cue = Some(held.map_or(new, |old| Cue::new(old.name, old.naming, old.reach)));
        } else {
            cue = cue.and_then(|cue| after(cue, &word));
        }
    }
    found
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'+')
}

fn is_value_byte(byte: u8) -> bool {
    byte.is_ascii_graphic() && !b"\"'`|,;:=&()[]{}<>\\".contains(&byte)
}

fn cue_at<'t>(text: &'t [u8], word: &Word<'t>) -> Option<Cue<'t>> {
    let rest = &text[word.span.end..text.len().min(word.span.end + 200)];
    // What follows these is as often a port, a package or a host.
    let weak = |reach| Some(Cue::weak(b"password", Naming::Ambiguous, reach));
    let name = match (word.own, rest) {
        ([.., b'.' | b'-'], _) => return None,
        (b"PASS", _) if word.before == b"---" => return None,
        (b"-a" | b"-p" | b"-P", _) => return weak(1),
        (b"echo", _) if find(rest, b"-stdin").is_some() => return weak(1),
        (own, [b'(', ..]) if ends_in(LOGINS, own) => return weak(REACH),
        (own, [sign @ (b'/' | b':'), b'-'..=b'z', ..]) if ends_in(GRANTS, own) => {
            // A UUID in a path is more often a record's id.
            let naming = if *sign == b':' {
                Naming::Hint
            } else {
                Naming::Generic
            };
            return Some(Cue::in_link(naming));
        }
        // With a UUID, it is as often a chat's or a game's.
        (own, [b':', b'-'..=b'z', ..]) if ends_in(words!(session sessions sid), own) => {
            return Some(Cue::in_link(Naming::Generic));
        }
        (b"BY", _) if word.before == b"IDENTIFIED" => b"password",
        (own, _) if names::judge(own) == Naming::Harmless => return None,
        _ if word.link == b" " => &text[word.span.start - 1 - word.before.len()..word.span.end],
        (own, _) => own,
    };
    match names::judge(name) {
        Naming::Harmless => None,
        naming @ (Naming::Pin | Naming::Common) => Some(Cue::new(name, naming, 1)),
        naming @ (Naming::Generic | Naming::Hint) => Some(Cue::new(name, naming, 3)),
        naming => Some(Cue::new(name, naming, REACH)),
    }
}

/// What is left of a cue after a word that is not its value.
fn after<'t>(cue: Cue<'t>, word: &Word<'_>) -> Option<Cue<'t>> {
    let is_described = cue.is_next && word.link == b" " && names::is_description(word.own);
    // The scan needs a key in PEM whole, and its first line ends with dashes.
    let is_last = matches!(
        word.own,
        [.., b'A'..=b'z', b'.'] | [b'A'..=b'Z', .., b'-', b'-']
    );
    let is_next = cue.is_next && is_listed(GIVERS, word.own);
    // A table's heading holds for all of its rows.
    let reach = cue.reach - usize::from(!is_next && !word.link.contains(&b'|'));
    let is_over = reach == 0 || is_described || is_last || has_word(IDS, word.own);
    (!is_over).then_some(Cue {
        reach,
        is_next,
        ..cue
    })
}

fn value_of<'t>(cue: Cue<'t>, text: &[u8], word: &Word<'_>) -> Option<(Assignment<'t>, Naming)> {
    let (name, naming, is_next) = (cue.name, cue.naming, cue.is_next);
    let found = |span, notation, naming| Some((Assignment::new(name, span, notation), naming));
    // It is in the middle of a path, an address or a qualified name, or is a pattern.
    if word.link.iter().all(|byte| is_value_byte(*byte))
        || matches!(word.link, b":" | b"|" | [.., b'<'])
    {
        return found(word.span.clone(), Notation::Nearby, naming).filter(|_| cue.is_in_link);
    }
    let (span, is_quoted) = extent(text, word.span.start);
    let value = &text[span.clone()];
    let has_sign = word.link.iter().any(|byte| b":=*|".contains(byte));
    let is_marked = is_quoted || has_sign || is_listed(GIVERS, word.before);
    let is_code = naming > Naming::Generic && ends_in(words!(code codes otp), name);
    if is_next && word.link == b" '" && matches!(word.before, b"PASSWORD" | b"BY") {
        // In SQL a quoted value is no mention.
        return found(span, Notation::Quoted, naming);
    }
    if is_code && is_marked && !value.contains(&b' ') && value.iter().any(u8::is_ascii_digit) {
        return found(span, Notation::Nearby, Naming::Ambiguous);
    }
    let is_phrase_name = names::is_password(name) || ends_in(words!(mnemonic phrase), name);
    let is_odd_literal = is_next && is_quoted && value.len() >= 12 && oddness(value) >= 2;
    if is_odd_literal && !value.contains(&b' ')
        || stands_out(value, is_marked || is_next, is_marked && is_phrase_name)
    {
        return found(span, Notation::Nearby, naming);
    }
    let is_given = is_marked || word.before.starts_with(b"--") || word.before == b"Bearer";
    let is_name = names::judge(value) > Naming::Harmless || is_listed(GIVERS, word.own);
    let is_value = is_next && is_given && !is_name && text.get(span.end) != Some(&b'(');
    found(span, Notation::Prose, naming).filter(|_| is_value)
}

/// All of the value whose first word starts here, and whether it has quotes.
fn extent(text: &[u8], word: usize) -> (Range<usize>, bool) {
    let start = run_start(text, word, |byte| b"!#$%&@^".contains(&byte));
    let opening = run_start(text, start.saturating_sub(1), |byte| byte == b'\\');
    if let Some((value, _)) = quoted(text, opening).filter(|(own, _)| own.start == start) {
        return (value, true);
    }
    let mark = text[..start].last().copied();
    let end = run_end(text, word, |byte| {
        is_value_byte(byte) || (byte, mark) == (b' ', Some(b'`'))
    });
    let is_ending = |byte| b".? ".contains(&byte) || (byte == b'*' && mark == Some(b'*'));
    let end = run_start(text, end, is_ending).max(start);
    let padding = run_end(text, end, |byte| byte == b'=');
    let is_name = text.get(padding).is_some_and(|byte| is_word_byte(*byte));
    (
        start..if is_name { end } else { padding },
        mark == Some(b'`'),
    )
}

/// Whether a value is no word, name, version or link. A hash counts only if it `is_close`.
fn stands_out(value: &[u8], is_close: bool, may_be_phrase: bool) -> bool {
    let has = |test: fn(&u8) -> bool| value.iter().any(test);
    let looks = Looks::of(b"", value);
    let is_phrase = value.split(|byte| b" -".contains(byte)).count() >= 4;
    let is_jumble = || has(|byte| b"!@#$%^*".contains(byte)) || oddness(value) >= 4;
    let is_mixed = || is_close && has(u8::is_ascii_digit) && has(u8::is_ascii_lowercase);
    match looks {
        Looks::Data | Looks::Label | Looks::Word => false,
        _ if has(|byte| b".:/".contains(byte)) && looks < Looks::Opaque => false,
        _ if may_be_phrase && is_phrase && !has(|byte| *byte == b'_') => value.len() >= 24,
        _ if has(|byte| *byte == b' ') => false,
        _ if value.len() < 24 && has_word(words!(aes argon hmac sha), value) => false,
        Looks::Opaque if is_close => true,
        _ => value.len() >= 10 && has(u8::is_ascii_uppercase) && (is_jumble() || is_mixed()),
    }
}

/// The password in `mysql -pPASSWORD`, `curl -u user:PASSWORD`, or `user:PASSWORD@tcp(…)` in Go.
fn attached<'t>(text: &[u8], word: &Word<'_>) -> Option<(Assignment<'t>, Naming)> {
    let (Range { start, end }, rest) = (word.span.clone(), &text[word.span.end..]);
    let line = &text[start.saturating_sub(100)..start];
    let span = match (word.own, rest) {
        ([b'-', b'p', _, ..], _) if find(line, b"mysql").is_some() => extent(text, start + 2).0,
        // `docker run -u 1000:1000` gives a group, and `git push -u https://…` a URL.
        (user, [b':', next, ..]) if matches!(word.before, b"-u" | b"--user") => (*next != b'/'
            && !user.iter().all(u8::is_ascii_digit))
        .then(|| extent(text, end + 1).0)?,
        _ if rest.starts_with(b"@tcp(") || rest.starts_with(b"@//") => {
            (word.link.len() == 1 && word.link != b"\"").then_some(start..end)?
        }
        _ => return None,
    };
    let password = Assignment::new(b"password", span, Notation::Prose);
    Some((password, Naming::Password))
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
