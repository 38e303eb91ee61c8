//! White space between tokens.

use super::cursor::Cursor;
use super::grammar::skip_plain;
use crate::syntax::limits::MAX_BODY;

/// A way that servers commonly space JSON.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Compact,
    /// One line, with a space after each `,` and `:`.
    Spaced,
    Indent2,
    Indent4,
    Tabs,
}

impl Style {
    pub(crate) const ALL: [Self; 5] = [
        Self::Compact,
        Self::Spaced,
        Self::Indent2,
        Self::Indent4,
        Self::Tabs,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Compact => "compact",
            Self::Spaced => "spaced",
            Self::Indent2 => "indent-2",
            Self::Indent4 => "indent-4",
            Self::Tabs => "tabs",
        }
    }

    /// The only style that `json`, which has white space between its tokens, could be in.
    pub(crate) fn guess(json: &[u8]) -> Self {
        match json {
            [_, b'\n', b'\t', ..] => Self::Tabs,
            [_, b'\n', b' ', b' ', b' ', ..] => Self::Indent4,
            [_, b'\n', ..] => Self::Indent2,
            _ => Self::Spaced,
        }
    }
}

/// Writes valid, compact JSON in `style`, as if it were `depth` levels in. It stops once it is
/// past the body limit.
pub(crate) fn lay_out(compact: &[u8], style: Style, depth: usize, out: &mut Vec<u8>) {
    let unit: &[u8] = match style {
        Style::Compact => return out.extend_from_slice(compact),
        Style::Spaced => b"",
        Style::Indent2 => b"  ",
        Style::Indent4 => b"    ",
        Style::Tabs => b"\t",
    };
    let mut line_start = if unit.is_empty() {
        Vec::new()
    } else {
        [b"\n", &unit.repeat(depth)[..]].concat()
    };
    let limit = out.len() + MAX_BODY;
    let mut rest = compact;
    let mut uncopied = compact;
    loop {
        let (after, space): (&[u8], &[u8]) = match rest {
            [] => return out.extend_from_slice(uncopied),
            [b'"', content @ ..] => (after_string(content), b""),
            [b'{', b'}', after @ ..] | [b'[', b']', after @ ..] => (after, b""),
            [b':', after @ ..] => (after, b" "),
            [b',', after @ ..] => (after, if unit.is_empty() { b" " } else { &line_start }),
            [b'{' | b'[', after @ ..] => {
                line_start.extend_from_slice(unit);
                (after, &line_start)
            }
            [b'}' | b']', after @ ..] => {
                line_start.truncate(line_start.len().saturating_sub(unit.len()));
                out.extend_from_slice(&uncopied[..uncopied.len() - rest.len()]);
                out.extend_from_slice(&line_start);
                uncopied = rest;
                (after, b"")
            }
            [_, after @ ..] => (after, b""),
        };
        if let [_, ..] = space {
            out.extend_from_slice(&uncopied[..uncopied.len() - after.len()]);
            out.extend_from_slice(space);
            uncopied = after;
            if out.len() > limit {
                return;
            }
        }
        rest = after;
    }
}

/// `json` indented for a reader, unless it is not JSON or would be past the body limit.
pub fn indented(json: &str) -> Option<String> {
    let mut cursor = Cursor::new(json.as_bytes());
    let compact = cursor.compact().ok().filter(|_| cursor.at_end())?;
    let mut out = Vec::new();
    lay_out(&compact, Style::Indent2, 0, &mut out);
    String::from_utf8(out)
        .ok()
        .filter(|text| text.len() <= MAX_BODY)
}

fn after_string(mut content: &[u8]) -> &[u8] {
    loop {
        match skip_plain(content) {
            [b'\\', _, after @ ..] => content = after,
            [_, after @ ..] => return after,
            [] => return &[],
        }
    }
}
