//! Passing over white space, strings and numbers.

use super::{Cursor, SyntaxError};

/// The bytes that stand for themselves inside a string.
static PLAIN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0x20);
    while byte < 256 {
        table[byte] = byte != b'"' as usize && byte != b'\\' as usize;
        byte += 1;
    }
    table
};

impl Cursor<'_> {
    pub(super) fn skip_space(&mut self) {
        let mut rest = self.rest;
        loop {
            match rest {
                [b' ', b' ', b' ', b' ', b' ', b' ', b' ', b' ', after @ ..] => rest = after,
                [b' ' | b'\r' | b'\t', after @ ..] => rest = after,
                [b'\n', after @ ..] => (rest, self.line) = (after, self.line + 1),
                _ => break,
            }
        }
        if rest.len() == self.rest.len() {
            return;
        }
        if let Some((out, start)) = &mut self.compacting {
            out.extend_from_slice(&self.bytes[*start..self.bytes.len() - self.rest.len()]);
            *start = self.bytes.len() - rest.len();
        }
        self.rest = rest;
    }

    /// Passes the string that starts here and tells whether it has escapes.
    pub(super) fn skip_string(&mut self) -> Result<bool, SyntaxError> {
        let [_, rest @ ..] = self.rest else { return Err(self.expected("a string")) };
        let (mut rest, mut has_escapes) = (rest, false);
        loop {
            rest = skip_plain(rest);
            match rest {
                [b'"', after @ ..] => {
                    self.rest = after;
                    return Ok(has_escapes);
                }
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', after @ ..] => rest = after,
                [b'\\', b'u', a, b, c, d, after @ ..] if [a, b, c, d].iter().all(|digit| digit.is_ascii_hexdigit()) => {
                    rest = after;
                }
                _ => {
                    self.rest = rest;
                    return Err(self.expected(if rest.starts_with(b"\\") {
                        "a valid escape"
                    } else {
                        "a closing quote"
                    }));
                }
            }
            has_escapes = true;
        }
    }

    pub(super) fn skip_number(&mut self) -> Result<(), SyntaxError> {
        if let [b'-', rest @ ..] = self.rest {
            self.rest = rest;
        }
        match self.rest {
            [b'0', rest @ ..] => self.rest = rest,
            _ => self.skip_digits()?,
        }
        if let [b'.', rest @ ..] = self.rest {
            self.rest = rest;
            self.skip_digits()?;
        }
        if let [b'e' | b'E', b'+' | b'-', rest @ ..] | [b'e' | b'E', rest @ ..] = self.rest {
            self.rest = rest;
            self.skip_digits()?;
        }
        Ok(())
    }

    fn skip_digits(&mut self) -> Result<(), SyntaxError> {
        let [b'0'..=b'9', ..] = self.rest else { return Err(self.expected("a digit")) };
        while let [b'0'..=b'9', rest @ ..] = self.rest {
            self.rest = rest;
        }
        Ok(())
    }
}

/// What follows the bytes that need no escape.
pub(in crate::body::json) fn skip_plain(mut rest: &[u8]) -> &[u8] {
    while let [byte, after @ ..] = rest {
        if !PLAIN[*byte as usize] {
            break;
        }
        rest = after;
    }
    rest
}
