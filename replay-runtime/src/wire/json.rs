//! Taking JSON apart and putting it together, with numbers and order as they are written.

use std::borrow::Cow;

use crate::syntax::json::{Cursor, SyntaxError, quote};

/// An object's key, and the JSON of its value.
type Member<'a> = (Cow<'a, [u8]>, &'a [u8]);

pub(crate) fn members(json: &[u8]) -> Option<Vec<Member<'_>>> {
    let mut members = Vec::new();
    let read = Cursor::new(json).object(|cursor, key| {
        members.push((key.decoded(), &json[cursor.value()?]));
        Ok::<_, SyntaxError>(())
    });
    read.ok().map(|()| members)
}

/// The JSON of each item of an array.
pub(crate) fn items(json: &[u8]) -> Option<Vec<&[u8]>> {
    let mut items = Vec::new();
    let read = Cursor::new(json).array(|cursor, _| {
        items.push(&json[cursor.value()?]);
        Ok::<_, SyntaxError>(())
    });
    read.ok().map(|()| items)
}

/// What a string says, or a number as it is written.
pub(crate) fn text(json: &[u8]) -> Option<String> {
    let bytes = match json.first()? {
        b'-' | b'0'..=b'9' => json.to_vec(),
        _ => Cursor::new(json).string().ok()?.decoded().into_owned(),
    };
    String::from_utf8(bytes).ok()
}

/// Writes one object. It is closed when this is dropped.
pub(crate) struct ObjectWriter<'o> {
    out: &'o mut Vec<u8>,
    is_empty: bool,
}

impl<'o> ObjectWriter<'o> {
    pub(crate) fn new(out: &'o mut Vec<u8>) -> Self {
        out.push(b'{');
        Self {
            out,
            is_empty: true,
        }
    }

    /// Writes a key. The caller writes its value.
    pub(crate) fn key(&mut self, key: &str) -> &mut Vec<u8> {
        if !std::mem::take(&mut self.is_empty) {
            self.out.push(b',');
        }
        quote(key.as_bytes(), self.out);
        self.out.push(b':');
        self.out
    }

    pub(crate) fn text(&mut self, key: &str, text: &str) {
        quote(text.as_bytes(), self.key(key));
    }
}

impl Drop for ObjectWriter<'_> {
    fn drop(&mut self) {
        self.out.push(b'}');
    }
}

/// The object that `members` writes.
pub(crate) fn object(members: impl FnOnce(&mut ObjectWriter<'_>)) -> Vec<u8> {
    let mut out = Vec::new();
    members(&mut ObjectWriter::new(&mut out));
    out
}

pub(crate) fn write_array<T>(
    items: impl IntoIterator<Item = T>,
    out: &mut Vec<u8>,
    mut write: impl FnMut(T, &mut Vec<u8>),
) {
    out.push(b'[');
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write(item, out);
    }
    out.push(b']');
}

/// The text that `bytes` are, if it has no control character but white space.
pub(crate) fn printable(bytes: &[u8]) -> Option<&str> {
    let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    str::from_utf8(bytes)
        .ok()
        .filter(|_| !bytes.iter().any(is_control))
}
