//! A cassette's name, which must be a relative path that Linux, macOS, Windows and git all accept.

use proc_macro2::Ident;
use syn::ext::IdentExt;
use syn::{Error, LitStr, Result};

const PLACEHOLDER: &str = "{test}";

/// File systems allow 255; the rest is room for the extension and a temporary suffix.
const MAX_SEGMENT_BYTES: usize = 200;

/// A name that the user gave, which may hold `{test}`.
pub(super) struct CassetteName(LitStr);

impl CassetteName {
    pub(super) fn new(literal: LitStr) -> Result<Self> {
        let name = Self(literal);
        name.with_test("test")?;
        Ok(name)
    }

    /// The name with `{test}` filled in.
    pub(super) fn with_test(&self, test: &str) -> Result<String> {
        let name = self.0.value().replace(PLACEHOLDER, test);
        check(&name).map_err(|problem| {
            Error::new(self.0.span(), format!("invalid cassette name: {problem}"))
        })?;
        Ok(name)
    }
}

/// Checks the name of a function that an unnamed cassette is called after.
pub(super) fn check_default(function: &Ident) -> Result<()> {
    check(&function.unraw().to_string()).map_err(|problem| {
        let message = format!(
            "the cassette can't be named after this test: {problem}\nrename the test, or write \
             `#[cassette(\"name\")]`"
        );
        Error::new(function.span(), message)
    })
}

fn check(name: &str) -> std::result::Result<(), String> {
    if name.is_empty() {
        return Err("it is empty; write `#[cassette]` to name the cassette after the test".into());
    }
    if name.starts_with('/') {
        return Err("it must be relative to the cassette folder, which CASSETTE_DIR moves".into());
    }
    if name.contains(['{', '}']) {
        return Err(format!("the only placeholder is `{PLACEHOLDER}`"));
    }
    if name.contains('\\') {
        return Err("separate folders with `/` on every system".into());
    }
    if let Some(character) = name.chars().find(|&character| !is_portable(character)) {
        return Err(format!(
            "{character:?} can't be in a file name on every system"
        ));
    }
    if name.to_ascii_lowercase().ends_with(".json") {
        return Err("leave out `.json`, which is added for you".into());
    }
    name.split('/').try_for_each(check_segment)
}

fn check_segment(segment: &str) -> std::result::Result<(), String> {
    if segment.is_empty() {
        Err("each `/` needs a name on both sides".into())
    } else if segment == "." || segment == ".." {
        Err(format!(
            "`{segment}` is not allowed, since a cassette stays inside the cassette folder"
        ))
    } else if segment.len() > MAX_SEGMENT_BYTES {
        Err(format!(
            "a file or folder name has {} bytes, and the limit is {MAX_SEGMENT_BYTES}",
            segment.len()
        ))
    } else if segment.ends_with(['.', ' ']) || segment.starts_with(' ') {
        Err(format!(
            "Windows drops the dot or space at the edge of {segment:?}"
        ))
    } else if is_windows_device(segment) {
        Err(format!("`{segment}` is a reserved name on Windows"))
    } else if segment.eq_ignore_ascii_case(".git") {
        Err(format!("git does not track a path with `{segment}` in it"))
    } else {
        Ok(())
    }
}

fn is_portable(character: char) -> bool {
    let invisible = matches!(
        character,
        '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}'
    );
    !(character.is_control() || invisible || "<>:\"|?*".contains(character))
}

/// Windows reserves these in any letter case and with any extension.
fn is_windows_device(segment: &str) -> bool {
    let stem = segment
        .split_once('.')
        .map_or(segment, |(stem, _)| stem)
        .trim_end()
        .to_ascii_uppercase();
    match stem
        .strip_prefix("COM")
        .or_else(|| stem.strip_prefix("LPT"))
    {
        Some(port) => port
            .parse()
            .is_ok_and(|digit: char| digit.is_ascii_digit() || "¹²³".contains(digit)),
        None => ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&stem.as_str()),
    }
}

#[cfg(test)]
mod tests {
    use super::check;

    #[test]
    fn portable_names_are_accepted() {
        for name in [
            "a",
            "github/latest_release",
            "v1.2/two words",
            "größe/名前",
            "console",
            "com10",
            "a.json/b",
            ".a",
        ] {
            assert_eq!(check(name), Ok(()), "{name}");
        }
        assert_eq!(check(&"x".repeat(200)), Ok(()));
    }

    #[test]
    fn a_bad_segment_is_refused_wherever_it_appears() {
        let long = "é".repeat(101);
        let devices = ["nul", "Con.txt", "aux .x", "COM1", "lpt²", "conin$"];
        let others = [
            "",
            ".",
            "..",
            "a.",
            "a ",
            " a",
            "C:",
            "a\\b",
            "a*",
            "a\n",
            "a\u{202e}",
            "{x}",
            ".GIT",
            &long,
        ];
        for segment in devices.into_iter().chain(others) {
            for name in [
                segment.to_owned(),
                format!("{segment}/z"),
                format!("a/{segment}/z"),
                format!("a/{segment}"),
            ] {
                assert!(check(&name).is_err(), "{name:?}");
            }
        }
    }
}
