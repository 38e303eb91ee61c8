//! The JSON of one value.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;

use super::array::{Array, BinaryArray, MAX_DIMENSIONS};
use super::record::Record;
use super::scalar::{Scalar, bytea_bytes, bytea_text};
use crate::syntax::find;
use crate::syntax::json::{Cursor, JsonType, MAX_DEPTH, Style, lay_out, quote};
use crate::values::placeholder::redacted;
use crate::wire::json::{self, ObjectWriter};
use crate::wire::postgres::messages::Format;
use crate::wire::postgres::types::Type;

const BASE64: &str = "base64";
const RECORD: &str = "record";

/// How deep records are shown inside each other.
const MAX_RECORD_DEPTH: usize = 4;

/// How many levels of JSON may be around a document that a column holds.
const ROOM_AROUND_DOCUMENT: usize = 40;

/// Turns the values of one type, in one format, into JSON and back.
pub(crate) struct Codec {
    /// The type of the values, or of their elements.
    scalar: Scalar,
    /// Set for an array.
    element_oid: Option<u32>,
    format: Format,
    /// How the documents of a `json` or `jsonb` are spaced.
    style: Style,
    /// How many records the values are in.
    depth: usize,
}

impl Codec {
    /// For what a server sends.
    pub(crate) fn for_column(ty: &Type, format: Format) -> Self {
        let mut codec = Self::for_parameter(ty, format);
        if codec.scalar == Scalar::Jsonb {
            codec.style = Style::Spaced;
        }
        codec
    }

    /// For what a client sends.
    pub(crate) fn for_parameter(ty: &Type, format: Format) -> Self {
        let element = ty.element();
        Self {
            scalar: Scalar::of(element.as_ref().unwrap_or(ty).name()),
            element_oid: element.as_ref().map(Type::oid),
            format,
            style: Style::Compact,
            depth: 0,
        }
    }

    /// Writes the most readable JSON that [`Self::decode`] turns into the same bytes.
    pub(crate) fn write_json(&self, value: Option<&Bytes>, out: &mut Vec<u8>) {
        let Some(value) = value else {
            return out.extend_from_slice(b"null");
        };
        let start = out.len();
        for form in [Self::write_typed, Self::write_text, Self::write_record] {
            if form(self, value, out).is_some()
                && self
                    .decode_present(&out[start..])
                    .is_some_and(|bytes| bytes == *value)
            {
                return;
            }
            out.truncate(start);
        }
        ObjectWriter::new(out).text(BASE64, &STANDARD.encode(value));
    }

    /// A parameter as a server would write it. Drivers differ in what it ignores: an empty array's
    /// dimensions, an array's flags, and a number's leading and trailing zeros.
    pub(crate) fn canonical(&self, value: &Bytes) -> Bytes {
        let rewritten = match (self.format, self.element_oid, self.scalar) {
            (Format::Binary, Some(_), _) => self.canonical_array(value),
            (Format::Binary, None, Scalar::Numeric) => {
                self.text_of(value).and_then(|text| self.encode(text))
            }
            _ => None,
        };
        rewritten.map_or_else(|| value.clone(), Bytes::from)
    }

    fn canonical_array(&self, value: &Bytes) -> Option<Vec<u8>> {
        let mut binary = BinaryArray::parse(value.clone())?;
        if binary.array.elements.is_empty() {
            binary = BinaryArray::new(binary.element_oid, Array::default());
        }
        for element in binary.array.elements.iter_mut().flatten() {
            *element = self.element().canonical(element);
        }
        let mut out = Vec::new();
        binary.write(&mut out);
        Some(out)
    }

    /// The inner `None` is NULL. The outer one says that `json` is no value of this type.
    pub(crate) fn decode(&self, json: &[u8]) -> Option<Option<Bytes>> {
        match json {
            b"null" => Some(None),
            _ => self.decode_present(json).map(|bytes| Some(bytes.into())),
        }
    }

    /// Whether a client could parse `value`, which [`Self::decode`] has made of `json`. A binary one
    /// has been parsed already.
    pub(crate) fn is_well_written(&self, json: &[u8], value: &[u8], any_dates: bool) -> bool {
        let fits = |value: &[u8]| {
            str::from_utf8(value).is_ok_and(|text| self.scalar.fits(text, any_dates))
        };
        let is_fine = match (self.format, self.element_oid) {
            (Format::Binary, _) => true,
            (Format::Text, None) => fits(value),
            (Format::Text, Some(_)) => Array::parse_text(value)
                .is_none_or(|array| array.elements.iter().flatten().all(|own| fits(own))),
        };
        // Bytes have no text, and a placeholder has its own only in a run.
        is_fine
            || [BASE64, RECORD, "GENERATED_", "REDACTED"]
                .iter()
                .any(|word| find(json, word.as_bytes()).is_some())
    }

