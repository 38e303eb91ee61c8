//! What the lines around it say about a line of YAML. Such a body is matched as text, so it has no
//! tree.

use std::ops::Range;

use super::assignments::{Assignment, Notation, is_name_byte};
use crate::secrets::detect::names::{self, Naming, judge_label};
use crate::syntax::{run_end, run_start};

/// A line of the form `name: value`.
struct Line<'t> {
    /// The column of the name.
    indent: usize,
    /// It is empty for a list's item.
    name: &'t [u8],
    /// Without quotes. It is empty if a block follows.
    value: Range<usize>,
}

/// The values whose names are on another line: beside them under `name`, or above them.
pub(super) fn labelled(text: &[u8]) -> Vec<(Assignment<'_>, Naming)> {
    let mut found = Vec::new();
    if text.contains(&b'\n') && text.contains(&b':') && names::may_be_in(text) {
        for document in documents(text) {
            label_lines(text, &document, &mut found);
        }
    }
    found
}

fn label_lines<'t>(text: &'t [u8], lines: &[Line<'t>], found: &mut Vec<(Assignment<'t>, Naming)>) {
    let value = |line: &Line<'t>| &text[line.value.clone()];
    let is_secret_kind = |line: &Line<'t>| value(line) == b"Secret" && line.name == b"kind";
    let is_cluster_secret = lines.iter().any(is_secret_kind);
    let mut parents = Vec::<&Line<'_>>::new();
    let mut previous = None::<&Line<'_>>;
    for line in lines {
        parents.truncate(parents.partition_point(|parent| parent.indent < line.indent));
        let parent = parents.last().map_or(&b""[..], |parent| parent.name);
        let label = previous
            .filter(|own| own.indent == line.indent && matches!(own.name, b"name" | b"key"));
        let (name, naming) = match (line.name, label) {
            (b"value", Some(label)) => (value(label), judge_label(value(label))),
            (b"", _) => (parent, judge_label(parent)),
            (name, _) if is_cluster_secret && matches!(parent, b"data" | b"stringData") => {
                (name, Naming::Password)
            }
            (name, _) if judge_label(parent) >= Naming::Hint && !names::is_description(name) => {
                (name, Naming::Hint)
            }
            (name, _) => (name, Naming::Harmless),
        };
        if line.value.is_empty() {
            parents.push(line);
        } else if naming > Naming::Harmless {
            let assignment = Assignment::new(name, line.value.clone(), Notation::Line);
            found.push((assignment, naming));
        }
        previous = Some(line);
    }
}

/// The lines with names, for each document of a stream.
fn documents(text: &[u8]) -> Vec<Vec<Line<'_>>> {
    let mut documents = Vec::new();
    let mut lines = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let end = run_end(text, start, |byte| byte != b'\n');
        if text[start..end].trim_ascii_end() == b"---" {
            documents.push(std::mem::take(&mut lines));
        }
        lines.extend(last_line(&text[..end], start));
        start = end + 1;
    }
    documents.push(lines);
    documents
}

/// The line that goes from `start` to the end of `text`, if it has a name or is a list's item.
fn last_line(text: &[u8], start: usize) -> Option<Line<'_>> {
    let first = run_end(text, start, |byte| byte == b' ' || byte == b'-');
    let colon = run_end(text, first, |byte| is_name_byte(byte) || byte == b'.');
    let (name, after) = match text[colon..] {
        [b':'] | [b':', b' ' | b'\r', ..] => (&text[first..colon], colon + 1),
        _ if text[start..first].ends_with(b"- ") => (&text[..0], first),
        _ => return None,
    };
    let opening = run_end(text, after, |byte| byte.is_ascii_whitespace());
    let end = text.trim_ascii_end().len().max(opening);
    let value = match text[opening..end] {
        [b'"', .., b'"'] | [b'\'', .., b'\''] => opening + 1..end - 1,
        _ => opening..end,
    };
    Some(Line {
        indent: first - start,
        name,
        value,
    })
}

/// The lines of a YAML block scalar, if `value` is the `|` or `>-` that starts one.
pub(crate) fn block_scalar(text: &[u8], value: &Range<usize>) -> Option<Range<usize>> {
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
