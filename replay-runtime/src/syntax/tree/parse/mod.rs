//! Choosing the parser for a text. Each parser reads one level, and marks the values that may hold
//! another document.

mod binary;
mod envelopes;
mod event_frames;
mod events;
mod form;
mod html;
mod json;
mod message;
pub(crate) mod multipart;
mod packets;
mod table;
mod xml;

use std::ops::Range;

use self::json::Scalars;
use self::xml::Spaces;
use super::builder::{ParseError, Pending, TreeBuilder};
use super::document::{JsonOrigin, Label, Notation, Outline, Span};
use crate::exchange::Error;
use crate::syntax::media::Media;
use crate::syntax::protobuf::split_key;
use crate::syntax::search::without_bom;

/// A document's nodes, and those of them to look into.
pub(super) type Parsed = (Outline, Vec<Pending>);

/// Runs one parser. Gives nothing if the text is not in its format.
fn attempt(
    text: &[u8],
    notation: Notation,
    depth: usize,
    parser: impl FnOnce(&mut TreeBuilder<'_>) -> Result<(), ParseError>,
) -> Result<Option<Parsed>, Error> {
    let mut builder = TreeBuilder::new(text, notation, depth);
    match parser(&mut builder) {
        Ok(()) => Ok(Some(builder.finish())),
        Err(ParseError::Malformed) => Ok(None),
        Err(ParseError::Limit(error)) => Err(error),
    }
}

pub(super) fn body(text: &[u8], media: Media<'_>, depth: usize) -> Result<Option<Parsed>, Error> {
    match as_declared(text, media, depth)? {
        None => as_it_looks(text, media, depth),
        parsed => Ok(parsed),
    }
}

/// The formats that are read only where a `content-type` names them.
fn as_declared(text: &[u8], media: Media<'_>, depth: usize) -> Result<Option<Parsed>, Error> {
    let other = Notation::Other;
    match media {
        Media::Multipart { boundary } => {
            attempt(text, other, depth, |tree| multipart::parse(tree, boundary))
        }
        Media::EventFrames => attempt(text, other, depth, event_frames::parse),
        Media::Table { separator } => attempt(text, Notation::Table, depth, |tree| {
            table::parse(tree, separator)
        }),
        Media::Grpc { .. } | Media::Connect { .. } => attempt(text, other, depth, envelopes::parse),
        Media::EventStream => attempt(text, other, depth, events::parse),
        Media::Unstated if text.starts_with(b"data:") || text.starts_with(b"event:") => {
            attempt(text, other, depth, events::parse)
        }
        Media::Http => attempt(text, other, depth, message::parse),
        Media::Binary(dialect) => attempt(text, Notation::Binary(dialect), depth, |tree| {
            binary::parse(tree, dialect)
        }),
        // `curl -d` sends JSON and XML as a form.
        Media::Form => match markup_or_json(text, depth)? {
            None => attempt(text, other, depth, form::parse),
            parsed => Ok(parsed),
        },
        _ => Ok(None),
    }
}

fn as_it_looks(text: &[u8], media: Media<'_>, depth: usize) -> Result<Option<Parsed>, Error> {
    if let Some(parsed) = packet(text, depth)? {
        return Ok(Some(parsed));
    }
    if first_byte(text) != Some(b'<') && media != Media::Html {
        return json_body(text, media, depth);
    }
    if html::is_page(text) {
        return attempt(text, Notation::Html, depth, html::parse);
    }
    let spaces = if media == Media::Xml {
        Spaces::Layout
    } else {
        Spaces::Content
    };
    match attempt(text, Notation::Xml, depth, |tree| xml::parse(tree, spaces))? {
        None if media == Media::Html => match json_body(text, media, depth)? {
            None => attempt(text, Notation::Html, depth, html::parse),
            parsed => Ok(parsed),
        },
        parsed => Ok(parsed),
    }
}

fn json_body(text: &[u8], media: Media<'_>, depth: usize) -> Result<Option<Parsed>, Error> {
    let scalars = match media {
        Media::Json | Media::Unstated => Scalars::Allowed,
        _ => Scalars::Refused,
    };
    attempt(text, Notation::Json, depth, |tree| {
        json::parse_sequence(tree, scalars)
    })
}

/// The value of a field, if all of it is JSON, XML or a URL with a query.
pub(super) fn value(text: &[u8], depth: usize) -> Result<Option<Parsed>, Error> {
    if let Some(parsed) = packet(text, depth)? {
        return Ok(Some(parsed));
    }
    match markup_or_json(text, depth)? {
        None => attempt(text, Notation::Other, depth, form::parse_url),
        parsed => Ok(parsed),
    }
}

fn packet(text: &[u8], depth: usize) -> Result<Option<Parsed>, Error> {
    match text {
        [b'0' | b'4', ..] => {
            let parsed = attempt(text, Notation::Json, depth, packets::socket_io)?;
            Ok(parsed.map(|parsed| with_origin(parsed, JsonOrigin::SocketIo)))
        }
        [b'A'..=b'Z', .., 0 | b'\n'] => attempt(text, Notation::Other, depth, packets::stomp),
        _ => Ok(None),
    }
}

fn with_origin(mut parsed: Parsed, origin: JsonOrigin) -> Parsed {
    parsed.0.origin = Some(origin);
    parsed
}

/// The JSON of a protobuf message. A field that has a name goes by that alone.
pub(super) fn protobuf(text: &[u8], depth: usize) -> Result<Option<Parsed>, Error> {
    let Some(mut parsed) = attempt(text, Notation::Json, depth, json::parse_whole)? else {
        return Ok(None);
    };
    for node in &mut parsed.0.nodes {
        if let Label::Written(key) = node.label
            && let Some((_, name @ [_, ..])) = split_key(&text[key.range()])
        {
            node.label = Label::Written(Span::new(key.range().end - name.len()..key.range().end));
        }
    }
    Ok(Some(with_origin(parsed, JsonOrigin::Protobuf)))
}

fn markup_or_json(text: &[u8], depth: usize) -> Result<Option<Parsed>, Error> {
    match first_byte(text) {
        Some(b'{' | b'[') => attempt(text, Notation::Json, depth, json::parse_whole),
        Some(b'<') if html::is_page(text) => attempt(text, Notation::Html, depth, html::parse),
        Some(b'<') => attempt(text, Notation::Xml, depth, |tree| {
            xml::parse(tree, Spaces::Content)
        }),
        _ => Ok(None),
    }
}

/// The content type of bytes that are one map or array of MessagePack or CBOR.
pub(super) fn binary_type(bytes: &[u8]) -> Option<&'static str> {
    let is_one_container = |content_type: &&str| {
        let parsed = as_declared(bytes, Media::of_part(content_type), 0)
            .ok()
            .flatten();
        parsed.is_some_and(|(outline, _)| {
            let first = outline.nodes.first();
            first.is_some_and(|own| {
                own.kind.is_container() && own.end as usize == outline.nodes.len()
            })
        })
    };
    ["application/msgpack", "application/cbor"]
        .into_iter()
        .find(is_one_container)
}

/// The content of a gRPC or Connect envelope, if it is JSON.
pub(super) fn message(text: &[u8], depth: usize) -> Result<Option<Parsed>, Error> {
    match text {
        [b'{' | b'[', ..] => attempt(text, Notation::Json, depth, json::parse_whole),
        _ => Ok(None),
    }
}

pub(super) fn target(text: &[u8], query: Range<usize>) -> Result<Option<Parsed>, Error> {
    attempt(text, Notation::Other, 0, |tree| {
        form::around_query(tree, query)
    })
}

pub(super) fn query(text: &[u8]) -> Result<Option<Parsed>, Error> {
    attempt(text, Notation::Other, 0, form::parse)
}

pub(super) fn statement(
    text: &[u8],
    parameters: &[(&str, Range<usize>)],
) -> Result<Option<Parsed>, Error> {
    attempt(text, Notation::Other, 0, |tree| {
        form::around_values(tree, parameters)
    })
}

fn first_byte(text: &[u8]) -> Option<u8> {
    without_bom(text).trim_ascii_start().first().copied()
}
