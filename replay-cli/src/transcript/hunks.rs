//! The words in which two texts differ. One edit gives the same hunk in whatever text it is made.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// Changes that fewer tokens keep apart are one.
const SHORTEST_GAP: usize = 8;
/// With more changes or more tokens than these, a text has been rewritten.
const MOST_HUNKS: usize = 10;
const MOST_TOKENS: usize = 4000;
/// How many tokens are shown on each side of a change.
const CONTEXT: usize = 10;

/// One change, with the words around it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Hunk {
    pub(super) before: String,
    pub(super) removed: String,
    pub(super) added: String,
    pub(super) after: String,
}

/// The ranges of a change in the old tokens and in the new.
type Span = [Range<usize>; 2];

pub(super) fn between(old: &str, new: &str) -> Vec<Hunk> {
    let (old, new) = (tokens(old), tokens(new));
    let start = old
        .iter()
        .zip(&new)
        .take_while(|(one, other)| one == other)
        .count();
    let tails = old[start..].iter().rev().zip(new[start..].iter().rev());
    let tail = tails.take_while(|(one, other)| one == other).count();
    let whole = [start..old.len() - tail, start..new.len() - tail];
    let spans = spans_within(&whole, &old, &new).unwrap_or_else(|| vec![whole]);
    let is_alone = spans.len() == 1;
    let hunk = |span: Span| {
        let [removed, added] = if is_alone {
            settled(span, [&old, &new])
        } else {
            span
        };
        let before = added.start.saturating_sub(CONTEXT);
        let after = new.len().min(added.end + CONTEXT);
        let ellipsis = |is_cut: bool| if is_cut { "…" } else { "" };
        Hunk {
            before: format!(
                "{}{}",
                ellipsis(before > 0),
                new[before..added.start].concat()
            ),
            removed: old[removed].concat(),
            after: format!(
                "{}{}",
                new[added.end..after].concat(),
                ellipsis(after < new.len())
            ),
            added: new[added].concat(),
        }
    };
    spans.into_iter().map(hunk).collect()
}

/// Each word, and each other character.
fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let word = rest
            .find(|sign: char| !sign.is_alphanumeric())
            .unwrap_or(rest.len());
        let (token, others) = rest.split_at(word.max(first.len_utf8()));
        tokens.push(token);
        rest = others;
    }
    tokens
}

/// `None` if little of the text has stayed.
fn spans_within(whole: &Span, old: &[&str], new: &[&str]) -> Option<Vec<Span>> {
    let size = whole[0].len() + whole[1].len();
    // Lines are few enough to compare where words are not.
    let step = |tokens: &[&str], range: &Range<usize>| -> Vec<usize> {
        let is_start =
            |at: &usize| size <= MOST_TOKENS || *at == range.start || tokens[at - 1] == "\n";
        range.clone().filter(is_start).chain([range.end]).collect()
    };
    let starts = [step(old, &whole[0]), step(new, &whole[1])];
    if starts[0].len() + starts[1].len() > MOST_TOKENS + 2 {
        return None;
    }
    let [old_items, new_items] = [(old, &starts[0]), (new, &starts[1])].map(|(tokens, starts)| {
        Vec::from_iter(starts.windows(2).map(|own| &tokens[own[0]..own[1]]))
    });
    let mut spans = Vec::<Span>::new();
    let mut at = [0, 0];
    for change in capture_diff_slices(Algorithm::Myers, &old_items, &new_items) {
        let (tag, removed, added) = change.as_tag_tuple();
        // Only the lengths are sure: `similar` may misplace an empty range.
        let ends = [at[0] + removed.len(), at[1] + added.len()];
        let [removed, added] = [0, 1].map(|side| starts[side][at[side]]..starts[side][ends[side]]);
        at = ends;
        match spans.last_mut() {
            _ if tag == DiffTag::Equal => {}
            Some(last) if added.start < last[1].end + SHORTEST_GAP => {
                (last[0].end, last[1].end) = (removed.end, added.end);
            }
            _ => spans.push([removed, added]),
        }
    }
    let changed: usize = spans
        .iter()
        .map(|[removed, added]| removed.len().min(added.len()))
        .sum();
    ((1..=MOST_HUNKS).contains(&spans.len()) && changed * 2 <= old.len().min(new.len()))
        .then_some(spans)
}

/// Words that are only put in or taken out may fit in several places. This takes the first at which
/// they start with a word.
fn settled(mut span: Span, texts: [&[&str]; 2]) -> Span {
    let Some(side) = (0..2).find(|side| span[1 - side].is_empty() && !span[*side].is_empty())
    else {
        return span;
    };
    let tokens = texts[side];
    while span[side].start > 0 && tokens[span[side].start - 1] == tokens[span[side].end - 1] {
        span = span.map(|own| own.start - 1..own.end - 1);
    }
    while !tokens[span[side].start].starts_with(char::is_alphanumeric)
        && tokens.get(span[side].end) == Some(&tokens[span[side].start])
    {
        span = span.map(|own| own.start + 1..own.end + 1);
    }
    span
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_is_the_same_hunk_wherever_it_is_put() {
        for (old, new) in [
            ("Help. Never guess.", "Help. Never lie. Never guess."),
            ("Help. Be kind.", "Help. Never lie. Be kind."),
            ("Never guess.", "Never lie. Never guess."),
            ("Help.", "Help. Never lie."),
            ("Why?", "Why? Never lie."),
        ] {
            let [hunk] = &between(old, new)[..] else {
                panic!("{new}")
            };
            assert_eq!((&hunk.removed[..], hunk.added.trim()), ("", "Never lie."));
        }
    }

    /// A review must show every word that it is asked to accept.
    #[test]
    fn hunks_account_for_every_change() {
        let mut random = fastrand::Rng::with_seed(1);
        let words = ["a", "b", "cé", " ", " ", ".", "\n"];
        for _ in 0..2000 {
            let old = Vec::from_iter((0..random.usize(..80)).map(|_| words[random.usize(..7)]));
            let mut new = old.clone();
            for _ in 0..random.usize(1..4) {
                let start = random.usize(..=new.len());
                let end = new.len().min(start + random.usize(..3));
                new.splice(
                    start..end,
                    Vec::from_iter((0..random.usize(..3)).map(|_| words[random.usize(..7)])),
                );
            }
            let (old, new) = (old.concat(), new.concat());
            let (mut left, mut right) = (old.clone(), new.clone());
            for hunk in between(&old, &new) {
                assert!(old.contains(&hunk.removed) && new.contains(&hunk.added));
                left += &hunk.added;
                right += &hunk.removed;
            }
            let sorted = |text: String| {
                let mut bytes = text.into_bytes();
                bytes.sort_unstable();
                bytes
            };
            assert_eq!(sorted(left), sorted(right), "{old:?} {new:?}");
        }
    }
}
