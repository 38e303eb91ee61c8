//! JSON's grammar, in one loop. It uses slice patterns, as iterators and `?` are slow when unoptimised.

use super::compacted::Compacted;

/// How deep arrays and objects may nest.
pub(crate) const MAX_DEPTH: usize = 100;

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

/// Passes one value that stands `outer_depth` deep. Counts its lines, and copies it to `out` without white space.
pub(super) fn pass_value<'a>(
    text: &'a [u8],
    outer_depth: usize,
    line: &mut usize,
    mut out: Option<&mut Compacted>,
) -> Passed<'a> {
    // `objects` has a bit for each open container, which is set if that is an object.
    let (mut rest, mut uncopied, mut due, mut depth, mut objects) =
        (text, text, Due::Value, 0, 0_u128);
    loop {
        match (rest, due) {
            ([b' ' | b'\n' | b'\r' | b'\t', ..], _) => {
                let after = skip_space(rest, line);
                if let Some(out) = &mut out {
                    out.push(uncopied, uncopied.len() - rest.len());
                }
                (rest, uncopied) = (after, after);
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
            // The commonest space needs no search for its end.
            ([b':', b' ', after @ ..], Due::Colon) => {
                if let Some(out) = &mut out {
                    out.push(uncopied, uncopied.len() - after.len() - 1);
                }
                (rest, uncopied, due) = (after, after, Due::Value);
                continue;
            }
            ([b':', after @ ..], Due::Colon) | ([b',', after @ ..], Due::MoreElements) => {
                (rest, due) = (after, Due::Value);
                continue;
            }
            ([b',', after @ ..], Due::MoreMembers) => {
                (rest, due) = (after, Due::Key);
                continue;
            }
            ([opening @ (b'{' | b'['), after @ ..], Due::Value | Due::FirstElement) => {
                if outer_depth + depth == MAX_DEPTH {
                    return Err((Problem::TooDeep, rest));
                }
                let is_object = *opening == b'{';
                (rest, depth, objects) = (after, depth + 1, objects << 1 | is_object as u128);
                due = if is_object {
                    Due::FirstKey
                } else {
                    Due::FirstElement
                };
                continue;
            }
            ([b'}', after @ ..], Due::FirstKey | Due::MoreMembers)
            | ([b']', after @ ..], Due::FirstElement | Due::MoreElements) => {
                (rest, depth, objects) = (after, depth - 1, objects >> 1);
            }
            (_, Due::Value | Due::FirstElement) => {
                rest = match rest {
                    [b'"', content @ ..] => match skip_plain(content) {
                        [b'"', after @ ..] => after,
                        escaped => pass_string(escaped)?,
                    },
                    [b'-' | b'0'..=b'9', ..] => pass_number(rest)?,
                    [b't', b'r', b'u', b'e', after @ ..] | [b'n', b'u', b'l', b'l', after @ ..] => {
                        after
                    }
                    [b'f', b'a', b'l', b's', b'e', after @ ..] => after,
                    _ => return expected("a value", rest),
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
pub(super) fn skip_plain(mut rest: &[u8]) -> &[u8] {
    const ONES: u64 = u64::MAX / 255;
    // Eight bytes at a time: subtracting sets the top bit of the first control character, quote or backslash.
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
