//! Laying JSON out on few lines, such that a small change still makes a small diff.

use super::cursor::{Cursor, JsonType, SyntaxError};
use super::layout::{Style, lay_out};

/// An object or a list of up to this many bytes, without spaces, takes one line.
const SHORT: usize = 80;
/// An item of a list, such as a table's row, takes one line up to this many bytes.
const SHORT_ROW: usize = 200;
/// A scalar of up to this many bytes shares its line with its neighbours in a list.
const SHORT_SCALAR: usize = 32;
/// How many numbers of a vector share a line, and about how many other scalars do.
const PER_LINE: usize = 16;
/// No more scalars are added to a line of this many bytes.
const FULL_LINE: usize = 90;

/// Writes valid, compact JSON that starts on a line which is `depth` levels in.
pub(crate) fn lay_out_densely(compact: &[u8], depth: usize, out: &mut Vec<u8>) {
    let start = out.len();
    let mut layout = DenseLayout { compact, out };
    let written = layout.value(&mut Cursor::new(compact), depth, SHORT);
    if written.is_err() {
        out.truncate(start);
        out.extend_from_slice(compact);
    }
}

/// A document, and where it is written.
struct DenseLayout<'a> {
    compact: &'a [u8],
    out: &'a mut Vec<u8>,
}

impl<'a> DenseLayout<'a> {
    /// A container takes one line if it has at most `short` bytes.
    fn value(
        &mut self,
        cursor: &mut Cursor<'a>,
        depth: usize,
        short: usize,
    ) -> Result<(), SyntaxError> {
        let kind = cursor.peek()?;
        let fits = || Cursor::new(self.ahead(cursor, short)).value().is_ok();
        match kind {
            JsonType::Object if !fits() => self.object(cursor, depth),
            JsonType::Array if !fits() => self.list(cursor, depth),
            JsonType::Object | JsonType::Array => {
                lay_out(&self.compact[cursor.value()?], Style::Spaced, 0, self.out);
                Ok(())
            }
            _ => {
                self.out.extend_from_slice(&self.compact[cursor.value()?]);
                Ok(())
            }
        }
    }

    fn object(&mut self, cursor: &mut Cursor<'a>, depth: usize) -> Result<(), SyntaxError> {
        let mut before = b'{';
        cursor.object(|cursor, key| {
            self.out.push(before);
            before = b',';
            self.new_line(depth + 1);
            self.out.push(b'"');
            self.out.extend_from_slice(key.raw);
            self.out.extend_from_slice(b"\": ");
            self.value(cursor, depth + 1, SHORT)
        })?;
        self.new_line(depth);
        self.out.push(b'}');
        Ok(())
    }

    fn list(&mut self, cursor: &mut Cursor<'a>, depth: usize) -> Result<(), SyntaxError> {
        let start = self.ahead(cursor, SHORT);
        let mut line = Line {
            is_vector: start.contains(&b'.') && !start.contains(&b'"'),
            ..Line::default()
        };
        cursor.array(|cursor, index| {
            self.out.push(if index == 0 { b'[' } else { b',' });
            if matches!(cursor.peek()?, JsonType::Object | JsonType::Array) {
                line.end();
                self.new_line(depth + 1);
                return self.value(cursor, depth + 1, SHORT_ROW);
            }
            let scalar = &self.compact[cursor.value()?];
            match line.place(scalar) {
                Place::SameLine => self.out.push(b' '),
                Place::NewLine => self.new_line(depth + 1),
            }
            self.out.extend_from_slice(scalar);
            Ok(())
        })?;
        self.new_line(depth);
        self.out.push(b']');
        Ok(())
    }

    /// Up to `length` bytes, from the cursor on.
    fn ahead(&self, cursor: &Cursor<'_>, length: usize) -> &'a [u8] {
        let rest = &self.compact[cursor.position()..];
        &rest[..length.min(rest.len())]
    }

    fn new_line(&mut self, depth: usize) {
        self.out.push(b'\n');
        self.out.resize(self.out.len() + 2 * depth, b' ');
    }
}

/// The scalars on the current line of a list.
#[derive(Default)]
struct Line<'a> {
    /// The list holds fractions, such as an embedding's. Its values change, but not their number.
    is_vector: bool,
    /// The last one, if more may follow it.
    last: Option<&'a [u8]>,
    count: usize,
    width: usize,
}

/// Where a scalar of a list goes.
enum Place {
    SameLine,
    NewLine,
}

impl<'a> Line<'a> {
    fn place(&mut self, scalar: &'a [u8]) -> Place {
        let is_short = scalar.len() <= SHORT_SCALAR;
        let has_room = match self.last {
            None => false,
            Some(_) if self.is_vector => self.count < PER_LINE,
            Some(last) => self.width < FULL_LINE && !is_break(last, scalar),
        };
        let place = if is_short && has_room {
            Place::SameLine
        } else {
            self.end();
            Place::NewLine
        };
        self.last = is_short.then_some(scalar);
        self.count += 1;
        self.width += scalar.len() + ", ".len();
        place
    }

    fn end(&mut self) {
        self.last = None;
        self.count = 0;
        self.width = 0;
    }
}

/// Whether a line always ends between these two scalars. Their content decides and not their
/// position, so an item that is added or removed moves no others past the next such place.
fn is_break(left: &[u8], right: &[u8]) -> bool {
    let mut checksum = flate2::Crc::new();
    checksum.update(left);
    checksum.update(right);
    left != right && (checksum.sum() as usize).is_multiple_of(PER_LINE)
}
