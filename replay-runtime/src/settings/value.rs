//! The types that a setting can have, and how each is read and combined.

use toml_span::Value as Toml;

/// The type of a setting.
pub(super) trait Value: Sized {
    fn read(value: &Toml<'_>) -> Result<Self, &'static str>;

    fn lay_over(&mut self, under: Self);
}

/// A type of which a setting holds one value at most.
pub(super) trait Single: Sized {
    const EXPECTED: &str;

    fn read(value: &Toml<'_>) -> Option<Self>;
}

impl<T: Single> Value for Option<T> {
    fn read(value: &Toml<'_>) -> Result<Self, &'static str> {
        T::read(value).map(Some).ok_or(T::EXPECTED)
    }

    fn lay_over(&mut self, under: Self) {
        *self = self.take().or(under);
    }
}

impl Single for bool {
    const EXPECTED: &str = "`true` or `false`";

    fn read(value: &Toml<'_>) -> Option<Self> {
        value.as_bool()
    }
}

impl Single for String {
    const EXPECTED: &str = "a string in quotes";

    fn read(value: &Toml<'_>) -> Option<Self> {
        value.as_str().map(Self::from)
    }
}

impl Single for usize {
    const EXPECTED: &str = "a whole number, zero or more";

    fn read(value: &Toml<'_>) -> Option<Self> {
        value.as_integer()?.try_into().ok()
    }
}

impl Value for Vec<String> {
    fn read(value: &Toml<'_>) -> Result<Self, &'static str> {
        let read = match value.as_array() {
            Some(items) => items.iter().map(String::read).collect(),
            None => String::read(value).map(|only| vec![only]),
        };
        read.ok_or("a list of strings, such as [\"a\", \"b\"]")
    }

    fn lay_over(&mut self, under: Self) {
        self.extend(under);
    }
}

impl Value for Vec<(String, String)> {
    fn read(value: &Toml<'_>) -> Result<Self, &'static str> {
        let read = value.as_table().and_then(|table| {
            table
                .iter()
                .map(|(key, text)| Some((key.name.to_string(), String::read(text)?)))
                .collect()
        });
        read.ok_or("names with strings, such as { api = \"https://example.com\" }")
    }

    fn lay_over(&mut self, mut under: Self) {
        under.retain(|(name, _)| self.iter().all(|(own, _)| own != name));
        self.extend(under);
    }
}
