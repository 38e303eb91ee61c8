//! Reading `cassette.toml`.

use super::policy::Policy;
use super::table::Settings;
use crate::exchange::{Error, ErrorKind, did_you_mean, line_at, shorten};

impl Settings {
    /// `file` names the text in errors.
    pub(crate) fn from_toml(text: &str, file: &str) -> Result<Self, Error> {
        let refuse = |offset: usize, problem: &str| {
            Error::new(
                ErrorKind::Settings,
                format!("{file}:{}: {problem}", line_at(text.as_bytes(), offset)),
            )
        };
        let document = toml_span::parse(text).map_err(|error| {
            refuse(
                error.span.start,
                &format!("this is not valid TOML: {error}"),
            )
        })?;
        let mut settings = Self::default();
        for (key, value) in document.as_table().into_iter().flatten() {
            let name = &key.name[..];
            let offset = key.span.start;
            let Some(result) = settings.set(name, value) else {
                let nearest = did_you_mean(name, Self::NAMES);
                let all = Self::NAMES.join(", ");
                let name = shorten(name, 40);
                return Err(refuse(
                    offset,
                    &format!("unknown setting `{name}`. {nearest}The settings are: {all}"),
                ));
            };
            result.map_err(|expected| refuse(offset, &format!("`{name}` takes {expected}")))?;
            Policy::new(settings.clone(), &[])
                .map_err(|error| refuse(offset, &error.to_string()))?;
        }
        Ok(settings)
    }
}
