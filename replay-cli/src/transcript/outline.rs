//! JSON as an outline, in which text is text and a chat's message starts with its role.

use crate::document::{Node, NodeValue};

/// A longer list or object gets a line for each of its members.
const LONGEST_INLINE: usize = 160;

/// Whether a document holds what JSON is bad at showing: messages, or text of several lines.
pub(super) fn suits(node: &Node) -> bool {
    match &node.value {
        NodeValue::Text(text) => text.trim_ascii().contains(&b'\n'),
        NodeValue::List(items) => items.iter().any(|item| role(item).is_some() || suits(item)),
        NodeValue::Map(pairs) => pairs.iter().any(|(_, value)| suits(value)),
        _ => false,
    }
}

/// Whether a document holds a list or an object.
pub(super) fn has_parts(node: &Node) -> bool {
    match &node.value {
        NodeValue::Map(pairs) => pairs.iter().any(|(_, value)| is_container(value)),
        _ => false,
    }
}

fn is_container(node: &Node) -> bool {
    matches!(node.value, NodeValue::List(_) | NodeValue::Map(_))
}

/// The text that a list of lines makes, as a mail's body is stored.
fn joined_lines(node: &Node) -> Option<String> {
    let lines = node
        .list()
        .ok()?
        .iter()
        .map(|own| matches!(own.value, NodeValue::Text(_)).then(|| own.text().ok())?);
    let lines = lines.collect::<Option<Vec<_>>>()?;
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// The lines of a whole document.
pub(super) fn of(node: &Node) -> Vec<String> {
    match &node.value {
        NodeValue::Map(pairs) if !pairs.is_empty() => pairs
            .iter()
            .flat_map(|(key, value)| member(name(key), value))
            .collect(),
        NodeValue::List(items) if !items.is_empty() => items.iter().flat_map(item).collect(),
        _ => vec![compact(node)],
    }
}

pub(super) fn name(key: &Node) -> &str {
    key.text().unwrap_or_default()
}

pub(super) fn member(name: &str, value: &Node) -> Vec<String> {
    labelled(&format!("{name}:"), value)
}

pub(super) fn item(item: &Node) -> Vec<String> {
    let (Some(role), NodeValue::Map(pairs)) = (role(item), &item.value) else {
        return match &labelled("-", item)[..] {
            [label, first, rest @ ..] if label == "-" => {
                [&[format!("- {}", first.trim_start())], rest].concat()
            }
            lines => lines.to_vec(),
        };
    };
    let others = pairs
        .iter()
        .filter(|(key, value)| name(key) != "role" && !matches!(value.value, NodeValue::Null));
    match &Vec::from_iter(others)[..] {
        [(_, only)] if only.text().is_ok() => member(role, only),
        others => under(
            &format!("{role}:"),
            others
                .iter()
                .flat_map(|(key, value)| member(name(key), value)),
        ),
    }
}

/// A text after its label, or below it if it has several lines.
pub(super) fn text(label: &str, text: &str) -> Vec<String> {
    match &Vec::from_iter(text.trim_end().lines())[..] {
        [] => vec![format!("{label} {text:?}")],
        [line] => vec![format!("{label} {line}")],
        lines => under(
            label,
            lines
                .iter()
                .map(|line| format!("| {line}").trim_end().to_owned()),
        ),
    }
}

pub(super) fn under(label: &str, lines: impl IntoIterator<Item = String>) -> Vec<String> {
    let indented = lines.into_iter().map(|line| format!("  {line}"));
    [label.to_owned()].into_iter().chain(indented).collect()
}

fn labelled(label: &str, value: &Node) -> Vec<String> {
    if let (NodeValue::Text(_), Ok(own)) = (&value.value, value.text()) {
        return text(label, own);
    }
    if let Some(own) = joined_lines(value).filter(|_| label == "text:") {
        return text(label, &own);
    }
    let inline = compact(value);

    let is_numbers = value.list().is_ok_and(|all| {
        all.iter()
            .all(|own| matches!(own.value, NodeValue::Bare(_)))
    });
    // A database's rows read best one below the other.
    let is_rows = value
        .list()
        .is_ok_and(|all| all.len() > 1 && matches!(all[0].value, NodeValue::Map(_)));
    if is_container(value)
        && !is_numbers
        && (inline.len() > LONGEST_INLINE
            || is_rows
            || suits(value)
            || value.get("text").is_some_and(is_container))
    {
        return under(label, of(value));
    }
    vec![format!("{label} {inline}")]
}

fn role(item: &Node) -> Option<&str> {
    let has_words = ["content", "parts", "tool_calls"]
        .iter()
        .any(|key| item.get(key).is_some());
    item.text_of("role").filter(|_| has_words)
}

pub(super) fn compact(node: &Node) -> String {
    String::from_utf8_lossy(&node.to_json()).into_owned()
}
