//! Cutting SQL into tokens, by Postgres's lexical rules. Nothing here knows the grammar.

use crate::syntax::run_end;

/// One token. Comments and white space are not tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token<'a> {
    /// A keyword, a name or a number.
    Word(&'a str),
    /// A name in double quotes, without them.
    Quoted(&'a str),
    /// A string as it is written, without its quotes, and where that starts in the SQL.
    Text { start: usize, written: &'a str },
    /// `$1` is `Parameter(1)`.
    Parameter(usize),
    /// An operator or a punctuation mark.
    Symbol(&'a str),
}

impl<'a> Token<'a> {
    pub(crate) fn is(&self, keyword: &str) -> bool {
        matches!(self, Self::Word(word) if word.eq_ignore_ascii_case(keyword))
    }

    pub(crate) fn is_any(&self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.is(keyword))
    }

    pub(crate) fn name(&self) -> Option<&'a str> {
        match self {
            Self::Word(name) | Self::Quoted(name) => Some(name),
            _ => None,
        }
    }
}

/// The statements among `tokens`, without the empty ones.
pub(crate) fn statements<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    tokens
        .split(|token| matches!(token, Token::Symbol(";")))
        .filter(|statement| !statement.is_empty())
}

/// The tokens of `sql`. A string or a comment that is not closed runs to the end.
pub(crate) fn tokens(sql: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut at = 0;
    while at < sql.len() {
        let (token, end) = token_at(sql, at);
        tokens.extend(token);
        at = end;
    }
    tokens
}

/// Likewise, but a comment that starts with `opening` is read as if it were SQL.
pub(super) fn tokens_with<'a>(sql: &'a str, opening: &str) -> Vec<Token<'a>> {
    let mut tokens = Vec::new();
    let mut at = 0;
    while at < sql.len() {
        let (token, end) = token_at(sql, at);
        tokens.extend(token);
        if token.is_none()
            && let Some(inner) = sql[at..end].strip_prefix(opening)
        {
            let inner = self::tokens(inner.trim_end_matches("*/")).into_iter();
            tokens.extend(inner.filter(|own| !matches!(own, Token::Text { .. })));
        }
        at = end;
    }
    tokens
}

/// `sql` without its comments, and with a space only where two tokens would run together.
/// A planner's hint, `/*+ … */`, stays.
pub(super) fn compact(sql: &str) -> String {
    let is_wordy = |byte: u8| is_word_byte(byte) || b"'\"$".contains(&byte);
    let is_operator = |byte: u8| b"*/<>=~!@#%^&|`?:".contains(&byte);
    let mut compact = String::with_capacity(sql.len());
    let mut follows_gap = false;
    let mut at = 0;
    while at < sql.len() {
        let (token, end) = token_at(sql, at);
        let text = &sql[at..end.min(sql.len())];
        let is_gap = token.is_none() && !text.starts_with("/*+") && !text.starts_with('$');
        if !is_gap {
            if let Some(last) = compact.bytes().next_back().filter(|_| follows_gap) {
                let first = text.as_bytes()[0];
                if (is_wordy(last) && is_wordy(first)) || (is_operator(last) && is_operator(first))
                {
                    compact.push(' ');
                }
            }
            compact.push_str(text);
        }
        follows_gap = is_gap;
        at = end;
    }
    compact
}

/// Where the comments of `sql` are.
pub(super) fn comments(sql: &str) -> Vec<std::ops::Range<usize>> {
    let mut comments = Vec::new();
    let mut at = 0;
    while at < sql.len() {
        let (token, end) = token_at(sql, at);
        if token.is_none() && matches!(sql.as_bytes()[at], b'-' | b'/') {
            comments.push(at..end);
        }
        at = end;
    }
    comments
}

