//! Values that are not arrays or records, between the binary format and the text one.

use std::net::IpAddr;

use bytes::BufMut;

use super::numeric;
use super::time::{self, Interval};
use crate::wire::json;
use crate::wire::sql::FixedFields;

/// The byte before the text of a `jsonb`.
const JSONB_VERSION: u8 = 1;

/// The address families of `inet` and `cidr`.
const IPV4: u8 = 2;
const IPV6: u8 = 3;

/// A family of types that are written alike.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scalar {
    Bool,
    Int2,
    Int4,
    Int8,
    Oid,
    Float4,
    Float8,
    Numeric,
    Text,
    Bytea,
    Uuid,
    Json,
    Jsonb,
    Date,
    Time,
    Timestamp,
    Timestamptz,
    Interval,
    Inet,
    Cidr,
    /// Any other. Many, such as enums, have their text as their binary form.
    Other,
}

impl Scalar {
    pub(super) fn of(type_name: &str) -> Self {
        match type_name {
            "bool" => Self::Bool,
            "int2" => Self::Int2,
            "int4" => Self::Int4,
            "int8" => Self::Int8,
            "oid" => Self::Oid,
            "float4" => Self::Float4,
            "float8" => Self::Float8,
            "numeric" => Self::Numeric,
            "text" | "varchar" | "bpchar" | "name" | "xml" => Self::Text,
            "bytea" => Self::Bytea,
            "uuid" => Self::Uuid,
            "json" => Self::Json,
            "jsonb" => Self::Jsonb,
            "date" => Self::Date,
            "time" => Self::Time,
            "timestamp" => Self::Timestamp,
            "timestamptz" => Self::Timestamptz,
            "interval" => Self::Interval,
            "inet" => Self::Inet,
            "cidr" => Self::Cidr,
            _ => Self::Other,
        }
    }

    pub(super) fn is_number(self) -> bool {
        matches!(
            self,
            Self::Int2 | Self::Int4 | Self::Int8 | Self::Oid | Self::Float4 | Self::Float8
        )
    }

    /// The text that a client gets for a secret's placeholder, which it must be able to parse.
    pub(super) fn stand_in(self, placeholder: &str) -> String {
        match self {
            Self::Text | Self::Other => placeholder.into(),
            Self::Bytea => bytea_text(placeholder.as_bytes()),
            Self::Json | Self::Jsonb => format!("\"{placeholder}\""),
            Self::Bool => "f".into(),
            Self::Uuid => "00000000-0000-0000-0000-000000000000".into(),
            Self::Date => "1970-01-01".into(),
            Self::Time | Self::Interval => "00:00:00".into(),
            Self::Timestamp => "1970-01-01 00:00:00".into(),
            Self::Timestamptz => "1970-01-01 00:00:00+00".into(),
            Self::Inet | Self::Cidr => "0.0.0.0/32".into(),
            _ => "0".into(),
        }
    }

    /// Whether a server could have written this. It is true of any text where that can't be told.
    pub(super) fn fits(self, text: &str, any_dates: bool) -> bool {
        match self {
            Self::Text | Self::Bytea | Self::Json | Self::Jsonb | Self::Interval | Self::Other => {
                true
            }
            // Our calendar has only the years 1 to 9999.
            Self::Date | Self::Timestamp | Self::Timestamptz
                if any_dates
                    || text.ends_with(" BC")
                    || text.bytes().take_while(u8::is_ascii_digit).count() > 4
                        && text.contains('-') =>
            {
                true
            }
            _ => self.to_binary(text, &mut Vec::new()).is_some(),
        }
    }

