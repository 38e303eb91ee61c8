//! The calls of one cassette, without what each repeats of an earlier one.

use std::collections::HashMap;

use bytes::Bytes;
use replay_runtime::__cli::{StreamField, stream_fields};
use replay_runtime::{Cassette, Entry, Headers, Request, Response};

use super::outline;
use crate::document::{Node, NodeValue, parse_json};
use crate::output::page::{Line, cut, plain, styled};
use crate::output::readable;
use crate::output::summary::{ACCEPTED, EntrySummary};
use crate::output::terminal::{BOLD, DIM, PLAIN, RED, YELLOW, counted};
use crate::stored_body;

/// How many earlier calls to its target a request may be the sequel of.
const MOST_COMPARED: usize = 16;
/// A place with more values than this in one stream only counts or pads its events.
const MOST_VALUES: usize = 4;
const LONGEST_DETAIL: usize = 40;
const LONGEST_DETAILS: usize = 500;

/// An earlier request, its number, and its body.
type Earlier<'c> = (&'c Request, usize, Node);

/// With `is_full`, each body is printed as it is stored.
pub(crate) fn of(cassette: &Cassette, is_full: bool) -> Vec<Line> {
    let mut earlier = HashMap::<(&str, &str), Vec<Earlier<'_>>>::new();
    let mut lines = Vec::new();
    for (index, entry) in cassette.entries().iter().enumerate() {
        lines.extend(title(entry));
        if let Some(request) = entry.request() {
            let same_target = earlier
                .entry((request.action(), request.target()))
                .or_default();
            let body = readable::body(request.headers(), request.body());
            let document = parse_json(&body).filter(|_| !is_full);
            let mut candidates = same_target.iter().rev().take(MOST_COMPARED);
            let sequel = document.as_ref().and_then(|own| {
                candidates.find_map(|before| Some((before.0, sequel(own, before)?)))
            });
            if sequel
                .as_ref()
                .is_none_or(|(before, _)| before.headers() != request.headers())
            {
                lines.extend(headers("> ", request.headers()));
            }
            lines.extend(indented(match sequel {
                Some((_, news)) => news,
                None => text_of(body, document.as_ref(), is_web(entry)),
            }));
            same_target.extend(document.map(|own| (request, index + 1, own)));
        }
        lines.extend(answer(entry, is_full));
        lines.push(Line::new());
    }
    lines
}

/// A target of several lines, such as a statement, keeps them.
fn title(entry: &Entry) -> Vec<Line> {
    let call = EntrySummary::of(entry).call();
    let target = entry.request().map_or("", Request::target);
    let (head, statement) = match call.strip_suffix(target) {
        Some(head) if !is_web(entry) && target.trim().contains('\n') => {
            (head.trim_end(), target.trim_end())
        }
        _ => (&call[..], ""),
    };
    let statement = statement.lines().skip_while(|line| line.trim().is_empty());
    let mut lines = vec![styled(BOLD, format!("> {head}"))];
    lines.extend(statement.map(|line| styled(BOLD, format!("    {line}"))));
    lines
}

fn is_web(entry: &Entry) -> bool {
    let is_url = |request: &Request| {
        request.target().starts_with("http") || request.target().starts_with('/')
    };
    entry.response().status().is_some() || entry.request().is_none_or(is_url)
}

/// What is new in a body that repeats an earlier one's list with more items, as a chat does.
fn sequel(body: &Node, (_, number, before): &Earlier<'_>) -> Option<Vec<String>> {
    let (NodeValue::Map(pairs), NodeValue::Map(old_pairs)) = (&body.value, &before.value) else {
        return None;
    };
    let (mut same, mut news, mut has_grown) = (Vec::new(), Vec::new(), false);
    for (key, value) in pairs.iter() {
        let name = outline::name(key);
        let old = old_pairs
            .iter()
            .find(|(own, _)| outline::name(own) == name)
            .map(|(_, old)| old);
        let [items, old_items] =
            [Some(value), old].map(|own| own.and_then(|own| own.list().ok()).unwrap_or_default());
        let is_kept = |(old, new): (&Node, &Node)| old.to_json() == new.to_json();
        if old.is_some_and(|old| is_kept((old, value))) {
            same.push(name.to_owned());
        } else if (1..items.len()).contains(&old_items.len())
            && old_items.iter().zip(items).all(is_kept)
        {
            has_grown = true;
            same.push(format!("{} of {name}", counted(old_items.len(), "item")));
            news.extend(outline::under(
                &format!("{name}:"),
                items[old_items.len()..].iter().flat_map(outline::item),
            ));
        } else {
            news.extend(outline::member(name, value));
        }
    }
    news.insert(0, format!("(as in call {number}: {})", same.join(", ")));
    has_grown.then_some(news)
}

