//! Writing a message as JSON.

use super::names::Names;
use super::wire::{self, Value};
use crate::syntax::json;
use crate::syntax::limits::{MAX_PROTOBUF, MAX_PROTOBUF_DEPTH};
use crate::syntax::search::is_text;

/// Few schemas go past this number, and most random bytes do.
const LAST_LIKELY_NUMBER: u64 = 127;

/// Nothing if it is no message, or is over the limit.
pub(crate) fn to_json(message: &[u8], names: &Names) -> Option<Vec<u8>> {
    let fields = (message.len() <= MAX_PROTOBUF).then(|| wire::read(message))??;
    let mut writer = Writer {
        names,
        out: Vec::new(),
    };
    writer.message(&fields, &names.roots, 0);
    Some(writer.out)
}

/// What a schema says that a field with a length holds.
#[derive(Clone, Copy)]
enum Declared<'t> {
    Unknown,
    TextOrBytes,
    /// A message of the types at these positions.
    Message(&'t [usize]),
}

/// The JSON so far.
struct Writer<'n> {
    names: &'n Names,
    out: Vec<u8>,
}

impl Writer<'_> {
    fn message(&mut self, fields: &[(u64, Value<'_>)], types: &[usize], depth: usize) {
        self.out.push(b'{');
        for (index, run) in fields.chunk_by(|one, next| one.0 == next.0).enumerate() {
            let (names, number) = (self.names, run[0].0);
            let known = names.of(types, number).next();
            let mut inner = Vec::from_iter(names.of(types, number).filter_map(|own| own.message));
            inner.sort_unstable();
            inner.dedup();
            let declared = match (known, &inner[..]) {
                (None, _) => Declared::Unknown,
                (Some(_), []) => Declared::TextOrBytes,
                (Some(_), inner) => Declared::Message(inner),
            };
            let name = known
                .map(|own| format!(" {}", own.name))
                .unwrap_or_default();
            let is_list = run.len() > 1 || known.is_some_and(|own| own.is_repeated);
            self.separate(index);
            self.out.extend(format!("\"{number}{name}\":").bytes());
            self.out.extend(is_list.then_some(b'['));
            for (index, (_, value)) in run.iter().enumerate() {
                self.separate(index);
                self.value(*value, declared, depth);
            }
            self.out.extend(is_list.then_some(b']'));
        }
        self.out.push(b'}');
    }

    fn separate(&mut self, index: usize) {
        self.out.extend((index > 0).then_some(b','));
    }

    fn value(&mut self, value: Value<'_>, declared: Declared<'_>, depth: usize) {
        let is_usual = |number: f64| (1e-9..1e15).contains(&number.abs());
        let text = match value {
            Value::Delimited(bytes) => return self.delimited(bytes, declared, depth),
            Value::Varint(number) => (number as i64).to_string(),
            Value::Fixed64(bits) => match f64::from_bits(bits) {
                number if is_usual(number) => format!("{{\"double\":{number}}}"),
                _ => format!("{{\"fixed64\":{bits}}}"),
            },
            Value::Fixed32(bits) => match f32::from_bits(bits) {
                number if is_usual(number.into()) => format!("{{\"float\":{number}}}"),
                _ => format!("{{\"fixed32\":{bits}}}"),
            },
        };
        self.out.extend(text.bytes());
    }

    fn delimited(&mut self, bytes: &[u8], declared: Declared<'_>, depth: usize) {
        let fields = (depth < MAX_PROTOBUF_DEPTH)
            .then(|| wire::read(bytes))
            .flatten();
        match (fields, declared) {
            (Some(fields), Declared::Message(types)) => self.message(&fields, types, depth + 1),
            (Some(fields), _) if is_likely_message(bytes, &fields, declared) => {
                self.message(&fields, &[], depth + 1);
            }
            _ if is_text(bytes) && super::from_json::hex_of(bytes).is_none() => {
                json::quote(bytes, &mut self.out);
            }
            _ => self
                .out
                .extend(format!("\"\\\\x{}\"", hex::encode(bytes)).bytes()),
        }
    }
}

fn is_likely_message(bytes: &[u8], fields: &[(u64, Value<'_>)], declared: Declared<'_>) -> bool {
    let holds_text = |(_, value): &(u64, Value<'_>)| match value {
        Value::Delimited(inner) => inner.len() > 2 && is_text(inner),
        _ => false,
    };
    // The tag of field 1 is a line feed, and a short field's length is a control character too.
    if fields.is_empty() || (is_text(bytes) && !bytes.iter().take(2).any(u8::is_ascii_control)) {
        // A message of long texts can look like one text, and an edit must still redo its lengths.
        return matches!(declared, Declared::Unknown)
            && !fields.is_empty()
            && fields.iter().all(holds_text);
    }
    let is_tidy = fields.is_sorted_by_key(|(number, _)| *number)
        && fields
            .iter()
            .all(|(number, _)| *number <= LAST_LIKELY_NUMBER);
    let has_message = |(_, value): &(u64, Value<'_>)| match value {
        Value::Delimited(inner) => inner.len() > 2 && wire::read(inner).is_some(),
        _ => false,
    };
    match declared {
        _ if fields.iter().any(holds_text) => true,
        Declared::Unknown => is_tidy || fields.iter().any(has_message),
        _ => false,
    }
}
