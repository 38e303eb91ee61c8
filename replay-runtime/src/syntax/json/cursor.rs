//! Reading JSON a value at a time, knowing where each is.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use super::compactor::Compactor;
use super::grammar::{self, Passed, Problem};
use super::text::{decode_valid, unescape};
use crate::syntax::limits::MAX_DEPTH;

/// The type of a JSON value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "the names are JSON's own")]
pub enum JsonType {
    Object,
    Array,
    String,
    Number,
    Boolean,
    Null,
}

/// What is wrong with a text as JSON, and at which byte.
#[derive(Debug)]
pub struct SyntaxError {
    /// The offset in the text.
    pub at: usize,
    pub(crate) problem: Problem,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.problem {
            Problem::Expected(what) => write!(f, "expected {what}"),
            Problem::TooDeep => write!(f, "nested over {MAX_DEPTH} deep"),
        }
    }
}

/// A string as written, without its quotes.
#[derive(Clone, Copy, Debug)]
pub struct RawString<'a> {
    pub(crate) raw: &'a [u8],
    /// Where `raw` starts in the cursor's text.
    pub(crate) start: usize,
    pub(crate) has_escapes: bool,
}

impl<'a> RawString<'a> {
    /// The content, with its escapes undone.
    pub fn decoded(self) -> Cow<'a, [u8]> {
        if self.has_escapes {
            Cow::Owned(unescape(self.raw))
        } else {
            Cow::Borrowed(self.raw)
        }
    }
}

/// A position in a JSON text, which moves on as values are read.
#[derive(Debug)]
pub struct Cursor<'a> {
    bytes: &'a [u8],
    rest: &'a [u8],
    depth: usize,
    line: usize,
}