fn answer(entry: &Entry, is_full: bool) -> Vec<Line> {
    let (summary, response) = (EntrySummary::of(entry), entry.response());
    let (style, outcome) = summary.outcome();
    let mut status = vec![
        (BOLD, "< ".into()),
        (style.bold(), outcome),
        (PLAIN, " ".into()),
        (DIM, summary.size()),
    ];
    status.extend(
        entry
            .is_accepted()
            .then(|| (YELLOW, format!(" {ACCEPTED}"))),
    );
    let mut lines = vec![status];
    lines.extend(headers("< ", response.headers()));
    let fields = if is_full {
        Vec::new()
    } else {
        stream_fields(response)
    };
    // Binary frames can't be shown as they are. Rows are no text, whatever their columns are called.
    let is_binary = response.body().starts_with(&[0])
        && !fields.is_empty()
        && fields.iter().all(|own| own.values.len() <= MOST_VALUES);
    if is_web(entry) && (is_binary || fields.iter().any(|own| own.is_text)) {
        lines.extend(stream(&fields));
    } else {
        for chunk in chunks(response).iter().filter(|chunk| !chunk.is_empty()) {
            let body = readable::body(response.headers(), chunk);
            let document = parse_json(&body).filter(|_| !is_full);
            lines.extend(indented(text_of(body, document.as_ref(), is_web(entry))));
        }
    }
    lines.extend(headers("< trailer ", response.trailers()));
    lines.extend(
        response
            .error()
            .map(|error| styled(RED, format!("< error: {error}"))),
    );
    lines
}

fn chunks(response: &Response) -> Vec<Bytes> {
    match stored_body::declares_compression(response.headers()) {
        true => vec![response.body()],
        false => response.chunks().to_vec(),
    }
}

/// A web API's JSON stays JSON unless it holds prose. Nested JSON of another protocol is only our
/// way to store rows or a mail.
fn text_of(body: String, document: Option<&Node>, is_web: bool) -> Vec<String> {
    match document.filter(|own| outline::suits(own) || (!is_web && outline::has_parts(own))) {
        Some(document) => outline::of(document),
        None if document.is_some() && !is_web => {
            vec![Vec::from_iter(body.lines().map(str::trim)).join(" ")]
        }
        None => body.lines().map(str::to_owned).collect(),
    }
}

/// The texts and the names of tools, and then the other values on one line.
fn stream(fields: &[StreamField]) -> Vec<Line> {
    let (mut texts, mut details) = (Vec::new(), Vec::new());
    for field in fields.iter().filter(|own| own.values.len() <= MOST_VALUES) {
        let name = field
            .place
            .rsplit(['.', '$'])
            .next()
            .filter(|own| !own.is_empty())
            .unwrap_or("text");
        let is_prose = |value: &String| {
            value.trim().contains(char::is_whitespace) || parse_json(value).is_some()
        };
        if field.is_text || name == "name" || field.values.iter().any(is_prose) {
            for lines in field
                .values
                .iter()
                .map(|own| outline::text(&format!("{name}:"), own))
            {
                // Events at the end may sum up the earlier ones.
                if !texts.contains(&lines) {
                    texts.push(lines);
                }
            }
        } else {
            let detail = format!("{name}={}", cut(&field.values.join("|"), LONGEST_DETAIL));
            if !details.contains(&detail) {
                details.push(detail);
            }
        }
    }
    let mut lines = Vec::from_iter(indented(texts.concat()));
    if !details.is_empty() {
        lines.push(styled(
            DIM,
            format!("    {}", cut(&details.join(" "), LONGEST_DETAILS)),
        ));
    }
    lines
}

fn headers(prefix: &str, headers: &Headers) -> Vec<Line> {
    let line = |(name, value): (&str, &[u8])| {
        vec![
            (DIM, format!("{prefix}{name}: ")),
            (PLAIN, String::from_utf8_lossy(value).into_owned()),
        ]
    };
    headers.iter().map(line).collect()
}

/// Indented, so that no line of a body can pose as a header or a call.
fn indented(lines: Vec<String>) -> impl Iterator<Item = Line> {
    lines.into_iter().map(|line| {
        plain(if line.is_empty() {
            line
        } else {
            format!("    {line}")
        })
    })
}
