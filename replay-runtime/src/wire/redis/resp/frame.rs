//! The values of RESP2 and RESP3, and how they are written.

use bytes::Bytes;

/// The version of RESP that a connection speaks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Version {
    #[default]
    Resp2,
    Resp3,
}

/// One value on the wire.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Frame {
    Null,
    /// RESP2 has a second null, for where an array was expected.
    NullArray,
    Boolean(bool),
    Integer(i64),
    Scalar(Scalar, Bytes),
    /// A map's keys and values alternate.
    Aggregate(Aggregate, Vec<Frame>),
}

/// The types that are kept as the bytes that the server wrote, so that none is rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    Bulk,
    Status,
    Error,
    Double,
    BigNumber,
    Verbatim,
    BulkError,
}

/// The types that hold other values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Aggregate {
    Array,
    Set,
    Push,
    Map,
    /// Keys and values, and last the value that they describe.
    Attributes,
}

impl Version {
    pub(crate) fn number(self) -> i64 {
        match self {
            Self::Resp2 => 2,
            Self::Resp3 => 3,
        }
    }
}

impl Scalar {
    pub(crate) const ALL: [Self; 7] = [
        Self::Bulk,
        Self::Status,
        Self::Error,
        Self::Double,
        Self::BigNumber,
        Self::Verbatim,
        Self::BulkError,
    ];

    pub(crate) fn marker(self) -> u8 {
        match self {
            Self::Bulk => b'$',
            Self::Status => b'+',
            Self::Error => b'-',
            Self::Double => b',',
            Self::BigNumber => b'(',
            Self::Verbatim => b'=',
            Self::BulkError => b'!',
        }
    }

    /// Whether its length comes first. Otherwise it ends with its line.
    pub(crate) fn has_length(self) -> bool {
        matches!(self, Self::Bulk | Self::Verbatim | Self::BulkError)
    }
}

impl Aggregate {
    pub(crate) const ALL: [Self; 5] = [
        Self::Array,
        Self::Set,
        Self::Push,
        Self::Map,
        Self::Attributes,
    ];

    pub(crate) fn marker(self) -> u8 {
        match self {
            Self::Array => b'*',
            Self::Set => b'~',
            Self::Push => b'>',
            Self::Map => b'%',
            Self::Attributes => b'|',
        }
    }

    /// How many values follow a header that declares `count`.
    pub(crate) fn values_for(self, count: usize) -> usize {
        match self {
            Self::Map => count.saturating_mul(2),
            Self::Attributes => count.saturating_mul(2).saturating_add(1),
            _ => count,
        }
    }

    /// What the header declares for this many values.
    pub(crate) fn count_for(self, values: usize) -> usize {
        match self {
            Self::Map | Self::Attributes => values / 2,
            _ => values,
        }
    }
}

impl Frame {
    pub(crate) fn bulk(bytes: impl Into<Bytes>) -> Self {
        Self::Scalar(Scalar::Bulk, bytes.into())
    }

    pub(crate) fn status(text: &'static str) -> Self {
        Self::Scalar(Scalar::Status, text.into())
    }

    /// An error, on one line. `text` starts with its code, such as `ERR`.
    pub(crate) fn error(text: &str) -> Self {
        let words: Vec<&str> = text.split_whitespace().collect();
        Self::Scalar(Scalar::Error, words.join(" ").into())
    }

    pub(crate) fn array(items: Vec<Self>) -> Self {
        Self::Aggregate(Aggregate::Array, items)
    }

    /// The text of an error, from its code on.
    pub(crate) fn as_error(&self) -> Option<&[u8]> {
        match self {
            Self::Scalar(Scalar::Error | Scalar::BulkError, text) => Some(text),
            _ => None,
        }
    }

    /// The values inside an aggregate. Any other type has none.
    pub(crate) fn items(&self) -> &[Self] {
        match self {
            Self::Aggregate(_, items) => items,
            _ => &[],
        }
    }

    pub(crate) fn write(&self, version: Version, out: &mut Vec<u8>) {
        match (self, version) {
            (Self::Null, Version::Resp2) => write_line(b'$', b"-1", out),
            (Self::NullArray, Version::Resp2) => write_line(b'*', b"-1", out),
            (Self::Null | Self::NullArray, Version::Resp3) => write_line(b'_', b"", out),
            (Self::Boolean(value), _) => write_line(b'#', if *value { b"t" } else { b"f" }, out),
            (Self::Integer(value), _) => write_line(b':', value.to_string().as_bytes(), out),
            (Self::Scalar(kind, bytes), _) if kind.has_length() => {
                write_line(kind.marker(), bytes.len().to_string().as_bytes(), out);
                out.extend_from_slice(bytes);
                out.extend_from_slice(b"\r\n");
            }
            (Self::Scalar(kind, bytes), _) => write_line(kind.marker(), bytes, out),
            (Self::Aggregate(kind, items), _) => {
                let marker = match version {
                    Version::Resp2 => Aggregate::Array,
                    Version::Resp3 => *kind,
                };
                let count = marker.count_for(items.len());
                write_line(marker.marker(), count.to_string().as_bytes(), out);
                for item in items {
                    item.write(version, out);
                }
            }
        }
    }
}

fn write_line(marker: u8, text: &[u8], out: &mut Vec<u8>) {
    out.push(marker);
    out.extend_from_slice(text);
    out.extend_from_slice(b"\r\n");
}
