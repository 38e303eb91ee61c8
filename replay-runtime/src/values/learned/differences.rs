//! Finding the narrowest whole parts in which two texts differ.

use std::ops::Range;

use super::shape::is_name;
use super::tokens::{Token, TokenKind};

/// How many tokens of both texts one difference may take up.
const REACH: usize = 96;
/// These signs also appear inside a value, so they alone do not end one.
const INNER_SIGNS: &[u8] = b"-_+/.= ";

/// A text and its tokens.
#[derive(Clone, Copy)]
pub(super) struct Tokens<'t> {
    pub(super) text: &'t [u8],
    pub(super) tokens: &'t [Token],
}

/// A part of the stored text, and what was sent in its place.
pub(super) struct Gap {
    pub(super) old: Range<usize>,
    pub(super) new: Range<usize>,
}

/// The gaps between two texts, in order. `None` if one only adds to the other, or they don't meet
/// again.
pub(super) fn gaps(mut old: Tokens<'_>, mut new: Tokens<'_>) -> Option<Vec<Gap>> {
    let mut gaps = Vec::new();
    loop {
        let equal = old.equal_run(new);
        (old, new) = (old.after(equal), new.after(equal));
        if old.tokens.is_empty() && new.tokens.is_empty() {
            return Some(gaps);
        }
        let (own, other) = gap_lengths(old, new)?;
        gaps.push(Gap {
            old: old.span(own),
            new: new.span(other),
        });
        (old, new) = (old.after(own), new.after(other));
    }
}

/// Whether two texts are made up as a whole, as names and sentences are. They may have a word in
/// common by chance.
pub(super) fn is_one_phrase(old: &[u8], new: &[u8], gaps: &[&Gap]) -> bool {
    let is_wordy =
        |gap: &&Gap| has_words(&old[gap.old.clone()]) && has_words(&new[gap.new.clone()]);
    let wordy = gaps
        .iter()
        .filter(|gap| is_wordy(gap))
        .map(|gap| &old[gap.old.clone()]);
    let changed: usize = wordy.clone().map(<[u8]>::len).sum();
    let words: usize = wordy
        .map(|own| own.split(|byte| *byte == b' ').count())
        .sum();
    // A telephone number may begin or end as the last one did.
    let is_dialled = |text: &[u8]| {
        text.iter()
            .all(|own| own.is_ascii_digit() || b"()+-. x".contains(own))
    };
    if is_dialled(old) && is_dialled(new) && !gaps.is_empty() {
        return true;
    }
    let is_sentence = words > 1 && changed * 2 > old.len();
    old.contains(&b' ') && words > 0 && (is_sentence || (is_name(old) && is_name(new)))
}

/// How many bytes two texts have in common at their starts and at their ends.
pub(super) fn shared_ends(old: &[u8], new: &[u8]) -> usize {
    let ends = old.iter().rev().zip(new.iter().rev());
    crate::syntax::common_prefix(old, new) + ends.take_while(|(a, b)| a == b).count()
}

fn has_words(text: &[u8]) -> bool {
    let is_word = |word: &[u8]| word.len() > 1 && word[1..].iter().all(u8::is_ascii_lowercase);
    !text.contains(&b'@')
        && !text.contains(&b'/')
        && text.split(|byte| b" .,'".contains(byte)).any(is_word)
}

/// Whether a text could be a word that a programmer wrote, such as `orders` or `DESC`.
pub(super) fn is_plain_word(text: &[u8]) -> bool {
    let is_one_case =
        text.iter().all(u8::is_ascii_lowercase) || text.iter().all(u8::is_ascii_uppercase);
    let is_vowel = |byte: &u8| b"aeiouy".contains(&byte.to_ascii_lowercase());
    let longest = text.split(is_vowel).map(<[u8]>::len).max();
    is_one_case && text.len() <= 12 && longest <= Some(3)
}

/// How many tokens of each text the difference at their start takes up.
fn gap_lengths(old: Tokens<'_>, new: Tokens<'_>) -> Option<(usize, usize)> {
    let (own, other) = (old.tokens.first()?, new.tokens.first()?);
    let is_value = matches!(own.kind, TokenKind::Value | TokenKind::Placeholder);
    if own.kind == TokenKind::SingleHole || (is_value && other.kind == TokenKind::Value) {
        return Some((1, 1));
    }
    let lengths = (2..=REACH).flat_map(|both| (1..both).map(move |own| (own, both - own)));
    let mut possible = lengths.filter(|own| own.0 <= old.tokens.len() && own.1 <= new.tokens.len());
    possible.find(|(own, other)| meet_after(old, *own, new, *other))
}

/// Whether what follows these many tokens is the same by more than chance.
fn meet_after(old: Tokens<'_>, own: usize, new: Tokens<'_>, other: usize) -> bool {
    let (old_rest, new_rest) = (old.after(own), new.after(other));
    let equal = old_rest.equal_run(new_rest);
    if old_rest.tokens.len() == equal && new_rest.tokens.len() == equal {
        return true;
    }
    if equal == 0 || old_rest.tokens[0].kind != TokenKind::Sign {
        return false;
    }
    let is_firm = |token: &Token| match token.kind {
        TokenKind::Sign => !INNER_SIGNS.contains(&old.text[token.span.start]),
        _ => token.span.len() >= 3,
    };
    let is_value = |token: &Token| !matches!(token.kind, TokenKind::Word | TokenKind::Sign);
    let (old_gap, new_gap) = (&old.text[old.span(own)], &new.text[new.span(other)]);
    let is_number = |text: &[u8]| text.iter().all(u8::is_ascii_digit);
    // Base64 has a sign at one offset in two values now and then, but not in its first bytes only.
    let is_one_word = (own, other) == (1, 1)
        && ((is_number(old_gap) && is_number(new_gap))
            || (old_gap.len() == new_gap.len()
                && old_gap.len() >= 8
                && !b"+/-_".contains(&old.text[old_rest.tokens[0].span.start])));
    is_one_word
        || old_rest.tokens[..equal].iter().any(is_firm)
        || old_rest.tokens.get(equal).is_some_and(is_value)
        || old.tokens[..own].iter().all(is_value) && old.tokens[0].kind == TokenKind::Value
}

impl Tokens<'_> {
    fn after(self, count: usize) -> Self {
        Self {
            tokens: &self.tokens[count..],
            ..self
        }
    }

    /// Where its first `count` tokens are.
    fn span(self, count: usize) -> Range<usize> {
        self.tokens[0].span.start..self.tokens[count - 1].span.end
    }

    fn equal_run(self, other: Tokens<'_>) -> usize {
        let pairs = self.tokens.iter().zip(other.tokens);
        let is_equal =
            |(a, b): &(&Token, &Token)| self.text[a.span.clone()] == other.text[b.span.clone()];
        pairs.take_while(is_equal).count()
    }
}
