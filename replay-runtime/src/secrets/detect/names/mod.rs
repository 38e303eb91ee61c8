//! How strongly a name announces a secret.

pub(crate) mod stems;
pub(crate) mod words;

use self::stems::Stems;
use self::words::{ends_in, has_word, is_listed, words};
use crate::syntax::run_start;
use crate::values::placeholder::redacted::SUPPLIED;

/// What a name says about its value, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Naming {
    Harmless,
    /// Of a secret of a few digits, and of much else.
    Pin,
    /// A word that every program uses, and a few for a credential.
    Common,
    /// Most such names are a record's, and a few a credential's.
    Generic,
    /// A secret's name with something unknown after it, or below it.
    Hint,
    /// Also used for words, coins and the names of things.
    Ambiguous,
    /// Of a secret that a machine makes.
    Secret,
    /// Of a secret that a person may choose.
    Password,
}

impl Naming {
    fn weaker(self) -> Self {
        match self {
            Self::Password | Self::Secret => Self::Ambiguous,
            Self::Ambiguous => Self::Hint,
            _ => Self::Harmless,
        }
    }
}

/// One of the `nouns` after one of the `qualifiers`. With no qualifiers, anything may come before.
struct NameRule {
    naming: Naming,
    qualifiers: &'static [&'static str],
    nouns: &'static [&'static str],
}

macro_rules! rules {
    ($($naming:ident: [$($qualifier:ident)*] $($noun:ident)+;)*) => {
        &[$(NameRule {
            naming: Naming::$naming,
            qualifiers: words!($($qualifier)*),
            nouns: words!($($noun)+),
        }),*]
    };
}

/// The first rule that fits the last noun of a name decides. Case and separators do not count, and
/// the qualifier `_alone` means that nothing comes before the noun.
const RULES: &[NameRule] = rules! {
    Password: [] password passwd passwort passphrase passcode passwordconfirmation securestring
        adgangskode contrase contrasena kennwort motdepasse salasana senha wachtwoord;
    Password: [recovery secret security] answer;
    Password: [admin auth bind db ftp login mail new old proxy require root smtp user wifi] pass pwd;
    Password: [default keystore store truststore] pass;
    Harmless: [boarding compiler day first last render season second] pass;
    Ambiguous: [] pass pwd passkey otp totp macaroon;
    Ambiguous: [_alone read ro rw server snmp write] community;
    Pin: [] pin pinnumber;
    Secret: [] codeverifier cvc cvv psk mnemonic;
    Secret: [recovery seed] phrase;

    Secret: [api app application client consumer jwt key shared signing token totp webhook] secret;
    Ambiguous: [] secret;
    Hint: [] secretid;

    Harmless: [
        after attribution backward before bos change checkpoint cls concurrency consistency
        continuation continue cursor dedup dedupe deduplication delta end eos fencing first forward
        idempotency initial last lease lock marker mask max next offset pad page pagination paging
        partition per prev previous progress publickey query request resume resumption rewrite scroll
        sep sequence skip snapshot start starting stop sync transaction unk version watch zed
    ] token;
    Secret: [
        access api app auth authentication authenticity authorization bearer bot csrf
        csrfmiddleware id identity jwt login oauth private refresh secret security session user
        vault xsrf
    ] token;
    Ambiguous: [] token;

    Harmless: [
        asset blob business cache change concurrency correlation dedup dedupe deduplication entity
        file flag foreign gpg hash host idempotence idempotency identity image issue item job lock
        lookup media message natural next object ordering parent partition pgp project pub
        public publicapi publishable publishableapi range request row s shard site sort ssh
        storage surrogate thread unique verify verifying
    ] key;
    Secret: [
        access admin api auth consumer developer encryption functions master priv private rapidapi
        secret signing subscription unseal
    ] key;
    Ambiguous: [
        account activation app application client enrollment hmac licence license registration
        service session setup shared stream token transaction tsig webhook write
    ] key;
    Common: [_alone] key;
    Generic: [] key;
    Secret: [access] keyid;
    Secret: [] keymaterial;

    Secret: [_alone forwarded http proxy x] authorization;
    Secret: [master] auth;
    Secret: [amz goog] credential signature;
    Secret: [oauth sharedaccess] signature;
    Secret: [client] assertion;
    Ambiguous: [] auth bearer cred creds credential credentials jwt;
    Ambiguous: [_alone auth session set] cookie;
    Ambiguous: [auth backup device login mfa otp recovery reset sms time totp verification] code;
    Hint: [access activation authorization] code;
    Generic: [_alone] encrypt plaintext;
    Common: [] sessionid;
    Common: [_alone] code;
};

