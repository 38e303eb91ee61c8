//! JSON's grammar, in one loop. It uses slice patterns, since iterators are slow when unoptimised.

use super::compactor::Compactor;
use crate::syntax::limits::MAX_DEPTH;

/// Why a text is not JSON that can be read.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Problem {
    Expected(&'static str),
    TooDeep,
}

/// What follows the text that was passed, or the problem and what is left from there on.
pub(super) type Passed<'a> = Result<&'a [u8], (Problem, &'a [u8])>;

/// What the grammar allows next.
#[derive(Clone, Copy)]
enum Due {
    Value,
    FirstElement,
    Key,
    FirstKey,
    Colon,
    MoreElements,
    MoreMembers,
}

/// Passes one value that is `outer_depth` deep. Counts its lines, and copies it to `out` without
/// white space.
pub(super) fn pass_value<'a>(
    text: &'a [u8],
    outer_depth: usize,
    line: &mut usize,
    mut out: Option<&mut Compactor>,
) -> Passed<'a> {
    let mut rest = text;
    let mut uncopied = text;
    let mut due = Due::Value;
    let mut depth = 0;
    // A bit for each open container, which is set if that is an object.
    let mut objects = 0_u128;
    loop {
        match (rest, due) {
            ([b' ' | b'\n' | b'\r' | b'\t', ..], _) => {
                let after = skip_space(rest, line);
                if let Some(out) = &mut out {
                    out.push(uncopied, uncopied.len() - rest.len());
                }
                rest = after;
                uncopied = after;
                continue;
            }
            ([b'"', content @ ..], Due::Key | Due::FirstKey) => {
                rest = match skip_plain(content) {
                    [b'"', after @ ..] => after,
                    escaped => pass_string(escaped)?,
                };
                due = Due::Colon;
                continue;
            }
            ([b':', after @ ..], Due::Colon) | ([b',', after @ ..], Due::MoreElements) => {
                rest = after;
                due = Due::Value;
                continue;
            }
            ([b',', after @ ..], Due::MoreMembers) => {
                rest = after;
                due = Due::Key;
                continue;
            }
            ([opening @ (b'{' | b'['), after @ ..], Due::Value | Due::FirstElement) => {
                if outer_depth + depth == MAX_DEPTH {
                    return Err((Problem::TooDeep, rest));
                }
                let is_object = *opening == b'{';
                rest = after;
                depth += 1;
                objects = objects << 1 | is_object as u128;
                due = if is_object {
                    Due::FirstKey
                } else {
                    Due::FirstElement
                };
                continue;
            }
            ([b'}', after @ ..], Due::FirstKey | Due::MoreMembers)
            | ([b']', after @ ..], Due::FirstElement | Due::MoreElements) => {
                rest = after;
                depth -= 1;
                objects >>= 1;
            }
            (_, Due::Value | Due::FirstElement) => {
                rest = match rest {
                    [b'"', content @ ..] => match skip_plain(content) {
                        [b'"', after @ ..] => after,
                        escaped => pass_string(escaped)?,
                    },
                    [b'-' | b'0'..=b'9', ..] => pass_number(rest)?,
                    _ => pass_literal(rest)?,
                }
            }
            (_, Due::Key | Due::FirstKey) => return expected("a string", rest),
            (_, Due::Colon) => return expected("`:`", rest),
            (_, Due::MoreElements) => return expected("`,` or `]`", rest),
            (_, Due::MoreMembers) => return expected("`,` or `}`", rest),
        }
        // A value has ended.
        if depth == 0 {
            if let Some(out) = out {
                out.push(uncopied, uncopied.len() - rest.len());
            }
            return Ok(rest);
        }
        due = if objects & 1 == 1 {
            Due::MoreMembers
        } else {
            Due::MoreElements
        };
    }
}

fn expected<'a>(what: &'static str, rest: &'a [u8]) -> Passed<'a> {
    Err((Problem::Expected(what), rest))
}

/// Passes what is left of a string, and its closing quote.
pub(super) fn pass_string(mut rest: &[u8]) -> Passed<'_> {
    loop {
        rest = match skip_plain(rest) {
            [b'"', after @ ..] => return Ok(after),
            [
                b'\\',
                b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't',
                after @ ..,
            ] => after,
            [b'\\', b'u', a, b, c, d, after @ ..]
                if [a, b, c, d].iter().all(|digit| digit.is_ascii_hexdigit()) =>
            {
                after
            }
            stop @ [b'\\', ..] => return expected("a valid escape", stop),
            stop => return expected("a closing quote", stop),
        }
    }
}

fn pass_literal(text: &[u8]) -> Passed<'_> {
    let literal: &[u8] = match text {
        [b't', ..] => b"true",
        [b'f', ..] => b"false",
        _ => b"null",
    };
    if !text.starts_with(literal) {
        return expected("a value", text);
    }
    Ok(&text[literal.len()..])
}

fn pass_number(text: &[u8]) -> Passed<'_> {
    let ([b'-', digits @ ..] | digits) = text;
    let mut passed = if let [b'0', rest @ ..] = digits {
        Ok(rest)
    } else {
        pass_digits(digits)
    };
    if let Ok([b'.', rest @ ..]) = passed {
        passed = pass_digits(rest);
    }
    if let Ok([b'e' | b'E', b'+' | b'-', rest @ ..] | [b'e' | b'E', rest @ ..]) = passed {
        passed = pass_digits(rest);
    }
    passed
}

fn pass_digits(mut rest: &[u8]) -> Passed<'_> {
    let [b'0'..=b'9', ..] = rest else {
        return expected("a digit", rest);
    };
    while let [b'0'..=b'9', after @ ..] = rest {
        rest = after;
    }
    Ok(rest)
}

/// What follows white space. Indentation is most of a cassette, so it is passed in long strides.
pub(super) fn skip_space<'a>(mut rest: &'a [u8], line: &mut usize) -> &'a [u8] {
    loop {
        rest = match rest {
            [b'!'..=u8::MAX, ..] => return rest,
            [b' ', b' ', b' ', b' ', b' ', b' ', b' ', b' ', after @ ..] => after,
            [b' ', b' ', after @ ..] | [b' ' | b'\r' | b'\t', after @ ..] => after,
            [b'\n', after @ ..] => {
                *line += 1;
                after
            }
            _ => return rest,
        }
    }
}

/// What follows the bytes that need no escape.
///
/// A speed-up: it tests eight bytes at a time, as one word. Subtracting from each byte sets the top
/// bit of the first that is a control character, a quote or a backslash.
pub(super) fn skip_plain(mut rest: &[u8]) -> &[u8] {
    const ONES: u64 = u64::MAX / 255;
    while let [a, b, c, d, e, f, g, h, after @ ..] = rest {
        let word = u64::from_le_bytes([*a, *b, *c, *d, *e, *f, *g, *h]);
        let controls_and_quotes = (word ^ (ONES * 2)).wrapping_sub(ONES * 0x21);
        let backslashes = (word ^ (ONES * b'\\' as u64)).wrapping_sub(ONES);
        let stops = (controls_and_quotes | backslashes) & !word & (ONES * 0x80);
        if stops != 0 {
            return &rest[stops.trailing_zeros() as usize / 8..];
        }
        rest = after;
    }
    while let [b']'..=u8::MAX | b'#'..=b'[' | b' '..=b'!', after @ ..] = rest {
        rest = after;
    }
    rest
}
