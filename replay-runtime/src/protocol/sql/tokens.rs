//! Cutting SQL into tokens, by a database's lexical rules. Nothing here knows the grammar.

use std::ops::Range;

use crate::syntax::run_end;

/// Whose SQL it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Postgres,
    /// MySQL and MariaDB.
    MySql,
}

/// One token. Comments and white space are not tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token<'a> {
    /// A keyword, a name or a number.
    Word(&'a str),
    /// A name in double quotes, or in MySQL's backticks, without them.
    Quoted(&'a str),
    /// A string as it is written, without its quotes, and where that starts in the SQL.
    Text { start: usize, written: &'a str },
    /// `$1` is `Parameter(1)`, and so is MySQL's first `?`.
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

impl Dialect {
    /// The `protocol` of its entries. The plain names are left to those who have given them to a
    /// protocol of their own.
    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::Postgres => "postgres-wire",
            Self::MySql => "mysql-wire",
        }
    }

    /// The tokens of `sql`. A string or a comment that is not closed runs to the end.
    pub(crate) fn tokens(self, sql: &str) -> Vec<Token<'_>> {
        self.tokens_with(sql, None)
    }

    /// Likewise, but a comment that starts with `opening` is read as if it were SQL.
    pub(super) fn tokens_with<'a>(self, sql: &'a str, opening: Option<&str>) -> Vec<Token<'a>> {
        let mut tokens = Vec::new();
        let (mut at, mut marks) = (0, 0);
        while at < sql.len() {
            let (token, end) = self.token_at(sql, at);
            match (token, opening) {
                (Some(Token::Symbol("?")), _) if self == Self::MySql => {
                    marks += 1;
                    tokens.push(Token::Parameter(marks));
                }
                (Some(token), _) => tokens.push(token),
                (None, Some(opening)) if sql[at..end].starts_with(opening) => {
                    let inner = sql[at + opening.len()..end].trim_end_matches("*/");
                    // Whichever the database, such a comment has its names in double quotes.
                    let inner = Self::Postgres.tokens(inner).into_iter();
                    tokens.extend(inner.filter(|own| !matches!(own, Token::Text { .. })));
                }
                (None, _) => {}
            }
            at = end;
        }
        tokens
    }

    /// `sql` without its comments, and with a space only where two tokens would run together. A
    /// planner's hint, `/*+ … */`, stays.
    pub(super) fn compact(self, sql: &str) -> String {
        let is_wordy = |byte: u8| is_word_byte(byte) || b"'\"$".contains(&byte);
        let is_operator = |byte: u8| b"*/<>=~!@#%^&|`?:".contains(&byte);
        let mut compact = String::with_capacity(sql.len());
        let mut follows_gap = false;
        let mut at = 0;
        while at < sql.len() {
            let (token, end) = self.token_at(sql, at);
            let text = &sql[at..end.min(sql.len())];
            let is_gap = token.is_none() && !text.starts_with("/*+") && !text.starts_with('$');
            if !is_gap {
                if let Some(last) = compact.bytes().next_back().filter(|_| follows_gap) {
                    let first = text.as_bytes()[0];
                    // In MySQL `a = ?` is `a=?`.
                    let is_mark = self == Self::MySql && (first == b'?' || last == b'?');
                    if (is_wordy(last) && is_wordy(first))
                        || (is_operator(last) && is_operator(first) && !is_mark)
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
    pub(super) fn comments(self, sql: &str) -> Vec<Range<usize>> {
        let mut comments = Vec::new();
        let mut at = 0;
        while at < sql.len() {
            let (token, end) = self.token_at(sql, at);
            if token.is_none() && matches!(sql.as_bytes()[at], b'-' | b'/' | b'#') {
                comments.push(at..end);
            }
            at = end;
        }
        comments
    }

    /// The token that starts at `at`, unless that is space or a comment, and where it ends.
    fn token_at(self, sql: &str, at: usize) -> (Option<Token<'_>>, usize) {
        match self {
            Self::Postgres => postgres_token_at(sql, at),
            Self::MySql => mysql_token_at(sql, at).unwrap_or_else(|| postgres_token_at(sql, at)),
        }
    }
}

/// `None` where MySQL reads what Postgres does.
fn mysql_token_at(sql: &str, at: usize) -> Option<(Option<Token<'_>>, usize)> {
    let bytes = sql.as_bytes();
    let symbol = |length: usize| (Some(Token::Symbol(&sql[at..at + length])), at + length);
    Some(match &bytes[at..] {
        [b'-', b'-', next, ..] if *next > b' ' => symbol(1),
        [b'#', ..] => (None, run_end(bytes, at, |byte| byte != b'\n')),
        // The server runs what such a comment holds.
        [b'/', b'*', b'!', ..] | [b'/', b'*', b'M', b'!', ..] => symbol(2),
        [b'/', b'*', ..] => {
            let end = sql[at + 2..].find("*/");
            (None, end.map_or(sql.len(), |end| at + end + 4))
        }
        [b'\'' | b'"', ..] => {
            let (start, end) = (at + 1, closing_quote(bytes, at, Some(b'\\')));
            let written = &sql[start..end];
            (Some(Token::Text { start, written }), end + 1)
        }
        [b'`', ..] => {
            let end = closing_quote(bytes, at, None);
            (Some(Token::Quoted(&sql[at + 1..end])), end + 1)
        }
        // A variable is one word with its signs: `@total`, `@@time_zone`.
        [b'@' | b'$' | b'e' | b'E', ..] => {
            let name = run_end(bytes, at, |byte| byte == b'@');
            let end = run_end(bytes, name, |byte| is_word_byte(byte) || byte == b'$');
            (Some(Token::Word(&sql[at..end])), end)
        }
        _ => return None,
    })
}

fn postgres_token_at(sql: &str, at: usize) -> (Option<Token<'_>>, usize) {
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

    fn tokens(sql: &str) -> Vec<Token<'_>> {
        Dialect::Postgres.tokens(sql)
    }

    #[test]
    fn mysql_has_its_own_quotes_comments_and_parameters() {
        let text = |start, written| Token::Text { start, written };
        assert_eq!(
            Dialect::MySql.tokens("`a?` \"b\\\"\" ? # ?\n1--? /* /* */ @x -- ?"),
            [
                Token::Quoted("a?"),
                text(6, "b\\\""),
                Token::Parameter(1),
                Token::Word("1"),
                Token::Symbol("-"),
                Token::Symbol("-"),
                Token::Parameter(2),
                Token::Word("@x"),
            ]
        );
        let compact = |sql| Dialect::MySql.compact(sql);
        assert_eq!(compact("a = ? # why"), compact("a=?"));
        assert_ne!(compact("a /*!50000 , b */"), compact("a"));
    }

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
