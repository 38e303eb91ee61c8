//! The part of two values that shows how they differ, with no secret in it.

use std::fmt;

use crate::exchange::shorten;
use crate::matching::compare::Difference;
use crate::secrets::SecretRegistry;
use crate::syntax::common_prefix;

/// How many characters of a value are shown.
const WIDTH: usize = 72;

/// `Display` gives `place: old → new` on one line.
pub(crate) struct Excerpt {
    pub(crate) place: String,
    pub(crate) old: String,
    pub(crate) new: String,
}

impl Excerpt {
    pub(crate) fn of(difference: &Difference, registry: &mut SecretRegistry) -> Self {
        let mut place = shorten(&registry.mask(difference.place.as_bytes()), 2 * WIDTH);
        if let (Some(old), Some(new)) = (&difference.old, &difference.new)
            && (str::from_utf8(old).is_err() || str::from_utf8(new).is_err())
        {
            let new = format!(
                "{} bytes, different from byte {}",
                new.len(),
                common_prefix(old, new)
            );
            return Self {
                place,
                old: format!("{} bytes", old.len()),
                new,
            };
        }
        // Masked before they are cut, since half a secret would not be recognised.
        let [old, new] = [&difference.old, &difference.new]
            .map(|value| value.as_ref().map(|value| registry.mask(value)));
        let (mut old, mut new) = (old.as_deref(), new.as_deref());
        if let Some((number, lines)) = old
            .zip(new)
            .and_then(|(old, new)| first_changed_line(old, new))
        {
            place += &format!(", line {number}");
            (old, new) = lines;
        }
        let shared = shared_characters(old.unwrap_or(""), new.unwrap_or(""));
        let skipped = if shared > WIDTH - 16 {
            shared - WIDTH / 3
        } else {
            0
        };
        let show = |value: Option<&str>| match value {
            None => "(absent)".to_owned(),
            Some("") => "(empty)".to_owned(),
            Some(text) if skipped > 0 => {
                format!(
                    "…{}",
                    shorten(
                        &text
                            .chars()
                            .skip(skipped)
                            .take(WIDTH + 1)
                            .collect::<String>(),
                        WIDTH
                    )
                )
            }
            Some(text) => shorten(text, WIDTH),
        };
        Self {
            place,
            old: show(old),
            new: show(new),
        }
    }

    /// How many characters are shown before the first that differs.
    pub(crate) fn column(&self) -> usize {
        shared_characters(&self.old, &self.new)
    }
}

fn shared_characters(old: &str, new: &str) -> usize {
    old.chars()
        .zip(new.chars())
        .take_while(|(a, b)| a == b)
        .count()
}

type Lines<'a> = (Option<&'a str>, Option<&'a str>);

/// Of texts with several lines, the first line that differs, and its number.
fn first_changed_line<'a>(old: &'a str, new: &'a str) -> Option<(usize, Lines<'a>)> {
    if !old.trim_end().contains('\n') && !new.trim_end().contains('\n') {
        return None;
    }
    let (mut old, mut new) = (old.split('\n'), new.split('\n'));
    let pairs = (1..).map(|number| (number, (old.next(), new.next())));
    pairs
        .take_while(|(_, lines)| *lines != (None, None))
        .find(|(_, (old, new))| old != new)
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} → {}", self.place, self.old, self.new)
    }
}
