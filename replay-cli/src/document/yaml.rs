//! YAML to a tree. Tags construct nothing: `binary` is decoded, and the rest only mark a scalar as
//! text.

use std::collections::{HashMap, HashSet};

use granit_parser::{Event, Parser, ScalarStyle, Tag};

use super::node::{Node, NodeValue, Remark, from_base64};
use crate::limits::{DEPTH_LIMIT, MIB, too_deep};

/// The parser's id for a node that has no anchor.
const NO_ANCHOR: usize = 0;

pub(super) fn parse(text: &str) -> Result<Node, Remark> {
    let options = granit_parser::options! { block_scalar_eof_without_line_feed: true };
    let mut tree = TreeBuilder {
        alias_budget: 4 * MIB + text.len().saturating_mul(10),
        ..TreeBuilder::default()
    };
    for event in Parser::new_from_str_with_options(text, options) {
        let (event, span) = event.map_err(|error| {
            Remark::new(error.marker().line(), format!("bad YAML: {}", error.info()))
        })?;
        let line = span.start.line();
        tree.take(event, line, span.start.col())
            .map_err(|message| Remark::new(line, message))?;
    }
    Ok(tree.root.unwrap_or(Node {
        line: 1,
        value: NodeValue::Null,
    }))
}

/// A node, with the size and height that it would have if its aliases were written out.
#[derive(Clone)]
struct Measured {
    node: Node,
    size: usize,
    height: usize,
}

/// A list or a map whose end has not come yet.
struct OpenCollection {
    line: usize,
    anchor: usize,
    children: Vec<Node>,
    size: usize,
    height: usize,
}

/// Builds the tree from the parser's events, and stops aliases from expanding without bound.
#[derive(Default)]
struct TreeBuilder {
    open: Vec<OpenCollection>,
    anchors: HashMap<usize, Measured>,
    alias_budget: usize,
    root: Option<Node>,
}

impl TreeBuilder {
    fn take(&mut self, event: Event<'_>, line: usize, column: usize) -> Result<(), String> {
        match event {
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                let size = value.len() + size_of::<Node>();
                let text = without_indent_after_separators(value.into_owned(), style, column);
                let node = Node {
                    line,
                    value: scalar(text, style, tag.as_deref())?,
                };
                let leaf = Measured {
                    node,
                    size,
                    height: 0,
                };
                self.add(leaf, anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let target = self
                    .anchors
                    .get(&anchor_id)
                    .ok_or("this alias refers to what contains it")?
                    .clone();
                let left = self.alias_budget.checked_sub(target.size);
                self.alias_budget =
                    left.ok_or("aliases expand past the limit of ten times the file's size")?;
                self.add(target, NO_ANCHOR)
            }
            Event::SequenceStart {
                anchor_id: anchor, ..
            }
            | Event::MappingStart {
                anchor_id: anchor, ..
            } => {
                self.open.push(OpenCollection {
                    line,
                    anchor,
                    children: vec![],
                    size: size_of::<Node>(),
                    height: 1,
                });
                if self.open.len() > DEPTH_LIMIT {
                    Err(too_deep())
                } else {
                    Ok(())
                }
            }
            Event::SequenceEnd { .. } => self.close(|items| NodeValue::List(items.into())),
            Event::MappingEnd { .. } => self.close(mapping),
            _ => Ok(()),
        }
    }

    fn close(&mut self, build: fn(Vec<Node>) -> NodeValue) -> Result<(), String> {
        let open = self.open.pop().ok_or("bad YAML")?;
        let node = Node {
            line: open.line,
            value: build(open.children),
        };
        let closed = Measured {
            node,
            size: open.size,
            height: open.height,
        };
        self.add(closed, open.anchor)
    }

    fn add(&mut self, child: Measured, anchor: usize) -> Result<(), String> {
        if self.open.len() + child.height > DEPTH_LIMIT {
            return Err(too_deep());
        }
        if anchor != NO_ANCHOR {
            self.anchors.insert(anchor, child.clone());
        }
        match self.open.last_mut() {
            Some(parent) => {
                parent.size = parent.size.saturating_add(child.size);
                parent.height = parent.height.max(child.height + 1);
                parent.children.push(child.node);
            }
            None if matches!(child.node.value, NodeValue::Null) => {}
            None if self.root.is_some() => {
                return Err("a second YAML document; give each its own file".to_owned());
            }
            None => self.root = Some(child.node),
        }
        Ok(())
    }
}

/// These recorders write YAML 1.1, in which U+2028 and U+2029 end a line, so they indent what
/// follows one.
fn without_indent_after_separators(text: String, style: ScalarStyle, column: usize) -> String {
    const SEPARATORS: [char; 2] = ['\u{2028}', '\u{2029}'];
    let indent = match style {
        ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. } => column,
        ScalarStyle::SingleQuoted { .. } => usize::MAX,
        _ => return text,
    };
    let mut lines = text.split_inclusive(SEPARATORS);
    let first = lines.next().unwrap_or_default();
    let rest = lines.map(|line| {
        let spaces = line.len() - line.trim_start_matches(' ').len();
        &line[spaces.min(indent)..]
    });
    std::iter::once(first).chain(rest).collect()
}

fn scalar(text: String, style: ScalarStyle, tag: Option<&Tag>) -> Result<NodeValue, String> {
    let bare = matches!(style, ScalarStyle::Plain { .. });
    Ok(match tag.map(Tag::suffix) {
        // `!!binary`, or Ruby's `!binary`.
        Some("binary") => NodeValue::Binary(
            from_base64(text.as_bytes()).ok_or("this binary value is not base64")?,
        ),
        Some("null" | "python/none") => NodeValue::Null,
        None if bare && matches!(&*text, "" | "~" | "null" | "Null" | "NULL") => NodeValue::Null,
        None if bare => NodeValue::Bare(as_python_prints(text).into()),
        _ => NodeValue::Text(text.into()),
    })
}

/// PyYAML adds a fraction to a float that has only an exponent: `1e-07` is written `1.0e-07`.
fn as_python_prints(scalar: String) -> String {
    match scalar.split_once(".0e") {
        Some((whole, exponent)) if scalar.parse::<f64>().is_ok() => format!("{whole}e{exponent}"),
        _ => scalar,
    }
}

/// Pairs keys with values, and resolves `<<`, the merge key.
fn mapping(children: Vec<Node>) -> NodeValue {
    let mut pairs = Vec::new();
    let mut merged = Vec::new();
    let mut children = children.into_iter();
    while let (Some(key), Some(value)) = (children.next(), children.next()) {
        match (&key.value, &value.value) {
            (NodeValue::Bare(key), NodeValue::List(maps)) if key == "<<" => {
                merged.extend_from_slice(maps)
            }
            (NodeValue::Bare(key), _) if key == "<<" => merged.push(value),
            _ => pairs.push((key, value)),
        }
    }
    if !merged.is_empty() {
        inherit(&mut pairs, &merged);
    }
    NodeValue::Map(pairs.into())
}

/// Adds each key of `maps` that is not there yet.
fn inherit(pairs: &mut Vec<(Node, Node)>, maps: &[Node]) {
    let mut taken: HashSet<_> = pairs.iter().map(|(key, _)| key.scalar().cloned()).collect();
    for map in maps {
        let NodeValue::Map(inherited) = &map.value else {
            continue;
        };
        for (key, value) in inherited.iter() {
            if taken.insert(key.scalar().cloned()) {
                pairs.push((key.clone(), value.clone()));
            }
        }
    }
}
