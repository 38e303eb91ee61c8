//! Settings, checked and ready to apply.

use super::selector::Selectors;
use super::table::Settings;
use crate::exchange::{Error, ErrorKind, digest, short_digest, shorten};
use crate::protocol::Protocol;
use crate::syntax::url::Target;

pub(crate) struct Policy {
    pub(crate) settings: Settings,
    pub(crate) ignore: Selectors,
    pub(crate) redact: Selectors,
    pub(crate) public: Selectors,
    pub(crate) drop: Selectors,
    pub(crate) keep: Selectors,
    pub(crate) volatile: Selectors,
    /// The settings that shape a response, as `(setting, value)`, in order.
    pub(crate) rules: Vec<(&'static str, String)>,
    pub(crate) summary: Summary,
    /// The digest of `rules`, if there are any.
    pub(crate) digest: Option<String>,
}

/// What a cassette says about the policy that it was written under.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Summary {
    /// `setting:digest` for each rule. The name of a dropped field may itself be private.
    pub(crate) rules: Vec<String>,
    /// With `allow_opaque`, what the scan needs to accept the cassette again without its test.
    pub(crate) public: Vec<String>,
    pub(crate) allow_opaque: bool,
}

/// What becomes of a request header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HeaderUse {
    /// It is part of the key.
    Matched,
    /// It is stored for the reader, and is not part of the key.
    Stored,
    /// Its value differs on every run, so `IGNORED` is stored.
    Volatile,
    /// It describes only the client or the connection, and is not stored.
    Omitted,
}

impl Policy {
    /// `filters` are the labels of the user's filter closures.
    pub(crate) fn new(mut settings: Settings, filters: &[&str]) -> Result<Self, Error> {
        for name in settings
            .match_headers
            .iter_mut()
            .chain(&mut settings.keep_headers)
        {
            *name = name
                .trim()
                .to_ascii_lowercase()
                .trim_start_matches("header:")
                .to_owned();
        }
        for (name, origin) in &mut settings.origin_names {
            *origin = named_origin(name, origin)?;
        }
        settings
            .origins
            .iter()
            .try_for_each(|pattern| check_origin_pattern("origins", pattern))?;
        settings
            .secret_origins
            .iter()
            .try_for_each(|(_, pattern)| check_origin_pattern("secret_origins", pattern))?;
        let shaping = [
            ("redact", &settings.redact),
            ("public", &settings.public),
            ("drop", &settings.drop),
            ("keep", &settings.keep),
        ];
        let mut rules: Vec<_> = filters
            .iter()
            .map(|label| ("filter", label.to_string()))
            .collect();
        for (setting, selectors) in shaping {
            let spelling = |text: &String| {
                if text.starts_with("header:") {
                    text.to_ascii_lowercase()
                } else {
                    text.clone()
                }
            };
            rules.extend(selectors.iter().map(|text| (setting, spelling(text))));
        }
        rules.sort();
        rules.dedup();
        let mut summary = Summary {
            rules: rules
                .iter()
                .map(|(setting, value)| Summary::rule(setting, value))
                .collect(),
            public: rules
                .iter()
                .filter(|rule| rule.0 == "public")
                .map(|rule| rule.1.clone())
                .collect(),
            allow_opaque: settings.allow_opaque == Some(true),
        };
        summary.rules.sort();
        Ok(Self {
            ignore: Selectors::parse("ignore", &settings.ignore)?,
            redact: Selectors::parse("redact", &settings.redact)?,
            public: Selectors::parse("public", &settings.public)?,
            drop: Selectors::parse("drop", &settings.drop)?,
            keep: Selectors::parse("keep", &settings.keep)?,
            volatile: Selectors::parse("volatile", &settings.volatile)?,
            digest: summary.digest(),
            summary,
            rules,
            settings,
        })
    }

    /// What becomes of a request header, by its protocol's rules and these settings.
    pub(crate) fn header_use(
        &self,
        protocol: &dyn Protocol,
        name: &str,
        value: &[u8],
    ) -> HeaderUse {
        if self.binds_header(protocol, name) {
            HeaderUse::Matched
        } else if protocol.omits_header(name, value) {
            HeaderUse::Omitted
        } else if self.ignore.has_header(name) || protocol.is_volatile_header(name) {
            HeaderUse::Volatile
        } else {
            HeaderUse::Stored
        }
    }

    /// Whether a request header is part of the key.
    pub(crate) fn binds_header(&self, protocol: &dyn Protocol, name: &str) -> bool {
        let is_chosen = || self.settings.match_headers.iter().any(|own| own == name);
        (protocol.matches_header(name) || is_chosen()) && !self.ignore.has_header(name)
    }
}

impl Summary {
    pub(crate) fn rule(setting: &str, value: &str) -> String {
        format!("{setting}:{}", short_digest(value))
    }

    /// An entry's `policy_digest`.
    pub(crate) fn digest(&self) -> Option<String> {
        (!self.rules.is_empty()).then(|| digest(self.rules.join("\n").as_bytes()))
    }

    /// `settings`, and what this cassette's own test allowed.
    pub(crate) fn widen(&self, mut settings: Settings) -> Settings {
        settings.public.extend(self.public.iter().cloned());
        settings.allow_opaque = settings.allow_opaque.max(Some(self.allow_opaque));
        settings
    }
}

/// A path would seem to narrow a guard, and would not.
fn check_origin_pattern(setting: &str, pattern: &str) -> Result<(), Error> {
    let host = pattern
        .split_once("://")
        .map_or(pattern, |(_, rest)| rest.trim_end_matches('/'));
    if !host.is_empty() && !host.contains(['/', '?', '#', ',', ' ']) {
        return Ok(());
    }
    let forms =
        "an origin is `scheme://host[:port]`, a host, `*.host`, or a name from `origin_names`";
    Err(Error::new(
        ErrorKind::Settings,
        format!("`{setting}` has `{}`: {forms}", shorten(pattern, 80)),
    ))
}

fn named_origin(name: &str, url: &str) -> Result<String, Error> {
    let is_label = !name.is_empty()
        && name
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'));
    let target = Target::web(url);
    let problem = match () {
        () if !is_label => "a name is made of lower-case letters, digits, `-` and `_`",
        () if target.host.is_empty() || !matches!(target.path, "" | "/") => {
            "an origin is `scheme://host[:port]`"
        }
        () => return Ok(target.origin()),
    };
    Err(Error::new(
        ErrorKind::Settings,
        format!("`origin_names` has `{}`: {problem}", shorten(name, 40)),
    ))
}
