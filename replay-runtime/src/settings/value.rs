//! The types that a setting can have, and how each is read and combined.

use toml::de::DeValue;

/// The type of a setting.
pub(super) trait Value: Sized {
    fn read(value: &DeValue<'_>) -> Result<Self, &'static str>;

    fn lay_over(&mut self, under: Self);
}

/// A type of which a setting holds one value at most.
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
