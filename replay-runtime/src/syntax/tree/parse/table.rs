//! CSV (RFC 4180): a list of rows, whose cells are named by the first.

use std::ops::Range;

use crate::syntax::limits::MAX_TABLE;
use crate::syntax::search::{is_text, without_bom};
use crate::syntax::tree::builder::{ParseError, Slot, TreeBuilder};
use crate::syntax::tree::document::{NodeKind, NodeRole};
use crate::syntax::tree::quoting::Quoting;

/// A value's span without its quotes, and how it is written.
type Cell = (Range<usize>, Quoting);

pub(super) fn parse(tree: &mut TreeBuilder<'_>, mut separator: u8) -> Result<(), ParseError> {
    let text = tree.text;
    let mut at = text.len() - without_bom(text).len();
    if text.len() > MAX_TABLE
        || !is_text(text)
        || matches!(text[at..], [] | [b'{' | b'[' | b'<', ..])
    {
        return Err(ParseError::Malformed);
    }
    // Where a comma marks decimals, spreadsheets write semicolons.
    let first_line = text.split(|byte| *byte == b'\n').next().unwrap_or(text);
    if !first_line.contains(&separator) && first_line.contains(&b';') {
        separator = b';';
    }
    let names = row(text, &mut at, separator);
    tree.open(Slot::content(0), NodeKind::Array, 0)?;
    let mut index = 0;
    while at < text.len() {
        tree.open(
            Slot::indexed(NodeRole::Item, index, at),
            NodeKind::Object,
            at,
        )?;
        for (column, (span, quoting)) in row(text, &mut at, separator).into_iter().enumerate() {
            let slot = match names.get(column) {
                Some((name, _)) => Slot::written(NodeRole::Member, trimmed(text, name), span.start),
                None => Slot::indexed(NodeRole::Item, column, span.start),
            };
            tree.value(slot, NodeKind::String, quoting, span);
        }
        tree.close(at);
        index += 1;
    }
    tree.close(text.len());
    // With no row below it, the first is only text.
    if index == 0 {
        Err(ParseError::Malformed)
    } else {
        Ok(())
    }
}

fn trimmed(text: &[u8], span: &Range<usize>) -> Range<usize> {
    let start = span.end - text[span.clone()].trim_ascii_start().len();
    start..start + text[span.clone()].trim_ascii().len()
}

/// Reads up to the start of the next row. A quote that is never closed takes all that is left.
fn row(text: &[u8], at: &mut usize, separator: u8) -> Vec<Cell> {
    let mut cells = Vec::new();
    loop {
        let (start, mut rest) = (*at, *at);
        let quoted = (text.get(start) == Some(&b'"')).then(|| {
            rest = closing_quote(text, start + 1);
            start + 1..rest
        });
        let length = memchr::memchr3(separator, b'\r', b'\n', &text[rest..]);
        let end = length.map_or(text.len(), |length| rest + length);
        cells.push(quoted.map_or((start..end, Quoting::Verbatim), |span| {
            (span, Quoting::Doubled)
        }));
        *at = text.len().min(
            end + if text[end..].starts_with(b"\r\n") {
                2
            } else {
                1
            },
        );
        if text.get(end) != Some(&separator) {
            return cells;
        }
    }
}

fn closing_quote(text: &[u8], mut at: usize) -> usize {
    while let Some(offset) = memchr::memchr(b'"', &text[at..]) {
        at += offset;
        if text.get(at + 1) != Some(&b'"') {
            return at;
        }
        at += 2;
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use crate::syntax::tree::tests::leaves;

    #[test]
    fn the_first_row_names_the_cells_of_the_others() {
        let table = "\u{feff}id; \"x\" ;note\r\n1;;\"a;\"\"b\"\"\"\r\n2;y;z;extra";
        assert_eq!(
            leaves("text/csv", table),
            [
                "$[0].id=1",
                r#"$[0]['"x"']="#,
                r#"$[0].note=a;\"b\""#,
                "$[1].id=2",
                r#"$[1]['"x"']=y"#,
                "$[1].note=z",
                "$[1][3]=extra"
            ]
        );
    }
}