/// Names whose spelling matters. Each holds a noun of the rules.
const EXACT: &[(&str, Naming)] = &[
    // AWS's idempotency key.
    ("ClientToken", Naming::Harmless),
    // HTML's keyboard shortcut.
    ("accesskey", Naming::Ambiguous),
    // A cookie's name, where `session_id` is a record's.
    ("sessionid", Naming::Ambiguous),
    ("jsessionid", Naming::Ambiguous),
    ("JSESSIONID", Naming::Ambiguous),
];

/// Names that mean more in a URL or a form than elsewhere.
const PARAMETERS: &[(&str, Naming)] = &[
    ("appid", Naming::Generic),
    ("assertion", Naming::Secret),
    ("code", Naming::Generic),
    ("key", Naming::Generic),
    ("samlresponse", Naming::Secret),
    ("sig", Naming::Ambiguous),
    ("signature", Naming::Ambiguous),
];

/// Words after a noun that leave it the same thing, as in `password_new`.
const SAME: &[&str] = words! {
    a again b base bin confirm confirmation data field hex input new old pem plain plaintext raw
    repeat string text textbox v value
};

/// Last words that make a name describe a secret, as in `token_type`.
const DESCRIPTIONS: &[&str] = words! {
    aaguid account address alg algorithm alias arn at audience by challenge checksum class code contract count
    date description dir domain email endpoint env etag expiration expires expiry file fingerprint
    format guid hint host id identifier ids image integrity issuer jwks kid kind label last length
    link location login logo message method mint mode name names namespace nonce owner path policy
    prefix provider ref reference region role scheme scope sha sid slug sock source state status sub
    subject suffix symbol tenant thumbprint time title type uid uri url user username uuid version
};

/// First words that make a name a switch's or a link's, as in `has_password`.
const QUESTIONS: &[&str] = words! {
    allow enable forgot has hide include is needs remember requires rotate save show use with
};

/// Words that make all of a store's key or a path describe a secret, as in `otp:cooldown:ada`.
const BOOKKEEPING: &[&str] = words! {
    attempts checksum cooldown denylist jti lock mint price ratelimit revoked usage
};

/// Only this much of the end of a name counts.
pub(super) const LONGEST: usize = 96;
/// A longer string is a text, and names nothing.
const LONGEST_LABEL: usize = 128;

/// How the names of the tables start and end. `author` gets past the first, but not the second.
static STEMS: [Stems; 2] = {
    let [mut starts, mut endings] = [Stems::of(&[]), Stems::of(&[])];
    let mut rules = RULES;
    while let [rule, others @ ..] = rules {
        starts.add(rule.nouns, false);
        endings.add(rule.nouns, true);
        rules = others;
    }
    let mut parameters = PARAMETERS;
    while let [(name, _), others @ ..] = parameters {
        starts.add(&[name], false);
        parameters = others;
    }
    [starts, endings]
};

/// False only if a text holds no name that [`judge`] would find.
pub(super) fn may_be_in(text: &[u8]) -> bool {
    STEMS[0].may_be_in(text)
}

pub(super) fn judge(name: &[u8]) -> Naming {
    // Too short for a noun of the rules.
    if matches!(
        name,
        b"pw" | b"PW" | [.., b'_', b'p', b'w'] | [.., b'_', b'P', b'W']
    ) {
        return Naming::Ambiguous;
    }
    // A placeholder is a key where a secret was one.
    if !may_be_in(name) || name.starts_with(SUPPLIED.as_bytes()) {
        return Naming::Harmless;
    }
    if let Some((_, naming)) = EXACT.iter().find(|(own, _)| own.as_bytes() == name) {
        return *naming;
    }
    let name = &name[name.len().saturating_sub(LONGEST)..];
    if name.iter().any(|byte| b":/".contains(byte)) && has_word(BOOKKEEPING, name) {
        return Naming::Harmless;
    }
    // A store's key says whose secret it holds, as in `otp:ada` or `api_key:user:7`.
    let (kinds, owner) = name.split_at(run_start(name, name.len(), |byte| byte != b':'));
    let is_secret = |kind: &[u8]| match judge_words(kind) {
        Naming::Hint | Naming::Ambiguous => ends_in(words!(code otp pwd totp), kind),
        naming => naming >= Naming::Secret,
    };
    if kinds.split(|byte| *byte == b':').any(is_secret) && !is_description(owner) {
        return judge_words(name).max(Naming::Ambiguous);
    }
    judge_words(name)
}

