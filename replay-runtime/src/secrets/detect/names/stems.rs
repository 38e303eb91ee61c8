//! A quick test for whether a text may hold one of a list of words.
//!
//! Recording weighs every name of every body, and nearly all are harmless. Splitting each into
//! words first would slow recording markedly in an unoptimised build.

/// The first three letters of each word of a list, in any letter case.
pub(crate) struct Stems {
    /// For each first and second letter, a bit for each third.
    thirds: [[u32; 32]; 32],
}

impl Stems {
    pub(crate) const fn of(words: &[&str]) -> Self {
        let mut stems = Self {
            thirds: [[0; 32]; 32],
        };
        stems.add(words, false);
        stems
    }

    /// Adds words of at least three letters, by their first three or by their last.
    pub(crate) const fn add(&mut self, mut words: &[&str], is_end: bool) {
        while let [word, others @ ..] = words {
            let (word, at) = (word.as_bytes(), if is_end { word.len() - 3 } else { 0 });
            // The low five bits number the letters of either case.
            let third = 1 << (word[at + 2] & 31);
            self.thirds[word[at] as usize & 31][word[at + 1] as usize & 31] |= third;
            words = others;
        }
    }

    /// False only if `text` holds none of the words.
    pub(crate) fn may_be_in(&self, mut text: &[u8]) -> bool {
        while let [first, rest @ ..] = text
            && let [second, third, ..] = rest
        {
            if self.thirds[*first as usize & 31][*second as usize & 31] & 1 << (*third & 31) != 0
                // Digits and signs have the low bits of letters: `pi.` is no `pin`.
                && *first & *second & *third & 64 != 0
            {
                return true;
            }
            text = rest;
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_seen_anywhere_and_in_any_case() {
        let stems = Stems::of(&["key", "token"]);
        for text in ["key", "apiKEY", "x-Token-2"] {
            assert!(stems.may_be_in(text.as_bytes()), "{text}");
        }
        for text in ["", "ke", "created_at"] {
            assert!(!stems.may_be_in(text.as_bytes()), "{text}");
        }
    }
}
