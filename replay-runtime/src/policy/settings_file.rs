//! Reading `cassette.toml`.

use toml::de::{DeTable, DeValue};

use super::{Policy, Settings};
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
        let table = DeTable::parse(text).map_err(|error| {
            refuse(
                error.span().map_or(0, |span| span.start),
                &format!("this is not valid TOML: {}", error.message()),
            )
        })?;
        let mut settings = Self::default();
        for (key, value) in table.get_ref() {
            let (name, offset) = (&key.get_ref()[..], key.span().start);
            let Some(result) = settings.set(name, value.get_ref()) else {
                let (nearest, all) = (did_you_mean(name, Self::NAMES), Self::NAMES.join(", "));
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

/// The type of a setting.
pub(super) trait Value: Sized {
    fn read(value: &DeValue<'_>) -> Result<Self, &'static str>;

    fn lay_over(&mut self, under: Self);
}

pub(super) trait Single: Sized {
    const EXPECTED: &str;

    fn read(value: &DeValue<'_>) -> Option<Self>;
}

impl<T: Single> Value for Option<T> {
    fn read(value: &DeValue<'_>) -> Result<Self, &'static str> {
        T::read(value).map(Some).ok_or(T::EXPECTED)
    }

    fn lay_over(&mut self, under: Self) {
        *self = self.take().or(under);
    }
}

impl Single for bool {
    const EXPECTED: &str = "`true` or `false`";

    fn read(value: &DeValue<'_>) -> Option<Self> {
        value.as_bool()
    }
}

impl Single for String {
    const EXPECTED: &str = "a string in quotes";

    fn read(value: &DeValue<'_>) -> Option<Self> {
        value.as_str().map(Self::from)
    }
}

impl Single for usize {
    const EXPECTED: &str = "a whole number, zero or more";

    fn read(value: &DeValue<'_>) -> Option<Self> {
        value
            .as_integer()
            .and_then(|integer| Self::from_str_radix(integer.as_str(), integer.radix()).ok())
    }
}

impl Value for Vec<String> {
    fn read(value: &DeValue<'_>) -> Result<Self, &'static str> {
        let read = match value.as_array() {
            Some(items) => items
                .iter()
                .map(|item| String::read(item.get_ref()))
                .collect(),
            None => String::read(value).map(|only| vec![only]),
        };
        read.ok_or("a list of strings, such as [\"a\", \"b\"]")
    }

    fn lay_over(&mut self, under: Self) {
        self.extend(under);
    }
}

impl Value for Vec<(String, String)> {
    fn read(value: &DeValue<'_>) -> Result<Self, &'static str> {
        let read = value.as_table().and_then(|table| {
            table
                .iter()
                .map(|(name, text)| {
                    Some((name.get_ref().to_string(), String::read(text.get_ref())?))
                })
                .collect()
        });
        read.ok_or("names with strings, such as { api = \"https://example.com\" }")
    }

    fn lay_over(&mut self, mut under: Self) {
        under.retain(|(name, _)| self.iter().all(|(own, _)| own != name));
        self.extend(under);
    }
}