fn judge_words(name: &[u8]) -> Naming {
    let mut words = words::split(name);
    words.retain(|word| !word[0].is_ascii_digit());
    for count in (1..=words.len()).rev() {
        let (head, suffix) = words.split_at(count);
        let Some(naming) = Phrase::of(head).naming() else {
            continue;
        };
        return match suffix {
            [.., last] if is_listed(DESCRIPTIONS, last) => Naming::Harmless,
            _ if count > 1 && is_listed(QUESTIONS, head[0]) => naming.min(Naming::Ambiguous),
            _ if suffix.iter().all(|word| is_listed(SAME, word)) => naming,
            [last] if naming == Naming::Password && is_listed(words!(digest hash), last) => {
                Naming::Ambiguous
            }
            _ if naming >= Naming::Hint && !is_file_path(name) => Naming::Hint,
            _ => Naming::Harmless,
        };
    }
    Naming::Harmless
}

/// The longest noun of the rules that a name holds, or else an empty text.
pub(super) fn noun_in(name: &[u8]) -> &'static str {
    let name = String::from_utf8_lossy(name).to_ascii_lowercase();
    let nouns = RULES.iter().flat_map(|rule| rule.nouns).copied();
    let held = nouns.filter(|noun| name.contains(noun));
    held.max_by_key(|noun| noun.len()).unwrap_or_default()
}

/// `src/auth.py`
fn is_file_path(name: &[u8]) -> bool {
    let extension = run_start(name, name.len(), |byte| byte.is_ascii_alphabetic());
    name.contains(&b'/') && name[..extension].ends_with(b".")
}

/// Judges the name of a URL's or a form's parameter. A `signature` may also be a transaction's id.
pub(super) fn judge_parameter(name: &[u8], is_signed: impl FnOnce() -> bool) -> Naming {
    if !may_be_in(name) {
        return Naming::Harmless;
    }
    let is_this = |(own, _): &&(&str, _)| own.as_bytes().eq_ignore_ascii_case(name);
    match PARAMETERS.iter().find(is_this) {
        Some(("signature", _)) if !is_signed() => Naming::Harmless,
        Some((_, naming)) => *naming,
        None => judge(name),
    }
}

/// How strongly a text names a secret, if it is a name at all.
pub(super) fn judge_label(text: &[u8]) -> Naming {
    match text.len() {
        ..=LONGEST_LABEL if !text.contains(&b' ') => judge(text),
        // A title, such as `Admin API Key`.
        ..=LONGEST_LABEL if names_a_secret(text) => Naming::Ambiguous,
        _ => Naming::Harmless,
    }
}

/// Judges a bare `key` in the bodies of a call, by the end of its path or by its statement's table.
/// A hint means that the call is for a secret, as `GetSecret` is, so that its `value` counts too.
pub(crate) fn judge_key_at(target: &[u8]) -> Naming {
    let topics = words!(auth mfa oauth otp password recovery secret secrets totp verification);
    let judge_segment = |name: &[u8]| match name {
        b"key" | b"keys" | b"unseal" | b"session" | b"sessions" => Some(Naming::Generic),
        _ if has_word(words!(blobs idempotency), name) => Some(Naming::Harmless),
        _ if has_word(words!(public), name) => {
            ends_in(words!(key keys), name).then_some(Naming::Harmless)
        }
        _ if has_word(BOOKKEEPING, name) => None,
        _ if has_word(topics, name)
            || ends_in(words!(codes token), name) && names_a_secret(name) =>
        {
            Some(Naming::Hint)
        }
        _ => names_a_secret(name).then_some(Naming::Generic),
    };
    let is_keyword = |word: &&[u8]| is_listed(words!(from into update), word);
    let words = target.split(|byte| b" \n\"(".contains(byte));
    let mut table = words.skip_while(|word| !is_keyword(word)).skip(1);
    match target.contains(&b' ') {
        true => table.find(|word| !word.is_empty()).and_then(judge_segment),
        false => target
            .rsplit(|byte| *byte == b'/')
            .take(2)
            .find_map(judge_segment),
    }
    .unwrap_or(Naming::Common)
}

