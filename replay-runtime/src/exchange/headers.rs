//! The headers of a request or a response.

use std::fmt;

/// Header names and values, in order. Names are kept in lower case and may repeat; values are
/// bytes.
///
/// ```
/// let mut headers = replay_runtime::Headers::new();
/// headers.append("Accept", "text/csv");
/// assert_eq!(headers.get("accept"), Some(&b"text/csv"[..]));
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Headers(pub(crate) Vec<(String, Vec<u8>)>);

impl Headers {
    /// No headers.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// assert!(Headers::new().is_empty());
    /// ```
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a value, keeping any others of that name.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let mut headers = Headers::from_iter([("Accept", "text/csv")]);
    /// headers.append("Accept", "text/plain");
    /// assert_eq!(headers.iter().count(), 2);
    /// ```
    pub fn append(&mut self, name: impl Into<String>, value: impl AsRef<[u8]>) {
        let mut name = name.into();
        name.make_ascii_lowercase();
        self.0.push((name, value.as_ref().to_vec()));
    }

    /// The first value of `name`, in any letter case.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let headers = Headers::from_iter([("Accept", "text/csv")]);
    /// assert_eq!(headers.get("ACCEPT"), Some(&b"text/csv"[..]));
    /// ```
    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.0
            .iter()
            .find(|(own, _)| own.eq_ignore_ascii_case(name))
            .map(|(_, value)| &value[..])
    }

    /// Removes every value of `name`, in any letter case.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let mut headers = Headers::from_iter([("Accept", "text/csv")]);
    /// headers.remove("accept");
    /// assert!(headers.is_empty());
    /// ```
    pub fn remove(&mut self, name: &str) {
        self.0.retain(|(own, _)| !own.eq_ignore_ascii_case(name));
    }

    /// Every name and value.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let headers = Headers::from_iter([("Accept", "text/csv")]);
    /// assert_eq!(Vec::from_iter(headers.iter()), [("accept", &b"text/csv"[..])]);
    /// ```
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.0.iter().map(|(name, value)| (&name[..], &value[..]))
    }

    /// Whether there are no headers.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// assert!(Response::new().trailers().is_empty());
    /// ```
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The first value of the lower-case `name`, or `""` if it is absent or not text.
    pub(crate) fn text(&self, name: &str) -> &str {
        let mut rest = &self.0[..];
        while let [(own, value), others @ ..] = rest {
            if own == name {
                return str::from_utf8(value).unwrap_or("");
            }
            rest = others;
        }
        ""
    }

    /// Changes the value of the lower-case `name`, if it is present.
    pub(crate) fn update(&mut self, name: &str, value: impl AsRef<[u8]>) {
        for (_, old) in self.0.iter_mut().filter(|(own, _)| own == name) {
            *old = value.as_ref().to_vec();
        }
    }

    /// Orders by name. The values of one name keep their order.
    pub(crate) fn sort(&mut self) {
        self.0.sort_by(|a, b| a.0.cmp(&b.0));
    }
}

impl<N: Into<String>, V: AsRef<[u8]>> FromIterator<(N, V)> for Headers {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        let mut headers = Self::new();
        pairs
            .into_iter()
            .for_each(|(name, value)| headers.append(name, value));
        headers
    }
}

/// Names only: any value may be a secret.
impl fmt::Debug for Headers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list()
            .entries(self.iter().map(|(name, _)| name))
            .finish()
    }
}
