//! The part of two values that shows how they differ, with no secret in it.

use std::fmt;

use super::compare::Difference;
use crate::exchange::shorten;
use crate::secrets::SecretRegistry;
use crate::syntax::common_prefix;

/// How many characters of a value are shown.
const WIDTH: usize = 72;

/// A difference, ready to be shown. `Display` gives `place: old → new` on one line.
pub(crate) struct Excerpt {
    pub(crate) place: String,
    pub(crate) old: String,
    pub(crate) new: String,
}

/// The first line in which two texts differ.
struct ChangedLine<'a> {
    number: usize,
    old: Option<&'a str>,
    new: Option<&'a str>,
}

impl Excerpt {
    pub(crate) fn of(difference: &Difference, registry: &mut SecretRegistry) -> Self {
        let mut place = shorten(&registry.mask(difference.place.as_bytes()), 2 * WIDTH);
        if let (Some(old), Some(new)) = (&difference.old, &difference.new)
            && (str::from_utf8(old).is_err() || str::from_utf8(new).is_err())
        {
            let parting = common_prefix(old, new);
            return Self {
                place,
                old: format!("{} bytes", old.len()),
                new: format!("{} bytes, different from byte {parting}", new.len()),
            };
        }

        // Masked before they are cut, since half a secret would not be recognised.
        let old = difference.old.as_ref().map(|value| registry.mask(value));
        let new = difference.new.as_ref().map(|value| registry.mask(value));
        let mut old = old.as_deref();
        let mut new = new.as_deref();
        if let Some(line) = old
            .zip(new)
            .and_then(|(old, new)| first_changed_line(old, new))
        {
            place += &format!(", line {}", line.number);
            old = line.old;
            new = line.new;
        }

        let shared = shared_characters(old.unwrap_or(""), new.unwrap_or(""));
        let skipped = if shared > WIDTH - 16 {
            shared - WIDTH / 3
        } else {
            0
        };
        Self {
            place,
            old: show(old, skipped),
            new: show(new, skipped),
        }
    }

    /// How many characters are shown before the first that differs.
    pub(crate) fn column(&self) -> usize {
        shared_characters(&self.old, &self.new)
    }
}

fn show(value: Option<&str>, skipped: usize) -> String {
    match value {
        None => "(absent)".to_owned(),
        Some("") => "(empty)".to_owned(),
        Some(text) if skipped > 0 => {
            let rest: String = text.chars().skip(skipped).take(WIDTH + 1).collect();
            format!("…{}", shorten(&rest, WIDTH))
        }
        Some(text) => shorten(text, WIDTH),
    }
}

fn shared_characters(old: &str, new: &str) -> usize {
    old.chars()
        .zip(new.chars())
        .take_while(|(a, b)| a == b)
        .count()
}

/// Nothing, if each text is one line.
fn first_changed_line<'a>(old: &'a str, new: &'a str) -> Option<ChangedLine<'a>> {
    if !old.trim_end().contains('\n') && !new.trim_end().contains('\n') {
        return None;
    }
    let mut old_lines = old.split('\n');
    let mut new_lines = new.split('\n');
    let mut number = 1;
    loop {
        match (old_lines.next(), new_lines.next()) {
            (None, None) => return None,
            (old, new) if old != new => return Some(ChangedLine { number, old, new }),
            _ => number += 1,
        }
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} → {}", self.place, self.old, self.new)
    }
}
