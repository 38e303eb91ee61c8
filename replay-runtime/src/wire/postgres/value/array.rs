//! Arrays, in the binary format and the text one.

use bytes::{BufMut, Bytes};

use crate::wire::postgres::messages::{FieldReader, FieldWriter};

/// Postgres's own limit.
pub(super) const MAX_DIMENSIONS: usize = 6;

/// The elements of an array, last index fastest, and the length of each dimension.
#[derive(Default)]
pub(crate) struct Array {
    pub(super) lengths: Vec<u32>,
    pub(crate) elements: Vec<Option<Bytes>>,
}

/// An array in the binary format.
pub(crate) struct BinaryArray {
    pub(crate) element_oid: u32,
    pub(crate) array: Array,
    /// The index of each dimension's first element.
    first_indexes: Vec<i32>,
}

impl BinaryArray {
    pub(super) fn new(element_oid: u32, array: Array) -> Self {
        Self {
            element_oid,
            first_indexes: vec![1; array.lengths.len()],
            array,
        }
    }

    pub(crate) fn parse(bytes: Bytes) -> Option<Self> {
        let mut fields = FieldReader(bytes);
        let dimensions = fields.u32().ok()? as usize;
        let _has_nulls = fields.u32().ok()?;
        let mut parsed = Self::new(fields.u32().ok()?, Array::default());
        if dimensions > MAX_DIMENSIONS {
            return None;
        }
        for _ in 0..dimensions {
            parsed.array.lengths.push(fields.u32().ok()?);
            parsed.first_indexes.push(fields.i32().ok()?);
        }
        while !fields.0.is_empty() {
            parsed.array.elements.push(fields.value().ok()?);
        }
        parsed.array.is_full().then_some(parsed)
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        let Array { lengths, elements } = &self.array;
        out.put_u32(lengths.len() as u32);
        out.put_u32(elements.contains(&None).into());
        out.put_u32(self.element_oid);
        for (length, first_index) in lengths.iter().zip(&self.first_indexes) {
            out.put_u32(*length);
            out.put_i32(*first_index);
        }
        for element in elements {
            out.put_value(element.as_deref());
        }
    }

    /// The array, if it counts from 1, as nearly all do.
    pub(super) fn into_usual(self) -> Option<Array> {
        let is_usual = self.first_indexes.iter().all(|index| *index == 1);
        is_usual.then_some(self.array)
    }
}

impl Array {
    /// Whether there are as many elements as the lengths say.
    pub(super) fn is_full(&self) -> bool {
        let mut lengths = self.lengths.iter().map(|length| *length as usize);
        let count = lengths.try_fold(1, usize::checked_mul);
        let count = if self.lengths.is_empty() {
            Some(0)
        } else {
            count
        };
        count == Some(self.elements.len())
    }

    /// Notes that a list `depth` levels in had `length` items. All at one level must agree.
    pub(super) fn end_list(&mut self, depth: usize, length: u32) -> Option<()> {
        if length == 0 {
            return (depth == 0).then_some(());
        }
        if self.lengths.len() <= depth {
            self.lengths.resize(depth + 1, 0);
        }
        let earlier = std::mem::replace(&mut self.lengths[depth], length);
        (earlier == 0 || earlier == length).then_some(())
    }

    /// Writes the elements, with commas between them and `brackets` around each dimension.
    pub(super) fn write_nested(
        &self,
        [opening, closing]: [u8; 2],
        out: &mut Vec<u8>,
        mut write: impl FnMut(Option<&Bytes>, &mut Vec<u8>),
    ) {
        if self.elements.is_empty() {
            return out.extend([opening, closing]);
        }
        // How many dimensions start at an index. As many end just before it.
        let edges = |index: usize| {
            let mut size = 1;
            let inside_out = self.lengths.iter().rev();
            let starting = inside_out.take_while(|length| {
                size *= **length as usize;
                index.is_multiple_of(size)
            });
            starting.count()
        };
        for (index, element) in self.elements.iter().enumerate() {
            if index > 0 {
                out.push(b',');
            }
            out.put_bytes(opening, edges(index));
            write(element.as_ref(), out);
            out.put_bytes(closing, edges(index + 1));
        }
    }

    pub(super) fn parse_text(mut text: &[u8]) -> Option<Self> {
        let mut array = Self::default();
        array.read_list(&mut text, 0)?;
        (text.is_empty() && array.is_full()).then_some(array)
    }

    fn read_list(&mut self, text: &mut &[u8], depth: usize) -> Option<()> {
        *text = text.strip_prefix(b"{").filter(|_| depth < MAX_DIMENSIONS)?;
        let mut length = 0;
        while !text.starts_with(b"}") {
            if length > 0 {
                *text = text.strip_prefix(b",")?;
            }
            if text.starts_with(b"{") {
                self.read_list(text, depth + 1)?;
            } else {
                self.elements.push(read_element(text)?);
            }
            length += 1;
        }
        *text = &text[1..];
        self.end_list(depth, length)
    }

    /// Quotes an element only where Postgres does.
    pub(super) fn write_text(&self, out: &mut Vec<u8>) {
        self.write_nested(*b"{}", out, |element, out| {
            let Some(element) = element else {
                return out.extend(b"NULL");
            };
            let is_special = |byte: &u8| b"{},\"\\ \t\n\r\x0b\x0c".contains(byte);
            let is_plain = !element.is_empty()
                && !element.eq_ignore_ascii_case(b"null")
                && !element.iter().any(is_special);
            if is_plain {
                return out.extend_from_slice(element);
            }
            out.push(b'"');
            for &byte in element {
                if byte == b'"' || byte == b'\\' {
                    out.push(b'\\');
                }
                out.push(byte);
            }
            out.push(b'"');
        });
    }
}

/// The inner `None` is NULL.
fn read_element(text: &mut &[u8]) -> Option<Option<Bytes>> {
    let Some(mut rest) = text.strip_prefix(b"\"") else {
        let end = text.iter().position(|byte| b",}".contains(byte))?;
        let element = text.split_off(..end)?;
        return Some((element != b"NULL").then(|| Bytes::copy_from_slice(element)));
    };
    let mut element = Vec::new();
    loop {
        match rest {
            [b'"', after @ ..] => {
                *text = after;
                return Some(Some(element.into()));
            }
            [b'\\', byte, after @ ..] | [byte, after @ ..] => {
                element.push(*byte);
                rest = after;
            }
            [] => return None,
        }
    }
}
