//! The part of two values that shows how they differ, with no secret in it.

use std::fmt;

use super::lines::changed_lines;
use super::response_diff::Difference;
use crate::exchange::shorten;
use crate::secrets::SecretRegistry;
use crate::syntax::common_prefix;

/// How many characters of a value are shown.
const WIDTH: usize = 72;
/// How many changed lines of one value are shown.
const MOST_LINES: usize = 10;

/// A difference, ready to be shown. `Display` gives `place: old → new` on one line.
pub(crate) struct Excerpt {
    pub(crate) place: String,
    pub(crate) old: String,
    pub(crate) new: String,
}

impl Excerpt {
    /// One for each changed line, or one in all if the values have no lines.
    pub(crate) fn all(difference: &Difference, registry: &mut SecretRegistry) -> Vec<Self> {
        let place = shorten(&registry.mask(difference.place.as_bytes()), 2 * WIDTH);
        if let (Some(old), Some(new)) = (&difference.old, &difference.new)
            && (str::from_utf8(old).is_err() || str::from_utf8(new).is_err())
        {
            let parting = common_prefix(old, new);
            return vec![Self {
                place,
                old: format!("{} bytes", old.len()),
                new: format!("{} bytes, different from byte {parting}", new.len()),
            }];
        }

        // Masked before they are cut, since half a secret would not be recognised.
        let old = difference.old.as_ref().map(|value| registry.mask(value));
        let new = difference.new.as_ref().map(|value| registry.mask(value));
        let has_lines = |text: &str| text.trim_end().contains('\n');
        match (old.as_deref(), new.as_deref()) {
            (Some(old), Some(new)) if old != new && (has_lines(old) || has_lines(new)) => {
                Self::of_lines(&place, old, new)
            }
            (old, new) => vec![Self::new(place, old, new)],
        }
    }

    fn of_lines<'t>(place: &str, old: &'t str, new: &'t str) -> Vec<Self> {
        let lines = changed_lines(old, new, MOST_LINES + 1);
        let mut excerpts = Vec::new();
        for line in lines.iter().take(MOST_LINES) {
            let is_last_shown = excerpts.len() + 1 == MOST_LINES && lines.len() > MOST_LINES;
            let more = if is_last_shown { " (more follow)" } else { "" };
            let place = format!("{place}, line {}{more}", line.number);
            let bare = |text: Option<&'t str>| text?.strip_suffix('\r');
            excerpts.push(match (bare(line.old), bare(line.new)) {
                (Some(old), Some(new)) => Self::new(place, Some(old), Some(new)),
                _ => Self::new(place, line.old, line.new),
            });
        }
        excerpts
    }

    fn new(place: String, old: Option<&str>, new: Option<&str>) -> Self {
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

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} → {}", self.place, self.old, self.new)
    }
}
