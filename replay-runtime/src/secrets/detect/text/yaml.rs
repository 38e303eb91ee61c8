//! What the lines above it say about a line of YAML. Such a body is matched as text, so it has no
//! tree.

use std::ops::Range;

use super::assignments::{Assignment, Notation, is_name_byte};
use crate::secrets::detect::names::{self, Naming, judge_label};
use crate::syntax::{find, run_end, run_start};

/// The values whose names are on another line: above them, or beside them under `name`.
pub(super) fn labelled(text: &[u8]) -> Vec<(Assignment<'_>, Naming)> {
    let mut found = Vec::new();
    let (mut start, mut is_cluster_secret) = (0, None);
    // The column and the name of the secret whose lines these are, and the line before's value.
    let (mut above, mut label) = (None::<(usize, &[u8], Naming)>, &text[..0]);
    for line in text.split_inclusive(|byte| *byte == b'\n') {
        let (rest, offset) = (&text[start..], start);
        start += line.len();
        is_cluster_secret.take_if(|_| line.starts_with(b"---"));
        let is_cluster_secret = *is_cluster_secret.get_or_insert_with(|| {
            let document = &rest[..find(rest, b"\n---").unwrap_or(rest.len())];
            let mut lines = document.split(|byte| *byte == b'\n');
            lines.any(|own| own.trim_ascii() == b"kind: Secret")
        });
        let Some((indent, name, value)) = split_line(line.trim_ascii_end()) else {
            continue;
        };
        above.take_if(|(column, ..)| *column >= indent);
        let (own, naming) = match (name, above) {
            (b"value", _) if !label.is_empty() => (label, judge_label(label)),
            (b"data" | b"stringData", None) if is_cluster_secret => (&name[..0], Naming::Password),
            (_, None) if value.is_empty() => (name, judge_label(name)),
            (_, Some((_, b"", naming))) => (name, naming),
            (b"", Some((_, parent, naming))) => (parent, naming),
            (_, Some(_)) if !names::is_description(name) => (name, Naming::Hint),
            _ => (name, Naming::Harmless),
        };
        label = &line[if matches!(name, b"name" | b"key") {
            value.clone()
        } else {
            0..0
        }];
        if value.is_empty() {
            above = above.or((naming >= Naming::Hint).then_some((indent, own, naming)));
        } else if naming > Naming::Harmless {
            let value = offset + value.start..offset + value.end;
            found.push((Assignment::new(own, value, Notation::Line), naming));
        }
    }
    found
}

/// The column of a line's name, the name unless it is a list's item, and the value without quotes.
fn split_line(line: &[u8]) -> Option<(usize, &[u8], Range<usize>)> {
    let first = run_end(line, 0, |byte| byte == b' ' || byte == b'-');
    let colon = run_end(line, first, |byte| is_name_byte(byte) || byte == b'.');
    let (name, after) = match line[colon..] {
        [b':'] | [b':', b' ', ..] => (&line[first..colon], colon + 1),
        _ if line[..first].ends_with(b"- ") => (&line[..0], first),
        _ => return None,
    };
    let opening = run_end(line, after, |byte| byte == b' ');
    let has_quotes = matches!(line[opening..], [b'"', .., b'"'] | [b'\'', .., b'\'']);
    let quotes = usize::from(has_quotes);
    Some((first, name, opening + quotes..line.len() - quotes))
}

/// The lines of a YAML block scalar, if `value` is the `|` or `>-` that starts one.
pub(super) fn block_scalar(text: &[u8], value: &Range<usize>) -> Option<Range<usize>> {
    let ([b'|' | b'>'] | [b'|' | b'>', b'-' | b'+']) = text[value.clone()] else {
        return None;
    };
    let indent_at = |line: usize| run_end(text, line, |byte| byte == b' ') - line;
    let outer = indent_at(run_start(text, value.start, |byte| byte != b'\n'));
    let start = run_end(text, value.end, |byte| byte.is_ascii_whitespace());
    let inner = start - run_start(text, start, |byte| byte == b' ');
    let mut end = start;
    let mut line = start - inner;
    while inner > outer && line < text.len() && indent_at(line) >= inner {
        let line_end = run_end(text, line, |byte| byte != b'\n');
        end = text[..line_end].trim_ascii_end().len();
        line = line_end + 1;
    }
    (start < end).then_some(start..end)
}