impl<'a> Cursor<'a> {
    /// A cursor at the start of a text.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            rest: bytes,
            depth: 0,
            line: 1,
        }
    }

    pub(crate) fn starting_at(bytes: &'a [u8], position: usize) -> Self {
        Self {
            rest: &bytes[position..],
            ..Self::new(bytes)
        }
    }

    pub(crate) fn position(&self) -> usize {
        self.bytes.len() - self.rest.len()
    }

    /// The line that the cursor is on, counting from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Whether only white space is left.
    pub fn at_end(&mut self) -> bool {
        self.skip_space();
        self.rest.is_empty()
    }

    /// The error for something other than `what` at this position.
    pub fn expected(&self, what: &'static str) -> SyntaxError {
        SyntaxError {
            at: self.position(),
            problem: Problem::Expected(what),
        }
    }

    /// The type of the next value. The cursor moves to its first byte.
    pub fn peek(&mut self) -> Result<JsonType, SyntaxError> {
        self.skip_space();
        match self.rest {
            [b'"', ..] => Ok(JsonType::String),
            [b'{', ..] => Ok(JsonType::Object),
            [b'[', ..] => Ok(JsonType::Array),
            [b'-' | b'0'..=b'9', ..] => Ok(JsonType::Number),
            [b't' | b'f', ..] => Ok(JsonType::Boolean),
            [b'n', ..] => Ok(JsonType::Null),
            _ => Err(self.expected("a value")),
        }
    }

    /// Checks the next value and returns its span.
    pub fn value(&mut self) -> Result<Range<usize>, SyntaxError> {
        self.skip_space();
        let start = self.position();
        let passed = grammar::pass_value(self.rest, self.depth, &mut self.line, None);
        self.move_past(passed)?;
        Ok(start..self.position())
    }

    /// Checks the next value as a document of its own, and returns it without white space.
    pub(crate) fn compact(&mut self) -> Result<Vec<u8>, SyntaxError> {
        let mut out = Compactor::new();
        let passed = grammar::pass_value(self.rest, 0, &mut self.line, Some(&mut out));
        self.move_past(passed).map(|()| out.take())
    }

    /// Checks the next string and returns it.
    pub fn string(&mut self) -> Result<RawString<'a>, SyntaxError> {
        self.skip_space();
        let [b'"', content @ ..] = self.rest else {
            return Err(self.expected("a string"));
        };
        let has_escapes = match grammar::skip_plain(content) {
            [b'"', after @ ..] => {
                self.rest = after;
                false
            }
            escaped => self
                .move_past(grammar::pass_string(escaped))
                .map(|()| true)?,
        };
        Ok(RawString {
            raw: &content[..content.len() - self.rest.len() - 1],
            start: self.bytes.len() - content.len(),
            has_escapes,
        })
    }

    /// Checks the next string and adds its content to `out`, in one pass.
    pub(crate) fn decode_string(&mut self, out: &mut Vec<u8>) -> Result<(), SyntaxError> {
        self.skip_space();
        let [b'"', content @ ..] = self.rest else {
            return Err(self.expected("a string"));
        };
        self.move_past(grammar::pass_string(decode_valid(content, out)))
    }

    /// Calls `member` with each key. It must consume the value.
    pub fn object<E: From<SyntaxError>>(
        &mut self,
        mut member: impl FnMut(&mut Self, RawString<'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut more = self.open(b'{', b'}')?;
        while more {
            let key = self.string()?;
            self.colon()?;
            member(self, key)?;
            more = self.advance(b'}')?;
        }
        Ok(())
    }

    /// Calls `element` with each index. It must consume the value.
    pub fn array<E: From<SyntaxError>>(
        &mut self,
        mut element: impl FnMut(&mut Self, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut more = self.open(b'[', b']')?;
        let mut index = 0;
        while more {
            element(self, index)?;
            index += 1;
            more = self.advance(b']')?;
        }
        Ok(())
    }

    fn move_past(&mut self, passed: Passed<'a>) -> Result<(), SyntaxError> {
        let (Ok(rest) | Err((_, rest))) = passed;
        self.rest = rest;
        match passed {
            Ok(_) => Ok(()),
            Err((problem, _)) => Err(SyntaxError {
                at: self.position(),
                problem,
            }),
        }
    }

    /// Enters a container and tells whether it holds anything.
    fn open(&mut self, opening: u8, closing: u8) -> Result<bool, SyntaxError> {
        self.skip_space();
        match self.rest {
            [byte, ..] if *byte == opening && self.depth == MAX_DEPTH => {
                return Err(SyntaxError {
                    at: self.position(),
                    problem: Problem::TooDeep,
                });
            }
            [byte, rest @ ..] if *byte == opening => self.rest = rest,
            _ if opening == b'{' => return Err(self.expected("an object")),
            _ => return Err(self.expected("an array")),
        }
        self.skip_space();
        match self.rest {
            [byte, rest @ ..] if *byte == closing => {
                self.rest = rest;
                Ok(false)
            }
            _ => {
                self.depth += 1;
                Ok(true)
            }
        }
    }

    /// Passes a comma, or leaves the container. Tells whether more follows.
    fn advance(&mut self, closing: u8) -> Result<bool, SyntaxError> {
        self.skip_space();
        match self.rest {
            [b',', rest @ ..] => {
                self.rest = rest;
                Ok(true)
            }
            [byte, rest @ ..] if *byte == closing => {
                self.rest = rest;
                self.depth -= 1;
                Ok(false)
            }
            _ if closing == b'}' => Err(self.expected("`,` or `}`")),
            _ => Err(self.expected("`,` or `]`")),
        }
    }

    fn colon(&mut self) -> Result<(), SyntaxError> {
        self.skip_space();
        let [b':', rest @ ..] = self.rest else {
            return Err(self.expected("`:`"));
        };
        self.rest = rest;
        Ok(())
    }

    fn skip_space(&mut self) {
        if let [0..=b' ', ..] = self.rest {
            self.rest = grammar::skip_space(self.rest, &mut self.line);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_valid(text: &[u8]) -> bool {
        let mut cursor = Cursor::new(text);
        cursor.value().is_ok() && cursor.at_end()
    }

    #[test]
    fn a_document_with_any_one_byte_changed_is_judged_as_serde_json_judges_it() {
        let document =
            br#" {"a": [0, -1.5e+3, true, null], "long key\n": {"\u00e9": false}, "": []}"#;
        for at in 0..document.len() {
            for byte in 0..0x80 {
                let mut text = document.to_vec();
                text[at] = byte;
                let expected = serde_json::from_slice::<serde::de::IgnoredAny>(&text).is_ok();
                assert_eq!(is_valid(&text), expected, "{}", text.escape_ascii());
            }
        }
    }

    #[test]
    fn compacting_keeps_strings_and_numbers_as_written() {
        let mut cursor = Cursor::new(b"{ \"a b\" :\r\n\t[ 1.0 , \"\\u0041 \" ] }");
        assert_eq!(cursor.compact().unwrap(), br#"{"a b":[1.0,"\u0041 "]}"#);
        assert_eq!(cursor.line(), 2);
    }

    #[test]
    fn nesting_stops_at_the_limit() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(is_valid(nested(MAX_DEPTH).as_bytes()));
        let error = Cursor::new(nested(MAX_DEPTH + 1).as_bytes())
            .value()
            .unwrap_err();
        assert_eq!(error.problem, Problem::TooDeep);
    }
}