    /// The end of a sentence that shows how a value is written, or nothing.
    pub(crate) fn example(&self) -> String {
        match &*self.scalar.stand_in("") {
            "" => String::new(),
            "f" => ", which is written like false".into(),
            text => format!(", which is written like {text}"),
        }
    }

    fn element(&self) -> Self {
        Self {
            element_oid: None,
            ..*self
        }
    }

    fn field(&self, ty: &Type) -> Self {
        Self {
            depth: self.depth + 1,
            ..Self::for_column(ty, Format::Binary)
        }
    }

    /// The value as Postgres would print it.
    fn text_of(&self, value: &[u8]) -> Option<String> {
        match (self.format, self.element_oid) {
            (Format::Text, _) => String::from_utf8(value.to_vec()).ok(),
            (Format::Binary, None) => self.scalar.to_text(value),
            (Format::Binary, Some(_)) => None,
        }
    }

    fn write_text(&self, value: &Bytes, out: &mut Vec<u8>) -> Option<()> {
        quote(self.text_of(value)?.as_bytes(), out);
        Some(())
    }

    /// As a Boolean, a number, an array or a document, or as the text that a `bytea` holds.
    fn write_typed(&self, value: &Bytes, out: &mut Vec<u8>) -> Option<()> {
        if self.element_oid.is_some() {
            return self.write_array(value, out);
        }
        let text = self.text_of(value)?;
        let mut cursor = Cursor::new(text.as_bytes());
        match (self.scalar, text.as_str()) {
            (Scalar::Bool, "t") => out.extend_from_slice(b"true"),
            (Scalar::Bool, "f") => out.extend_from_slice(b"false"),
            (Scalar::Bytea, _) => quote(json::printable(&bytea_bytes(&text)?)?.as_bytes(), out),
            (Scalar::Json | Scalar::Jsonb, _) if text.starts_with(['{', '[']) => {
                out.extend(cursor.compact().ok().filter(|_| is_shallow(&text))?);
            }
            _ if self.scalar.is_number() && cursor.peek().ok()? == JsonType::Number => {
                out.extend(cursor.compact().ok()?);
            }
            _ => return None,
        }
        Some(())
    }

    fn write_array(&self, value: &Bytes, out: &mut Vec<u8>) -> Option<()> {
        let array = match self.format {
            Format::Text => Array::parse_text(value)?,
            Format::Binary => BinaryArray::parse(value.clone())?.into_usual()?,
        };
        let element = self.element();
        array.write_nested(*b"[]", out, |value, out| element.write_json(value, out));
        Some(())
    }

    /// `{"record": [{"int4": 1}, {"text": "a"}]}`
    fn write_record(&self, value: &Bytes, out: &mut Vec<u8>) -> Option<()> {
        let record = Record::parse(value.clone()).filter(|_| self.depth < MAX_RECORD_DEPTH)?;
        let mut object = ObjectWriter::new(out);
        json::write_array(record.0, object.key(RECORD), |(oid, value), out| {
            let ty = Type::from_oid(oid);
            let mut field = ObjectWriter::new(out);
            self.field(&ty)
                .write_json(value.as_ref(), field.key(ty.name()));
        });
        Some(())
    }

    fn decode_present(&self, json: &[u8]) -> Option<Vec<u8>> {
        match json.first()? {
            b'[' if self.element_oid.is_some() => self.decode_array(json),
            b'{' => match json::members(json)?.as_slice() {
                [(key, text)] if **key == *BASE64.as_bytes() => {
                    STANDARD.decode(json::text(text)?).ok()
                }
                [(key, fields)] if **key == *RECORD.as_bytes() && self.scalar == Scalar::Other => {
                    self.decode_record(fields)
                }
                [(key, inner)] if matches!(**key, [b'(', .., b')']) => self.decode_present(inner),
                _ => self.decode_document(json),
            },
            b'[' => self.decode_document(json),
            b't' => self.encode("t".into()),
            b'f' => self.encode("f".into()),
            _ => self.decode_text(json::text(json)?),
        }
    }

    fn decode_text(&self, text: String) -> Option<Vec<u8>> {
        let is_placeholder = redacted::is_plain(text.as_bytes());
        match self.element_oid {
            Some(_) if is_placeholder => self.decode_array(b"[]"),
            Some(_) => (self.format == Format::Text).then(|| text.into()),
            None if is_placeholder => self.encode(self.scalar.stand_in(&text)),
            None if self.scalar == Scalar::Bytea && !text.starts_with("\\x") => {
                self.encode(bytea_text(text.as_bytes()))
            }
            None => self.encode(text),
        }
    }

    fn encode(&self, text: String) -> Option<Vec<u8>> {
        if self.format == Format::Text {
            return Some(text.into());
        }
        let mut out = Vec::new();
        self.scalar.to_binary(&text, &mut out).map(|()| out)
    }

