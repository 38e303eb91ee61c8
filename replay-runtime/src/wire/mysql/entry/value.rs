//! The JSON of one value. It is the same in the text format and the binary one.

use bytes::{Buf, Bytes};

use super::time;
use crate::syntax::json::{Cursor, JsonType, quote};
use crate::values::placeholder::redacted;
use crate::wire::json;
use crate::wire::mysql::packets::{Column, Format, Type, types};
use crate::wire::sql::{RowLayout, Tolerance, ValueCodec};

/// What comes before the hex digits of bytes that are no text.
const HEX: &str = "\\x";

/// Turns the values of one type, in one format, into JSON and back.
pub(crate) struct Codec {
    ty: Type,
    kind: Kind,
    format: Format,
}

/// A family of types that are written alike.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Integer,
    Float,
    Double,
    Decimal,
    Date,
    Timestamp,
    Time,
    /// Text or bytes, which both formats have as they are.
    String,
}

impl Codec {
    pub(super) fn new(ty: Type, format: Format) -> Self {
        let kind = match ty.code {
            types::FLOAT => Kind::Float,
            types::DOUBLE => Kind::Double,
            types::DECIMAL | types::OLD_DECIMAL => Kind::Decimal,
            types::DATE => Kind::Date,
            types::DATETIME | types::TIMESTAMP => Kind::Timestamp,
            types::TIME => Kind::Time,
            _ if ty.width() > Some(0) => Kind::Integer,
            _ => Kind::String,
        };
        Self { ty, kind, format }
    }

    fn to_text(&self, mut value: &[u8]) -> Option<String> {
        let width = value.len();
        match self.kind {
            kind if self.format == Format::Text || matches!(kind, Kind::Decimal | Kind::String) => {
                json::printable(value)
                    .filter(|text| !text.starts_with(HEX))
                    .map(str::to_owned)
            }
            Kind::Integer if self.ty.is_unsigned => Some(value.get_uint_le(width).to_string()),
            Kind::Integer => Some(value.get_int_le(width).to_string()),
            Kind::Float => Some(format!("{:?}", value.get_f32_le())),
            Kind::Double => Some(format!("{:?}", value.get_f64_le())),
            Kind::Time => time::time_text(value),
            kind => time::date_text(value, kind == Kind::Timestamp),
        }
    }

    /// `None` if the text is no value of this type.
    fn to_binary(&self, text: &str) -> Option<Vec<u8>> {
        match self.kind {
            Kind::Integer => {
                let (number, width) = (text.parse::<i128>().ok()?, self.ty.width()?);
                let size = 1 << (8 * width);
                let least = if self.ty.is_unsigned { 0 } else { -size / 2 };
                let fits = (least..least + size).contains(&number) || self.format == Format::Text;
                fits.then(|| number.to_le_bytes()[..width].to_vec())
            }
            Kind::Float => Some(text.parse::<f32>().ok()?.to_le_bytes().into()),
            Kind::Double => Some(text.parse::<f64>().ok()?.to_le_bytes().into()),
            Kind::Decimal => text.parse::<f64>().ok().map(|_| text.into()),
            Kind::Date | Kind::Timestamp => time::date_bytes(text),
            Kind::Time => time::time_bytes(text),
            Kind::String => Some(text.into()),
        }
    }

    /// A value that any client can parse.
    fn zero(&self) -> &'static str {
        match self.kind {
            Kind::String => "",
            Kind::Date => "1970-01-01",
            Kind::Timestamp => "1970-01-01 00:00:00",
            Kind::Time => "00:00:00",
            _ => "0",
        }
    }

    fn bytes_of(&self, text: &str, tolerance: Tolerance) -> Option<Vec<u8>> {
        if let Some(Ok(bytes)) = text.strip_prefix(HEX).map(hex::decode) {
            let width = self.ty.width().filter(|_| self.format == Format::Binary);
            return width.is_none_or(|own| own == bytes.len()).then_some(bytes);
        }
        if self.kind == Kind::String {
            let is_bare = self.ty.code == types::JSON && redacted::is_plain(text.as_bytes());
            return Some(if is_bare {
                format!("\"{text}\"").into()
            } else {
                text.into()
            });
        }
        // A made-up value's placeholder has its own only in a run.
        let is_placeholder = text.contains("REDACTED") || text.contains("GENERATED_");
        let text = if is_placeholder { self.zero() } else { text };
        match self.format {
            Format::Binary => self.to_binary(text),
            Format::Text => {
                (tolerance.any_text || self.to_binary(text).is_some()).then(|| text.into())
            }
        }
    }
}

impl ValueCodec for Codec {
    fn write_json(&self, value: Option<&Bytes>, out: &mut Vec<u8>) {
        let Some(value) = value else {
            return out.extend_from_slice(b"null");
        };
        let is_number = matches!(
            self.kind,
            Kind::Integer | Kind::Float | Kind::Double | Kind::Decimal
        );
        match self.to_text(value) {
            Some(text) if is_number && is_json_number(&text) => {
                out.extend_from_slice(text.as_bytes())
            }
            Some(text) => quote(text.as_bytes(), out),
            None => quote(format!("{HEX}{}", hex::encode(value)).as_bytes(), out),
        }
    }

    fn read_json(&self, json: &[u8], tolerance: Tolerance) -> Option<Option<Bytes>> {
        match json {
            b"null" => Some(None),
            [b'{', ..] => match &json::members(json)?[..] {
                [(source, inner)] if source.starts_with(b"(") => self.read_json(inner, tolerance),
                _ => None,
            },
            _ => Some(Some(self.bytes_of(&json::text(json)?, tolerance)?.into())),
        }
    }

    fn example(&self) -> String {
        match self.zero() {
            "" => ", which is written as a string".into(),
            zero => format!(", which is written like {zero}"),
        }
    }
}

/// That of a `ZEROFILL` column is none.
fn is_json_number(text: &str) -> bool {
    let mut cursor = Cursor::new(text.as_bytes());
    cursor.peek().is_ok_and(|own| own == JsonType::Number)
        && cursor.value().is_ok_and(|span| span.len() == text.len())
}

pub(super) fn layout_of(columns: &[Column], format: Format) -> RowLayout<Codec> {
    RowLayout::new(
        columns
            .iter()
            .map(|own| (own.name.clone(), Codec::new(own.ty(), format))),
    )
}
