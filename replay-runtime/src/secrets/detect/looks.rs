//! How much a value looks like a secret.

use std::borrow::Cow;

use super::masks::is_mask;
use super::names::words::{self, ends_in, has_word, is_listed, words};
use super::names::{is_password, names_a_secret};
use crate::protocol::names::squash;
use crate::secrets::scan::tokens as shapes;
use crate::syntax::edit::{self, Edit};
use crate::syntax::{find, run_end, run_start};
use crate::values::placeholder::redacted;

/// What a value looks like, from the least secret to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Looks {
    /// Nobody's secret: a switch, a version, a plain URL or path.
    Data,
    /// What is said about secrets: a phrase, a type's name, a small number, a date, a marker.
    Label,
    /// A word or two, as in `ethereum` or `staging-db`.
    Word,
    /// More than that: a numbered name, a passphrase, a key in PEM, a link with a token in it, a
    /// document.
    Text,
    /// Letters with digits or signs, as in `hunter2`.
    Mixed,
    /// Long and machine-made. Ids look so too.
    Random,
    /// Random, and not built like an id or a path.
    Opaque,
    /// Opaque, and not written like a hash: it has letters of both cases.
    Token,
}

const SWITCHES: &[&str] = &[
    "true", "false", "null", "yes", "no", "on", "off", "no-check",
];

/// What services say in place of a secret, and the word for a password in other languages.
const REMARKS: &[&str] = words! {
    adgangskode blank clave configured disabled empty enabled encrypted expired filtered geslo heslo
    hidden incorrect invalid kennwort lozinka masked missing none oauth1 oauth2 optional parola
    parole parool pass passord password passwort removed required salasana sanitized scrubbed senha
    set undefined unknown unset wachtwoord
};

/// The words of types, in databases and in programs.
const TYPES: &[&str] = words! {
    binary blob bool boolean bpchar bytea bytes char character citext field hash input int integer
    key keyword not null number nvarchar object option str string text type unique uuid varbinary
    varchar varchar2 varying
};

/// Words of a sentence, which a generated passphrase does not have.
const FUNCTION_WORDS: &[&str] = words! {
    and are been cannot does for has have must not should that the this too was will with you your
};

/// The edition of the vendors' formats that counts here. Later ones serve only the scan.
const VENDOR_EDITION: u8 = 2;

/// Whether a value only marks where a secret was, as `<API_KEY>` or `SANITIZED` does.
pub(crate) fn is_marker(value: &[u8]) -> bool {
    is_mask(value, names_a_secret) || matches!(value, b"SANITIZED" | b"FILTERED" | b"SCRUBBED")
}

impl Looks {
    /// The looks of a text under this name.
    pub(super) fn of(name: &[u8], value: &[u8]) -> Self {
        let value = &*without_placeholders(value.trim_ascii());
        let is_code = || is_password(name) || ends_in(words!(otp totp), name);
        match value {
            _ if is_data(value) || repeats_name(name, value) => Self::Data,
            _ if is_marker(value) || is_abridged(value) || is_date(value) => Self::Label,
            _ if value.iter().any(u8::is_ascii_whitespace) => of_phrase(value),
            // A link that grants access is a secret only under a certain name.
            _ if is_location(value) && of_word(value) >= Self::Random => Self::Text,
            _ if is_location(value) => Self::Data,
            _ if is_pin(value) && is_code() => Self::Mixed,
            _ if is_grouped(value) && ends_in(words!(code codes), name) => Self::Mixed,
            _ if is_label(name, value) => Self::Label,
            _ => of_word(value),
        }
    }

    /// The looks of a JSON number. Counts and ids are far more common than secrets.
    pub(super) fn of_number(written: &[u8]) -> Self {
        let digits = written.strip_prefix(b"-").unwrap_or(written);
        match digits.len() {
            _ if !digits.iter().all(u8::is_ascii_digit) => Self::Data,
            ..=5 => Self::Label,
            6..=8 => Self::Text,
            _ => Self::Mixed,
        }
    }
}

/// A placeholder counts as a word, so that redacting never makes a new secret of a value.
fn without_placeholders(value: &[u8]) -> Cow<'_, [u8]> {
    let spans = redacted::plain_in(value);
    if spans.is_empty() {
        return Cow::Borrowed(value);
    }
    let edits = spans.into_iter().map(|span| Edit::new(span, "hidden"));
    Cow::Owned(edit::apply(value, edits.collect()))
}

