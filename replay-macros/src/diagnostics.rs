//! What the macros' errors have in common.

use proc_macro2::{Ident, Span};
use syn::{Attribute, Error, Result};

/// Collects errors, so that one build shows them all.
#[derive(Default)]
pub(crate) struct Errors(Option<Error>);

impl Errors {
    pub(crate) fn push(&mut self, error: Error) {
        match &mut self.0 {
            Some(first) => first.combine(error),
            None => self.0 = Some(error),
        }
    }

    pub(crate) fn keep<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    pub(crate) fn finish(self) -> Result<()> {
        self.0.map_or(Ok(()), Err)
    }
}

/// The error for a name that is not among `valid`, with the nearest one if any is close.
pub(crate) fn unknown(what: &str, name: &Ident, valid: &[impl AsRef<str>]) -> Error {
    let written = name.to_string();
    let valid: Vec<&str> = valid.iter().map(AsRef::as_ref).collect();
    let suggestion = valid
        .iter()
        .map(|candidate| (strsim::jaro_winkler(&written, candidate), candidate))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, nearest)| format!("; did you mean `{nearest}`?"))
        .unwrap_or_default();
    let list = if valid.is_empty() {
        "none".to_owned()
    } else {
        valid.join(", ")
    };
    Error::new(
        name.span(),
        format!("unknown {what} `{written}`{suggestion}\nvalid {what}s: {list}"),
    )
}

/// A span that puts the compiler's errors at `place`, while lints still know the code to be
/// generated.
pub(crate) fn generated_at(place: Span) -> Span {
    Span::call_site().located_at(place)
}

/// Whether an attribute has this name, by whatever path.
pub(crate) fn is_named(attribute: &Attribute, name: &str) -> bool {
    attribute
        .path()
        .segments
        .last()
        .is_some_and(|segment| segment.ident == name)
}
