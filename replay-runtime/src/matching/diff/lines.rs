//! The lines in which two texts differ.

/// How many lines, of both texts together, are searched for the end of a change.
const REACH: usize = 200;

/// A line that was changed, added or removed.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct ChangedLine<'a> {
    /// Its number in the new text, or in the old one if it was removed.
    pub(crate) number: usize,
    pub(crate) old: Option<&'a str>,
    pub(crate) new: Option<&'a str>,
}

/// The first `most` changed lines.
pub(super) fn changed_lines<'a>(old: &'a str, new: &'a str, most: usize) -> Vec<ChangedLine<'a>> {
    let old: Vec<&str> = old.split('\n').collect();
    let new: Vec<&str> = new.split('\n').collect();
    let mut found = Vec::new();
    let mut old_at = 0;
    let mut new_at = 0;
    while found.len() < most && (old_at < old.len() || new_at < new.len()) {
        let (removed, added) = next_stretch(&old[old_at..], &new[new_at..]);
        for step in 0..removed.max(added) {
            let start = if step < added { new_at } else { old_at };
            let line = ChangedLine {
                number: start + step + 1,
                old: (step < removed).then(|| old[old_at + step]),
                new: (step < added).then(|| new[new_at + step]),
            };
            if line.old != line.new {
                found.push(line);
            }
        }
        old_at += removed;
        new_at += added;
    }
    found.truncate(most);
    found
}

/// How many lines of each text to pass: one that they share, or those before they agree again.
fn next_stretch(old: &[&str], new: &[&str]) -> (usize, usize) {
    if old.first() == new.first() {
        return (1, 1);
    }
    for total in 1..=REACH {
        for removed in 0..=total.min(old.len()) {
            let added = total - removed;
            let agrees = match (old.get(removed), new.get(added)) {
                // Blank lines are everywhere, and show nothing.
                (Some(old), Some(new)) => old == new && !old.trim().is_empty(),
                (None, None) => added == new.len(),
                _ => false,
            };
            if agrees {
                return (removed, added);
            }
        }
    }
    (old.len().min(1), new.len().min(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Takes texts with a letter for each line, and `_` for a blank one.
    fn changes(old: &str, new: &str) -> Vec<String> {
        let text = |letters: &str| letters.replace(' ', "\n").replace('_', "");
        let old = text(old);
        let new = text(new);
        let show = |line: ChangedLine<'_>| {
            let old = line.old.unwrap_or("-");
            let new = line.new.unwrap_or("-");
            format!("{}{old}{new}", line.number)
        };
        changed_lines(&old, &new, 3).into_iter().map(show).collect()
    }

    #[test]
    fn a_line_that_only_moved_down_is_not_a_change() {
        assert_eq!(changes("a b c", "x a b y"), ["1-x", "4cy"]);
        assert_eq!(changes("a b c d", "a d"), ["2b-", "3c-"]);
        assert_eq!(changes("a _ c", "b _ c"), ["1ab"]);
        assert_eq!(changes("a b", "a b _"), ["3-"]);
    }

    #[test]
    fn only_the_first_changes_are_given() {
        assert_eq!(changes("a b c d", "w x y z"), ["1aw", "2bx", "3cy"]);
    }
}