    fn decode_document(&self, json: &[u8]) -> Option<Vec<u8>> {
        let mut text = Vec::new();
        lay_out(&Cursor::new(json).compact().ok()?, self.style, 0, &mut text);
        self.encode(String::from_utf8(text).ok()?)
    }

    fn decode_array(&self, json: &[u8]) -> Option<Vec<u8>> {
        let mut array = Array::default();
        self.element().read_list(json, 0, &mut array)?;
        if !array.is_full() {
            return None;
        }
        let mut out = Vec::new();
        match self.format {
            Format::Text => array.write_text(&mut out),
            Format::Binary => BinaryArray::new(self.element_oid?, array).write(&mut out),
        }
        Some(out)
    }

    fn read_list(&self, json: &[u8], depth: usize, array: &mut Array) -> Option<()> {
        let items = json::items(json).filter(|_| depth < MAX_DIMENSIONS)?;
        for item in &items {
            if item.starts_with(b"[") {
                self.read_list(item, depth + 1, array)?;
            } else {
                array.elements.push(self.decode(item)?);
            }
        }
        array.end_list(depth, items.len() as u32)
    }

    fn decode_record(&self, json: &[u8]) -> Option<Vec<u8>> {
        let mut fields = Vec::new();
        for field in json::items(json)? {
            let (name, value) = json::members(field)?.pop()?;
            let ty = Type::named(str::from_utf8(&name).ok()?);
            fields.push((ty.oid(), self.field(&ty).decode(value)?));
        }
        let mut out = Vec::new();
        Record(fields).write(&mut out);
        Some(out)
    }
}

/// Whether a document can go inside an entry's own JSON. A bracket in a string counts too, which
/// at worst makes the document a string.
fn is_shallow(document: &str) -> bool {
    let mut depth = ROOM_AROUND_DOCUMENT;
    document.bytes().all(|byte| {
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth <= MAX_DEPTH
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn json_of(codec: &Codec, value: &Bytes) -> String {
        let mut json = Vec::new();
        codec.write_json(Some(value), &mut json);
        String::from_utf8(json).unwrap()
    }

    #[test]
    fn a_value_has_one_json_in_both_formats() {
        let cases = [
            ("bool", "t", "true"),
            ("int8", "-9007199254740993", "-9007199254740993"),
            ("float8", "1.5", "1.5"),
            ("float4", "-Infinity", r#""-Infinity""#),
            ("numeric", "-10000.0500", r#""-10000.0500""#),
            ("numeric", "0.00001", r#""0.00001""#),
            ("bytea", r"\x6869", r#""hi""#),
            ("bytea", r"\x00ff", r#""\\x00ff""#),
            ("jsonb", r#"{"a": [1, 2]}"#, r#"{"a":[1,2]}"#),
            ("json", "null", r#""null""#),
            ("date", "1999-12-31", r#""1999-12-31""#),
            (
                "timestamptz",
                "1969-07-20 20:17:40.5+00",
                r#""1969-07-20 20:17:40.5+00""#,
            ),
            (
                "interval",
                "1 year 3 days -04:05:06",
                r#""1 year 3 days -04:05:06""#,
            ),
            ("cidr", "10.0.0.0/8", r#""10.0.0.0/8""#),
            ("int4[]", "{{1,2},{NULL,4}}", "[[1,2],[null,4]]"),
            (
                "text[]",
                r#"{a,"b \"c\"","NULL",""}"#,
                r#"["a","b \"c\"","NULL",""]"#,
            ),
            ("public.mood[]", "{}", "[]"),
        ];
        for (name, text, json) in cases {
            let as_text = Codec::for_column(&Type::named(name), Format::Text);
            assert_eq!(json_of(&as_text, &Bytes::from(text)), json);
            let as_binary = Codec::for_column(&Type::named(name), Format::Binary);
            let binary = as_binary.decode(json.as_bytes()).flatten().unwrap();
            assert_eq!(json_of(&as_binary, &binary), json);
        }
    }

    #[test]
    fn any_bytes_come_back_the_same() {
        let names = "bool int2 int8 float4 numeric text bytea uuid json jsonb date time \
                     timestamptz interval inet record int4[] text[] jsonb[]";
        let pieces = [
            "\0",
            "\0\0\0\x01",
            "{",
            "}",
            "[",
            "]",
            ",",
            "\"",
            "1",
            "\\x",
            "REDACTED",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for name in names.split_whitespace() {
            for _ in 0..500 {
                let format = random.choice([Format::Text, Format::Binary]).unwrap();
                let codec = Codec::for_column(&Type::named(name), format);
                let mut value = Vec::new();
                for _ in 0..random.usize(..9) {
                    match random.bool() {
                        true => value.push(random.u8(..)),
                        false => value.extend(random.choice(pieces).unwrap().bytes()),
                    }
                }
                let value = Bytes::from(value);
                let json = json_of(&codec, &value);
                assert_eq!(codec.decode(json.as_bytes()), Some(Some(value)), "{name}");
            }
        }
    }
}
