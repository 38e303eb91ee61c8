//! Lists of words, and the words of a name.

use crate::syntax::run_end;

/// A list of words, written with spaces between them.
macro_rules! words {
    ($($word:ident)*) => {
        &[$(stringify!($word)),*]
    };
}
pub(crate) use words;

/// Whether a list has this word, in any letter case.
pub(crate) fn is_listed(list: &[&str], word: &[u8]) -> bool {
    list.iter()
        .any(|own| own.as_bytes().eq_ignore_ascii_case(word))
}

/// Whether a list has the last word of a name.
pub(crate) fn ends_in(list: &[&str], name: &[u8]) -> bool {
    split(name).last().is_some_and(|last| is_listed(list, last))
}

/// Whether a list has any word of a name.
pub(crate) fn has_word(list: &[&str], name: &[u8]) -> bool {
    split(name).iter().any(|word| is_listed(list, word))
}

/// The words and numbers of a name in `snake_case`, `kebab-case` or `camelCase`.
pub(crate) fn split(name: &[u8]) -> Vec<&[u8]> {
    let mut words = Vec::new();
    let mut start = run_end(name, 0, |byte| !byte.is_ascii_alphanumeric());
    while start < name.len() {
        let capitals_end = run_end(name, start, |byte| byte.is_ascii_uppercase());
        let letters_end = run_end(name, capitals_end, |byte| byte.is_ascii_lowercase());
        let end = if letters_end == start {
            run_end(name, start, |byte| byte.is_ascii_digit())
        } else if capitals_end - start > 1 && letters_end - capitals_end > 1 {
            // The last capital of `APIKey` starts the next word.
            capitals_end - 1
        } else {
            letters_end
        };
        words.push(&name[start..end]);
        start = run_end(name, end, |byte| !byte.is_ascii_alphanumeric());
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_splits_at_separators_capitals_and_digits() {
        for (name, words) in [
            ("x-api_key", "x api key"),
            ("AWSSecretKeyV2", "AWS Secret Key V 2"),
            ("user[JWTs][0]", "user JWTs 0"),
            ("--", ""),
        ] {
            assert_eq!(split(name.as_bytes()).join(&b' '), words.as_bytes());
        }
    }
}
