//! Secret-shaped values, built at run time so that no source file holds one.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use fastrand::Rng;

/// Expands each `<class:count>` of a shape into random characters.
pub fn shaped(shape: &str, seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut parts = shape.split('<');
    let mut token = parts.next().unwrap().to_owned();
    for part in parts {
        let (run, literal) = part.split_once('>').unwrap();
        let (class, count) = run.split_once(':').unwrap();
        let alphabet = match class {
            "alnum" => "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789",
            "alpha" => "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
            "base32" => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567",
            "url" => "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_",
            "base64" => "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
            "upper" => "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789",
            "hex" => "0123456789abcdef",
            "digit" => "0123456789",
            other => panic!("no class {other}"),
        };
        token.extend(
            (0..count.parse().unwrap())
                .map(|_| rng.choice(alphabet.as_bytes()).map(|b| *b as char).unwrap()),
        );
        token.push_str(literal);
    }
    token
}

/// A secret with no shape of its own: only its name or its place gives it away.
pub fn opaque(seed: u64) -> String {
    shaped("<alnum:28>", seed)
}

/// A secret that every encoding changes.
pub fn awkward(seed: u64) -> String {
    shaped("<alnum:9>/<alnum:9>+<alnum:9>=", seed)
}

pub fn github(seed: u64) -> String {
    shaped("ghp_<alnum:36>", seed)
}

pub fn private_key(label: &str) -> String {
    let (dashes, kind) = ("-".repeat(5), format!("{label}PRIVATE KEY"));
    let lines = shaped("<alnum:64>\n<alnum:64>\n<alnum:24>", 7);
    format!("{dashes}BEGIN {kind}{dashes}\n{lines}\n{dashes}END {kind}{dashes}\n")
}

pub fn jwt(claims: &str) -> String {
    let parts = [
        r#"{"alg":"HS256","typ":"JWT"}"#,
        claims,
        &shaped("<alnum:32>", 11),
    ];
    parts.map(|part| URL_SAFE_NO_PAD.encode(part)).join(".")
}

pub fn jwt_claims(token: &str) -> serde_json::Value {
    let parts: Vec<_> = token.split('.').collect();
    assert_eq!(parts.len(), 3, "not a JWT: {token}");
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(parts[1]).unwrap()).unwrap()
}

/// One way to write a secret down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    Plain,
    Percent,
    PercentLowerCase,
    EscapedSlashes,
    UnicodeEscapes,
    Hex,
    HexUpperCase,
    /// After this many other bytes.
    Base64(usize),
    Base64Url(usize),
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    pub const TEXTUAL: [Self; 13] = [
        Self::Plain,
        Self::Percent,
        Self::PercentLowerCase,
        Self::EscapedSlashes,
        Self::UnicodeEscapes,
        Self::Hex,
        Self::HexUpperCase,
        Self::Base64(0),
        Self::Base64(1),
        Self::Base64(2),
        Self::Base64Url(0),
        Self::Base64Url(1),
        Self::Base64Url(2),
    ];
    pub const BINARY: [Self; 2] = [Self::Utf16Le, Self::Utf16Be];

    pub fn apply(self, secret: &str) -> Vec<u8> {
        let each = |write: fn(u8) -> String| secret.bytes().map(write).collect::<String>();
        let marks = |write: fn(u8) -> String| {
            let escape = |b: u8| {
                if b"/+=".contains(&b) {
                    write(b)
                } else {
                    char::from(b).to_string()
                }
            };
            secret.bytes().map(escape).collect::<String>()
        };
        let text = match self {
            Self::Plain => secret.to_owned(),
            Self::Percent => marks(|b| format!("%{b:02X}")),
            Self::PercentLowerCase => marks(|b| format!("%{b:02x}")),
            Self::EscapedSlashes => secret.replace('/', "\\/"),
            Self::UnicodeEscapes => marks(|b| format!("\\u{b:04x}")),
            Self::Hex => each(|b| format!("{b:02x}")),
            Self::HexUpperCase => each(|b| format!("{b:02X}")),
            Self::Base64(lead) => STANDARD.encode(format!("{}{secret}!", &"u:"[..lead])),
            Self::Base64Url(lead) => URL_SAFE_NO_PAD.encode(format!("{}{secret}!", &"u:"[..lead])),
            Self::Utf16Le => return secret.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => return secret.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        };
        text.into_bytes()
    }

    pub fn text(self, secret: &str) -> String {
        String::from_utf8(self.apply(secret)).unwrap()
    }
}

/// Fails if the secret is there in any encoding, even with its ends cut off.
#[track_caller]
pub fn assert_hidden(haystack: impl AsRef<[u8]>, secret: &str, context: &str) {
    for encoding in Encoding::TEXTUAL.into_iter().chain(Encoding::BINARY) {
        let written = encoding.apply(secret);
        let found = super::text::holds(&haystack, &written[4..written.len() - 4]);
        assert!(
            !found,
            "{context}: found as {encoding:?} in:\n{}",
            String::from_utf8_lossy(haystack.as_ref())
        );
    }
}
