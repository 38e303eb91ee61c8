//! Settings, checked and ready to apply.

use super::finding::check_accepted;
use super::generated::Generated;
use super::origin;
use super::selector::Selectors;
use super::summary::Summary;
use super::table::Settings;
use crate::exchange::{Error, Request};
use crate::protocol::{Protocol, names};
use crate::syntax::url::Target;

/// The settings of a run, with their selectors parsed.
pub(crate) struct Policy {
    pub(crate) settings: Settings,
    pub(crate) ignore: Selectors,
    pub(crate) generated: Generated,
    pub(crate) unordered: Selectors,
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
            let lower_case = name.trim().to_ascii_lowercase();
            *name = lower_case.trim_start_matches("header:").to_owned();
        }
        for (name, url) in &mut settings.origin_names {
            *url = origin::check_named(name, url)?;
        }
        for pattern in &settings.origins {
            origin::check_pattern("origins", pattern)?;
        }
        for pattern in &settings.pass_through {
            origin::check_pattern("pass_through", pattern)?;
        }
        for (_, pattern) in &settings.secret_origins {
            origin::check_pattern("secret_origins", pattern)?;
        }
        for item in &settings.accept_findings {
            check_accepted(item)?;
        }

        let rules = response_rules(&settings, filters);
        let summary = Summary::new(&rules, &settings);
        Ok(Self {
            ignore: Selectors::parse("ignore", &settings.ignore)?,
            generated: Generated::parse(&settings.generated)?,
            unordered: Selectors::parse("unordered", &settings.unordered)?,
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
        } else if self.ignore.has_header(name)
            || (names::is_volatile_header(name) && !names::is_meant(name.as_bytes(), value))
        {
            HeaderUse::Volatile
        } else {
            HeaderUse::Stored
        }
    }

    /// Whether a request header is part of the key.
    pub(crate) fn binds_header(&self, protocol: &dyn Protocol, name: &str) -> bool {
        let chosen = &self.settings.match_headers;
        let is_chosen = || !chosen.is_empty() && chosen.iter().any(|own| own == name);
        (protocol.matches_header(name) || is_chosen()) && !self.ignore.has_header(name)
    }

    /// Whether a call goes live in every mode, and is not stored.
    pub(crate) fn passes_through(&self, request: &Request) -> bool {
        if self.settings.pass_through.is_empty() {
            return false;
        }
        let mut target = request.target_parts();
        // A WebSocket begins as a call to its HTTP origin.
        target.scheme = match target.scheme {
            "ws" => "http",
            "wss" => "https",
            other => other,
        };
        !target.host.is_empty() && self.is_among(&target, &self.settings.pass_through)
    }

    /// Whether one of these origins is at `host:port`, for a connection whose protocol is not known.
    #[cfg(feature = "_http")]
    pub(crate) fn has_address(&self, patterns: &[String], address: &str) -> bool {
        let named = patterns
            .iter()
            .filter_map(|pattern| pattern.split_once("://"));
        let mut schemes = named.map(|(scheme, _)| scheme).chain(["http", "https"]);
        schemes
            .any(|scheme| self.is_among(&Target::web(&format!("{scheme}://{address}")), patterns))
    }

    /// Whether a target is at one of these origins. Each is a pattern, or a name from
    /// `origin_names`.
    pub(crate) fn is_among<'p>(
        &self,
        target: &Target<'_>,
        origins: impl IntoIterator<Item = &'p String>,
    ) -> bool {
        origins.into_iter().any(|pattern| {
            let mut names = self.settings.origin_names.iter();
            let named = names.find(|(name, _)| name == pattern);
            origin::fits(named.map_or(pattern, |(_, origin)| origin), target)
        })
    }
}

fn response_rules(settings: &Settings, filters: &[&str]) -> Vec<(&'static str, String)> {
    let mut rules = Vec::new();
    for label in filters {
        rules.push(("filter", label.to_string()));
    }
    for (setting, selectors) in [
        ("redact", &settings.redact),
        ("public", &settings.public),
        ("drop", &settings.drop),
        ("keep", &settings.keep),
    ] {
        for selector in selectors {
            if selector.starts_with("header:") {
                rules.push((setting, selector.to_ascii_lowercase()));
            } else {
                rules.push((setting, selector.clone()));
            }
        }
    }
    rules.sort();
    rules.dedup();
    rules
}
