//! What a cassette keeps of the settings that it was written under.

use super::table::Settings;
use crate::exchange::{digest, short_digest};

/// The response settings of a recording, as its file has them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Summary {
    /// `setting:digest` for each rule. The name of a dropped field may itself be private.
    pub(crate) rules: Vec<String>,
    /// With `allow_opaque`, what the scan needs to accept the cassette again without its test.
    pub(crate) public: Vec<String>,
    pub(crate) allow_opaque: bool,
}

impl Summary {
    /// `rules` are pairs of a setting and a value, in order.
    pub(super) fn new(rules: &[(&str, String)], settings: &Settings) -> Self {
        let mut summary = Self {
            allow_opaque: settings.allow_opaque == Some(true),
            ..Self::default()
        };
        for (setting, value) in rules {
            summary.rules.push(Self::rule(setting, value));
            if *setting == "public" {
                summary.public.push(value.clone());
            }
        }
        summary.rules.sort();
        summary
    }

    /// One item of `rules`.
    pub(crate) fn rule(setting: &str, value: &str) -> String {
        format!("{setting}:{}", short_digest(value))
    }

    /// The setting that an item of `rules` is for.
    pub(crate) fn setting_of(rule: &str) -> &str {
        rule.split_once(':').map_or(rule, |(setting, _)| setting)
    }

    /// Whether a response may lack some of its fields.
    #[cfg(feature = "_sql")]
    pub(crate) fn removes_fields(&self) -> bool {
        self.rules
            .iter()
            .any(|rule| matches!(Self::setting_of(rule), "drop" | "filter" | "keep"))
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