/// The token that starts at `at`, unless that is space or a comment, and where it ends.
fn token_at(sql: &str, at: usize) -> (Option<Token<'_>>, usize) {
    let bytes = sql.as_bytes();
    let text = |start, end| {
        let written = &sql[start..end];
        Some(Token::Text { start, written })
    };
    match &bytes[at..] {
        [byte, ..] if byte.is_ascii_whitespace() => (None, at + 1),
        [b'-', b'-', ..] => (None, run_end(bytes, at, |byte| !b"\r\n".contains(&byte))),
        [b'/', b'*', ..] => (None, comment_end(bytes, at)),
        [b'\'', ..] => {
            let end = closing_quote(bytes, at, None);
            (text(at + 1, end), end + 1)
        }
        [b'e' | b'E', b'\'', ..] => {
            let end = closing_quote(bytes, at + 1, Some(b'\\'));
            (text(at + 2, end), end + 1)
        }
        [b'"', ..] => {
            let end = closing_quote(bytes, at, None);
            (Some(Token::Quoted(&sql[at + 1..end])), end + 1)
        }
        [b'$', b'0'..=b'9', ..] => {
            let end = run_end(bytes, at + 1, |byte| byte.is_ascii_digit());
            (sql[at + 1..end].parse().ok().map(Token::Parameter), end)
        }
        [b'$', ..] => {
            let tag_end = run_end(bytes, at + 1, is_word_byte);
            if bytes.get(tag_end) != Some(&b'$') {
                return (Some(Token::Symbol("$")), at + 1);
            }
            let tag = &sql[at..=tag_end];
            let start = tag_end + 1;
            let end = sql[start..].find(tag).map_or(sql.len(), |end| start + end);
            (text(start, end), end + tag.len())
        }
        [byte, ..] if is_word_byte(*byte) => {
            let end = run_end(bytes, at, |byte| is_word_byte(byte) || byte == b'$');
            (Some(Token::Word(&sql[at..end])), end)
        }
        _ => {
            let end = run_end(bytes, at, |byte| b"<>=!".contains(&byte)).max(at + 1);
            (Some(Token::Symbol(&sql[at..end])), end)
        }
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Where the quote at `opening` is closed. A doubled quote does not close it.
fn closing_quote(bytes: &[u8], opening: usize, escape: Option<u8>) -> usize {
    let quote = bytes[opening];
    let mut at = opening + 1;
    while let Some(&byte) = bytes.get(at) {
        if Some(byte) == escape || (byte == quote && bytes.get(at + 1) == Some(&quote)) {
            at += 2;
        } else if byte == quote {
            return at;
        } else {
            at += 1;
        }
    }
    bytes.len()
}

/// Block comments nest.
fn comment_end(bytes: &[u8], mut at: usize) -> usize {
    let mut depth = 0_usize;
    loop {
        match &bytes[at..] {
            [] => return at,
            [b'*', b'/', ..] if depth == 1 => return at + 2,
            [b'*', b'/', ..] => {
                depth -= 1;
                at += 2;
            }
            [b'/', b'*', ..] => {
                depth += 1;
                at += 2;
            }
            _ => at += 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_and_comments_hide_what_is_in_them() {
        let sql = r#"select 'a;''b', e'\';', $x$;$$;$x$, ";" /* ; /* ; */ ; */ -- ;
            from t where a>=$12; commit"#;
        let tokens = tokens(sql);
        assert_eq!(statements(&tokens).count(), 2);
        let texts = tokens.iter().filter_map(|token| match token {
            Token::Text { written, .. } => Some(*written),
            _ => None,
        });
        assert_eq!(texts.collect::<Vec<_>>(), ["a;''b", r"\';", ";$$;"]);
        assert!(tokens.contains(&Token::Symbol(">=")));
        assert!(tokens.contains(&Token::Parameter(12)));
    }

    #[test]
    fn any_start_of_a_statement_has_tokens() {
        let sql = r#"sélect e'\é', $é$ é $é$, "é""", /* é /* */ */ $ $9999999999999999999999"#;
        for (end, _) in sql.char_indices().skip(1) {
            assert!(!tokens(&sql[..end]).is_empty());
        }
    }
}