fn is_data(value: &[u8]) -> bool {
    let is_wallet = matches!(value, [b'0', b'x', digits @ ..] if digits.len() == 40);
    let starts = ["arn:", "dep:", "required|", "<|", "${", "$(", "{{"];
    value.is_empty()
        || is_listed(SWITCHES, value)
        || is_wallet
        || is_version(value)
        || is_type(value)
        || (starts.iter().any(|own| value.starts_with(own.as_bytes())) && !is_marker(value))
}

/// `text`, `char(60) NOT NULL`, `Option<String>`
fn is_type(value: &[u8]) -> bool {
    let is_size = |word: &[u8]| value.contains(&b'(') && word.iter().all(u8::is_ascii_digit);
    let mut words = value.split(|byte| b" (),<>[]!?|".contains(byte));
    words.next().is_some_and(|first| is_listed(TYPES, first))
        && words.all(|word| word.is_empty() || is_listed(TYPES, word) || is_size(word))
}

pub(super) fn is_pin(value: &[u8]) -> bool {
    (4..=12).contains(&value.len()) && value.iter().all(u8::is_ascii_digit)
}

/// `K7QD-M2XA-9TLB`, as a code is written for a person to type.
fn is_grouped(value: &[u8]) -> bool {
    let mut lengths = value.split(|byte| *byte == b'-').map(<[u8]>::len);
    let first = lengths
        .next()
        .filter(|length| (4..value.len()).contains(length));
    first.is_some() && lengths.all(|length| Some(length) == first)
}

/// `^5.0.2`, `v1.2`, `>=1.0.0-beta.1 <2`
fn is_version(value: &[u8]) -> bool {
    let start = run_end(value, 0, |byte| b"^~<>=v ".contains(&byte));
    let end = run_end(value, start, |byte| byte.is_ascii_digit() || byte == b'.');
    let numbers: Vec<&[u8]> = value[start..end].split(|byte| *byte == b'.').collect();
    (2..=3).contains(&numbers.len())
        && numbers.iter().all(|number| (1..=4).contains(&number.len()))
        && numbers[1].len() < 4
        && matches!(value[end..], [] | [b'-' | b'+' | b' ' | b',', ..])
        && value.len() < 32
}

/// `2026-01-31`, with or without a time.
fn is_date(value: &[u8]) -> bool {
    matches!(value, [_, _, _, _, b'-', _, _, b'-', _, _, ..])
        && value.iter().all(|byte| b"0123456789-:.+TZ ".contains(byte))
}

/// `New password` under `newPassword`. One word may really be the password.
fn repeats_name(name: &[u8], value: &[u8]) -> bool {
    value.len() < 2 * name.len() && squash(name) == squash(value) && words::split(value).len() > 1
}

/// `sk-...a1b2`, `****1234`
fn is_abridged(value: &[u8]) -> bool {
    let gaps = ["***", "...", "…", "•••", "xxxxxx", "XXXXXX"];
    value.len() < 128 && gaps.iter().any(|gap| find(value, gap.as_bytes()).is_some())
}

/// A URL, or a file's path that is not base64.
fn is_location(value: &[u8]) -> bool {
    let scheme_end = run_end(value, 0, |own| own.is_ascii_alphanumeric() || own == b'+');
    let is_path = matches!(value, [b'/', ..] | [b'.' | b'~', b'/', ..]);
    value[scheme_end..].starts_with(b"://")
        || (is_path && (value.contains(&b'.') || of_word(value) < Looks::Mixed))
}