    /// Bytes past the value's end are not noticed here, but when it is turned back.
    pub(super) fn to_text(self, mut bytes: &[u8]) -> Option<String> {
        Some(match self {
            Self::Bool if bytes == [0] => "f".into(),
            Self::Bool => "t".into(),
            Self::Int2 => i16::from_be_bytes(bytes.array().ok()?).to_string(),
            Self::Int4 => i32::from_be_bytes(bytes.array().ok()?).to_string(),
            Self::Int8 => i64::from_be_bytes(bytes.array().ok()?).to_string(),
            Self::Oid => u32::from_be_bytes(bytes.array().ok()?).to_string(),
            Self::Float4 => float_text(f32::from_be_bytes(bytes.array().ok()?)),
            Self::Float8 => float_text(f64::from_be_bytes(bytes.array().ok()?)),
            Self::Numeric => numeric::to_text(bytes)?,
            Self::Text | Self::Json => str::from_utf8(bytes).ok()?.into(),
            Self::Jsonb => Self::Json.to_text(bytes.strip_prefix(&[JSONB_VERSION])?)?,
            Self::Bytea => bytea_text(bytes),
            Self::Uuid => {
                let digits = hex::encode(bytes.get(..16)?);
                let groups = [0..8, 8..12, 12..16, 16..20, 20..32];
                groups.map(|group| &digits[group]).join("-")
            }
            Self::Date => time::date_text(i32::from_be_bytes(bytes.array().ok()?))?,
            Self::Time => time::clock_text(i64::from_be_bytes(bytes.array().ok()?)),
            Self::Timestamp => time::timestamp_text(i64::from_be_bytes(bytes.array().ok()?), "")?,
            Self::Timestamptz => {
                time::timestamp_text(i64::from_be_bytes(bytes.array().ok()?), "+00")?
            }
            Self::Interval => {
                let interval = Interval {
                    microseconds: i64::from_be_bytes(bytes.array().ok()?),
                    days: i32::from_be_bytes(bytes.array().ok()?),
                    months: i32::from_be_bytes(bytes.array().ok()?),
                };
                interval.text()
            }
            Self::Inet | Self::Cidr => self.address_text(bytes)?,
            Self::Other => json::printable(bytes)?.into(),
        })
    }

    pub(super) fn to_binary(self, text: &str, out: &mut Vec<u8>) -> Option<()> {
        match self {
            Self::Bool => out.put_u8(["f", "t"].iter().position(|name| *name == text)? as u8),
            Self::Int2 => out.put_i16(text.parse().ok()?),
            Self::Int4 => out.put_i32(text.parse().ok()?),
            Self::Int8 => out.put_i64(text.parse().ok()?),
            Self::Oid => out.put_u32(text.parse().ok()?),
            Self::Float4 => out.put_f32(text.parse().ok()?),
            Self::Float8 => out.put_f64(text.parse().ok()?),
            Self::Numeric => out.extend(numeric::to_binary(text)?),
            Self::Text | Self::Json | Self::Other => out.extend_from_slice(text.as_bytes()),
            Self::Jsonb => {
                out.push(JSONB_VERSION);
                out.extend_from_slice(text.as_bytes());
            }
            Self::Bytea => out.extend(bytea_bytes(text)?),
            Self::Uuid => out.put_u128(u128::from_str_radix(&text.replace('-', ""), 16).ok()?),
            Self::Date => out.put_i32(time::parse_date(text)?),
            Self::Time => out.put_i64(time::parse_clock(text)?),
            Self::Timestamp | Self::Timestamptz => out.put_i64(time::parse_timestamp(text)?),
            Self::Interval => {
                let interval = Interval::parse(text)?;
                out.put_i64(interval.microseconds);
                out.put_i32(interval.days);
                out.put_i32(interval.months);
            }
            Self::Inet | Self::Cidr => self.address_binary(text, out)?,
        }
        Some(())
    }

    fn address_text(self, bytes: &[u8]) -> Option<String> {
        let ([family, bits, _is_cidr, length], octets) = bytes.split_first_chunk()?;
        let address = match *family {
            IPV4 => IpAddr::from(<[u8; 4]>::try_from(octets).ok()?),
            _ => IpAddr::from(<[u8; 16]>::try_from(octets).ok()?),
        };
        let is_host = self == Self::Inet && length.checked_mul(8) == Some(*bits);
        Some(if is_host {
            address.to_string()
        } else {
            format!("{address}/{bits}")
        })
    }

    fn address_binary(self, text: &str, out: &mut Vec<u8>) -> Option<()> {
        let mut parts = text.splitn(2, '/');
        let (family, octets) = match parts.next()?.parse().ok()? {
            IpAddr::V4(address) => (IPV4, address.octets().to_vec()),
            IpAddr::V6(address) => (IPV6, address.octets().to_vec()),
        };
        let length = octets.len() as u8;
        let bits = parts.next().map_or(Ok(length * 8), str::parse).ok()?;
        out.extend([family, bits, u8::from(self == Self::Cidr), length]);
        out.extend(octets);
        Some(())
    }
}

/// The fewest digits that give the number back.
fn float_text(number: impl std::fmt::Debug) -> String {
    let text = format!("{number:?}");
    text.trim_end_matches(".0").replace("inf", "Infinity")
}

pub(super) fn bytea_text(bytes: &[u8]) -> String {
    format!("\\x{}", hex::encode(bytes))
}

pub(super) fn bytea_bytes(text: &str) -> Option<Vec<u8>> {
    hex::decode(text.strip_prefix("\\x")?).ok()
}
