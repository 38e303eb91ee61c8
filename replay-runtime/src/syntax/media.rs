//! Media types.

use super::binary::Dialect;
use super::escapes::is_utf16;
use super::protobuf::NAMES_HEADER;
use super::search::is_text;
use crate::exchange::Headers;

/// What a `content-type` says about a body's structure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Media<'a> {
    Unstated,
    /// A part that states no type. It is text, so that `1234` there is not a JSON number.
    Field,
    Json,
    JsonLines,
    EventStream,
    /// With the [names](super::protobuf::Names) of its messages' fields, if they are known.
    Grpc {
        names: &'a str,
    },
    /// AWS's event stream, in which each event is a binary frame.
    EventFrames,
    /// CSV, or the like with another separator.
    Table {
        separator: u8,
    },
    /// A stream of the Connect protocol, whose messages are framed as gRPC's are.
    Connect {
        is_json: bool,
    },
    Protobuf,
    Binary(Dialect),
    Form,
    Multipart {
        boundary: &'a str,
    },
    /// An HTTP request or response.
    Http,
    Xml,
    Html,
    Text,
    Other,
}

impl<'a> Media<'a> {
    pub(crate) fn of(headers: &'a Headers) -> Self {
        match Self::parse(headers.text("content-type")) {
            Self::Grpc { .. } => Self::Grpc {
                names: headers.text(NAMES_HEADER),
            },
            media => media,
        }
    }

    pub(crate) fn of_part(content_type: &'a str) -> Self {
        match content_type {
            "" => Self::Field,
            _ => Self::parse(content_type),
        }
    }

    pub(crate) fn is_grpc(self) -> bool {
        matches!(self, Self::Grpc { .. })
    }

    /// Whether replacing some bytes of such a body with others could break the whole.
    pub(crate) fn is_binary(self, body: &[u8]) -> bool {
        match self {
            Self::Grpc { .. } | Self::Connect { .. } | Self::Protobuf | Self::Binary(_) => true,
            Self::EventFrames => !is_text(body),
            Self::Unstated | Self::Field | Self::Multipart { .. } | Self::Http | Self::Other => {
                !is_text(body)
            }
            _ => is_utf16(body),
        }
    }

    /// Whether such a body can state the length of something inside it.
    pub(crate) fn states_lengths(self) -> bool {
        matches!(
            self,
            Self::Connect { .. } | Self::Multipart { .. } | Self::Http
        )
    }

    pub(crate) fn parse(content_type: &'a str) -> Self {
        match content_type {
            "" => return Self::Unstated,
            "application/json" | "application/json; charset=utf-8" => return Self::Json,
            _ => {}
        }
        let essence = content_type
            .split(';')
            .next()
            .unwrap_or("")
            .trim()
            .to_ascii_lowercase();
        let (kind, subtype) = essence.split_once('/').unwrap_or((&essence, ""));
        match (kind, subtype.strip_prefix("x-").unwrap_or(subtype)) {
            ("text", "event-stream") => Self::EventStream,
            (_, "ndjson" | "jsonl" | "jsonlines" | "json-seq" | "stream+json" | "json-stream") => {
                Self::JsonLines
            }
            ("application", "www-form-urlencoded") => Self::Form,
            ("application", "grpc-web-text" | "grpc-web-text+proto") => Self::Other,
            ("application", grpc) if grpc.starts_with("grpc") => Self::Grpc { names: "" },
            ("application", "vnd.amazon.eventstream") => Self::EventFrames,
            ("text", "csv") => Self::Table { separator: b',' },
            ("text", "tab-separated-values") => Self::Table { separator: b'\t' },
            ("multipart", _) => parameter(content_type, "boundary")
                .filter(|boundary| !boundary.is_empty())
                .map_or(Self::Other, |boundary| Self::Multipart { boundary }),
            ("application", connect) if connect.starts_with("connect+") => Self::Connect {
                is_json: connect.contains("json"),
            },
            (_, json) if json.contains("json") => Self::Json,
            ("text", "html") | ("application", "xhtml+xml") => Self::Html,
            (_, xml) if xml.ends_with("xml") => Self::Xml,
            ("text", _) => Self::Text,
            (_, script) if script.ends_with("javascript") => Self::Text,
            ("application" | "message", "http") => Self::Http,
            (_, cbor) if cbor.contains("cbor") => Self::Binary(Dialect::Cbor),
            (_, pack) if pack.contains("msgpack") => Self::Binary(Dialect::MessagePack),
            (_, proto) if proto.ends_with("proto") || proto.ends_with("protobuf") => Self::Protobuf,
            _ => Self::Other,
        }
    }
}

/// A multipart `content-type` with this boundary as its only parameter.
pub(crate) fn with_boundary(content_type: &str, boundary: &str) -> String {
    let essence = content_type.split(';').next().unwrap_or("");
    format!("{essence}; boundary={boundary}")
}

/// The value of `name` in a header such as `form-data; name="a"`.
pub(crate) fn parameter<'a>(header: &'a str, name: &str) -> Option<&'a str> {
    let mut rest = header.split_once(';')?.1;
    loop {
        let (own, after) = rest.split_once('=')?;
        let after = after.trim_start();
        let (value, others) = match after.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => after
                .split_once(';')
                .map_or((after.trim(), ""), |(value, others)| (value.trim(), others)),
        };
        if own.rsplit(';').next()?.trim().eq_ignore_ascii_case(name) {
            return Some(value);
        }
        rest = others;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parameter_may_be_quoted_and_hold_another_ones_name() {
        let header = r#"form-data; flag; filename="x; name=y"; NAME=a"#;
        assert_eq!(parameter(header, "name"), Some("a"));
        assert_eq!(parameter(header, "size"), None);
    }

    #[test]
    fn a_suffix_names_the_format_in_any_letter_case() {
        assert!(Media::parse("Application/Problem+JSON; charset=utf-8") == Media::Json);
        assert!(Media::parse("application/soap+xml") == Media::Xml);
        assert!(Media::parse("multipart/mixed") == Media::Other);
    }
}