fn of_phrase(value: &[u8]) -> Looks {
    let mut words: Vec<&[u8]> = value.split(u8::is_ascii_whitespace).collect();
    words.retain(|word| !word.is_empty());
    let is_random = |word: &&[u8]| of_word(word) >= Looks::Random;
    let is_from_word_list = |word: &&[u8]| {
        word.len() >= 3
            && value[0].is_ascii_lowercase()
            && word.iter().all(u8::is_ascii_alphabetic)
            && !is_listed(FUNCTION_WORDS, word)
    };
    match words[..] {
        // `Token 4f…`
        [scheme, token] if scheme.iter().all(u8::is_ascii_alphanumeric) && is_random(&token) => {
            Looks::Mixed
        }
        // A key in PEM.
        _ if words.iter().any(is_random) => Looks::Text,
        // A passphrase, or an application's password in groups of four.
        [_, _, _, _, ..] if words.iter().all(is_from_word_list) => Looks::Text,
        [_, _, _, _, ..] if words.iter().all(|word| word.len() == 4) => Looks::Text,
        _ => Looks::Label,
    }
}

fn is_label(name: &[u8], value: &[u8]) -> bool {
    let has_digit = value.iter().any(u8::is_ascii_digit);
    let is_small_number = value.len() <= 5 && value.iter().all(u8::is_ascii_digit);
    let is_constant =
        value.contains(&b'_') && value.iter().all(|byte| matches!(byte, b'A'..=b'Z' | b'_'));
    // `self.password`, `$password`, `*string`
    let is_expression = (value.contains(&b'.') || b"$&*@:".contains(&value[0]))
        && !has_digit
        && of_word(&value[1..]) < Looks::Mixed;
    value.len() == 1
        || value.eq_ignore_ascii_case(name)
        || is_listed(REMARKS, value.strip_suffix(b"!").unwrap_or(value))
        || (!value.is_ascii() && !has_digit)
        || is_small_number
        || is_constant
        || is_expression
        || has_word(words!(your placeholder), value)
        // A person may well choose `SuperSecret`.
        || (is_type_name(value) && (!is_password(name) || ends_in(TYPES, value)))
}

/// `String`, `Ed25519SecretKey`
fn is_type_name(value: &[u8]) -> bool {
    let pieces = words::split(value);
    let numbers = pieces.iter().filter(|piece| piece[0].is_ascii_digit());
    value.iter().all(u8::is_ascii_alphanumeric)
        && value[0].is_ascii_uppercase()
        && numbers.count() <= 1
        && pieces.iter().all(|piece| !piece[0].is_ascii_lowercase())
        && oddness(value) < 6
        && matches!(pieces[..], [.., last] if is_pronounceable(last) && last[1].is_ascii_lowercase())
}

/// The looks of a text with no spaces.
fn of_word(value: &[u8]) -> Looks {
    let segments: Vec<&[u8]> = value.split(|byte| !byte.is_ascii_alphanumeric()).collect();
    let oddness = oddness(value);
    let has = |test: fn(&u8) -> bool| value.iter().any(test);
    let has_letter = has(u8::is_ascii_alphabetic);
    let has_digit = has(u8::is_ascii_digit);
    let is_jumble = |segment: &&[u8]| segment.len() >= 8 && has_both_cases(segment);
    let is_opaque = oddness >= 4 && !is_structured(value);
    let is_address = value.contains(&b'@') && value.contains(&b'.');
    let has_sign = !is_address && has(|byte| b"!@#$%^&*+=".contains(byte));
    // A ticker such as `wstETH` is odd too, but short and without digits.
    let is_odd = oddness >= segments.len().min(2) && (value.len() >= 8 || has_digit);
    let is_numeric = value.iter().all(|byte| b"0123456789.-".contains(byte));
    match value.len() {
        6.. if is_numeric => Looks::Mixed,
        _ if !has_letter => Looks::Word,
        20.. if shapes::holds_token(value, VENDOR_EDITION) => Looks::Token,
        24.. if is_opaque && segments.iter().any(is_jumble) => Looks::Token,
        20.. if is_opaque => Looks::Opaque,
        16.. if oddness >= 4 => Looks::Random,
        6.. if has_sign || is_odd => Looks::Mixed,
        length if length >= 12 || has_digit => Looks::Text,
        _ => Looks::Word,
    }
}

/// How unlike a name a value is. `db`, `v2`, `2026` and `userName` have none.
pub(super) fn oddness(value: &[u8]) -> usize {
    let segments = value.split(|byte| !byte.is_ascii_alphanumeric());
    segments.map(oddness_of_run).sum()
}

