//! Which names are worth putting beside a value that has none, for the detector to weigh.
//!
//! The answer decides how a request is stored, so a change here makes older cassettes miss. That is
//! why this does not ask the detector.

const NOUNS: &str = "\
    apikey auth bearer code cookie cred credential cvc cvv jwt key mnemonic otp pass passcode \
    passphrase passwd password psk pwd secret token totp";
/// A noun of this length is also known at the end of another word, as in `accesstoken`.
const DISTINCT: usize = 5;

/// Whether the last word of a name may be a secret's, in the singular or the plural.
pub(crate) fn ends_in_secret(name: &str) -> bool {
    let last = name.rsplit(|own: char| !own.is_ascii_alphanumeric()).next();
    let last = last.unwrap_or_default();
    // A random id may end in such a word by chance, and replay has a placeholder in its place.
    if name.contains("REDACTED") || last.bytes().any(|byte| byte.is_ascii_digit()) {
        return false;
    }
    let is_camel = last.bytes().filter(u8::is_ascii_uppercase).count() * 3 <= last.len();
    let start = last.rfind(char::is_uppercase).filter(|_| is_camel);
    let word = last[start.unwrap_or(0)..].to_ascii_lowercase();
    let is_noun = |word: &str| {
        let mut nouns = NOUNS.split(' ');
        nouns.any(|noun| word == noun || (noun.len() >= DISTINCT && word.ends_with(noun)))
    };
    is_noun(&word) || word.strip_suffix('s').is_some_and(is_noun)
}

/// The last segment of a Redis key that ends in a secret's name, or that and whose it is: `api_keys:ada`.
pub(crate) fn telling_segment(key: &[u8]) -> Option<&str> {
    let mut segments = str::from_utf8(key).ok()?.rsplit(':').take(2);
    segments.find(|segment| ends_in_secret(segment))
}