/// Whether a URL or a query has what a signature that grants access comes with.
pub(super) fn is_signed(url: &[u8]) -> bool {
    let mut names = url.split(|byte| !byte.is_ascii_alphabetic());
    names.any(|name| is_listed(words!(expires policy), name))
}

pub(crate) fn names_a_secret(name: &[u8]) -> bool {
    judge(name) >= Naming::Ambiguous
}

/// Whether a secret of this name was probably chosen by a person.
pub(super) fn is_password(name: &[u8]) -> bool {
    name.windows(4).any(|own| own.eq_ignore_ascii_case(b"pass"))
}

/// Whether a member only describes the secret that it is a part of, as `id` or `created_by` does.
pub(super) fn is_description(name: &[u8]) -> bool {
    ends_in(DESCRIPTIONS, name)
}

/// The words of a name up to its noun, joined and in lower case.
#[derive(Default)]
struct Phrase {
    letters: Vec<u8>,
    word_starts: Vec<usize>,
}

impl Phrase {
    fn of(words: &[&[u8]]) -> Self {
        let mut phrase = Self::default();
        for word in words {
            phrase.word_starts.push(phrase.letters.len());
            phrase.letters.extend_from_slice(word);
        }
        phrase.letters.make_ascii_lowercase();
        phrase
    }

    /// A list of secrets, as in `api_keys`, is less certain than one.
    fn naming(&self) -> Option<Naming> {
        self.naming_of(&self.letters).or_else(|| {
            let singular = self.letters.strip_suffix(b"s")?;
            let naming = self.naming_of(singular)?;
            let is_code = singular.ends_with(b"code");
            Some(if is_code { naming } else { naming.weaker() })
        })
    }

    fn naming_of(&self, letters: &[u8]) -> Option<Naming> {
        if !STEMS[1].may_be_in(letters.last_chunk::<3>()?) {
            return None;
        }
        let fits = |rule: &&NameRule| {
            rule.nouns.iter().any(|noun| {
                let before = letters.strip_suffix(noun.as_bytes());
                before.is_some_and(|before| self.qualifies(rule, before, noun))
            })
        };
        Some(RULES.iter().find(fits)?.naming)
    }

    fn qualifies(&self, rule: &NameRule, before: &[u8], noun: &str) -> bool {
        let starts_word = |at: usize| self.word_starts.contains(&at);
        // In `dbpassword` the words are joined, but `monkey` and `validtoken` hold no short ones.
        let is_joined = !starts_word(before.len());
        if rule.qualifiers.is_empty() {
            return !is_joined || noun.len() > 4 || noun == "pwd";
        }
        let fits = |word: &&str| match before.strip_suffix(word.as_bytes()) {
            Some(_) if is_joined && (word.len() > 3 || *word == "api") => true,
            Some(rest) => starts_word(rest.len()),
            None => before.is_empty() && *word == "_alone",
        };
        rule.qualifiers.iter().any(fits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_judged_by_its_last_noun_and_the_words_around_it() {
        for (naming, names) in [
            (Naming::Password, "password2 passWord DB_PASS"),
            (
                Naming::Secret,
                "x-api-key-bin AWSAccessKeyID secretaccesskey",
            ),
            (
                Naming::Ambiguous,
                "token secret has_password api_keys authCode tsig_key_value",
            ),
            (Naming::Ambiguous, "password_hash"),
            (Naming::Hint, "api_key_prod secret_id secrets"),
            (Naming::Generic, "STRIPE_KEY"),
            (Naming::Common, "key"),
            (
                Naming::Harmless,
                "monkey author secretary token_type nextPageToken api_key_id",
            ),
        ] {
            for name in names.split(' ') {
                assert_eq!(judge(name.as_bytes()), naming, "{name}");
            }
        }
    }
}