fn oddness_of_run(segment: &[u8]) -> usize {
    let pieces = words::split(segment);
    let is_short_number = segment.len() == 4 && segment.iter().all(u8::is_ascii_digit);
    if segment.len() <= 3 || is_short_number {
        return 0;
    }
    let odd = pieces.iter().filter(|piece| !is_pronounceable(piece));
    let oddness: usize = odd.map(|piece| 1 + piece.len() / 3).sum();
    if segment.len() < 16 {
        return oddness;
    }
    // Random letters make syllables by chance, but short ones, and with rare letters in them.
    let is_choppy = segment.len() < 4 * pieces.len();
    let rare = segment.iter().filter(|byte| b"jqxzJQXZ".contains(byte));
    // A name that is so long marks its words with capitals.
    let is_unmarked =
        segment.len() >= 20 && segment.iter().any(u8::is_ascii_digit) && !has_both_cases(segment);
    oddness
        + 3 * usize::from(is_unmarked)
        + 2 * usize::from(is_choppy)
        + rare.count().saturating_sub(1)
}

fn has_both_cases(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_uppercase) && text.iter().any(u8::is_ascii_lowercase)
}

/// Whether letters could be a word: enough vowels, and no long run without one.
fn is_pronounceable(piece: &[u8]) -> bool {
    let is_vowel = |byte: &u8| b"aeiouyAEIOUY".contains(byte);
    let vowels = piece.iter().filter(|byte| is_vowel(byte)).count();
    let share = if piece.len() > 10 { 4 } else { 6 };
    piece.len() >= 3
        && vowels * share >= piece.len()
        && piece.split(is_vowel).all(|run| run.len() <= 5)
}

/// Whether a value is a UUID, or has the separators of a path or a qualified name.
pub(super) fn is_structured(value: &[u8]) -> bool {
    // A token's last part is longer than a file's extension or a domain.
    let last_part = value.len() - run_start(value, value.len(), |byte| byte != b'.');
    let is_base64 = value.len().is_multiple_of(4) && !value.iter().any(|byte| b"-_".contains(byte));
    is_uuid(value)
        || value.iter().any(|byte| b":|#".contains(byte))
        || last_part < value.len().min(24)
        || (value.contains(&b'/') && !is_base64)
}

pub(super) fn is_uuid(value: &[u8]) -> bool {
    let lengths = value.split(|byte| *byte == b'-').map(<[u8]>::len);
    let is_part = |byte: &u8| byte.is_ascii_hexdigit() || *byte == b'-';
    lengths.eq([8, 4, 4, 4, 12]) && value.iter().all(is_part)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_ranked() {
        for (looks, values) in [
            (
                Looks::Data,
                "false|^5.0.2|https://a.test/reset|/etc/key.pem",
            ),
            (
                Looks::Label,
                "Enter a password|Ed25519SecretKey|28712|2026-01-31|Contraseña|self.key|****1234",
            ),
            (Looks::Word, "ethereum|staging-db|accessToken|wstETH"),
            (
                Looks::Text,
                "us-east-1|internationalization|correct horse battery staple",
            ),
            (Looks::Mixed, "hunter2|Passw0rd|p@ssword|123456|tok_12345"),
            (
                Looks::Random,
                "6f1c0e52-8a3b-4c7d-9e21-b05d7a94c3f8|photos/9f8e7d6c5b4a3f2e.png",
            ),
        ] {
            for value in values.split('|') {
                assert_eq!(Looks::of(b"key", value.as_bytes()), looks, "{value}");
            }
        }
    }

    #[test]
    fn machine_made_values_are_opaque_in_any_alphabet() {
        let lower = "abcdefghijklmnopqrstuvwxyz0123456789";
        let mixed = format!("{lower}{}", lower[..26].to_uppercase());
        let mut rng = fastrand::Rng::with_seed(1);
        for alphabet in [&mixed, lower, &lower.to_uppercase(), "0123456789abcdef"] {
            let mut letter = || *rng.choice(alphabet.as_bytes()).unwrap();
            let values = (0..1000).map(|_| (0..24).map(|_| letter()).collect::<Vec<u8>>());
            let missed = values.filter(|value| Looks::of(b"key", value) < Looks::Opaque);
            let missed: Vec<_> = missed.map(String::from_utf8).collect();
            assert!(missed.is_empty(), "{missed:?}");
        }
    }
}
