//! Writing one document compactly, with its keys in order and the fewest escapes. It does not look
//! inside strings. Format 1's keys were made with it, so what it writes must never change.

use super::cursor::{Cursor, JsonType, RawString, SyntaxError};
use super::text::quote;
use crate::syntax::action::FieldAction;
use crate::syntax::path::PathStep;

/// `action` can remove or replace values. Gives nothing if the root is removed.
pub(crate) fn canonical(
    document: &[u8],
    action: &mut dyn FnMut(&[PathStep<'_>]) -> FieldAction,
) -> Result<Vec<u8>, SyntaxError> {
    let mut writer = Rewriter {
        document,
        action,
        path: Vec::new(),
        out: Vec::with_capacity(document.len()),
    };
    writer.value(&mut Cursor::new(document))?;
    Ok(writer.out)
}

/// The state of one rewrite: the path to the present value, and the output so far.
struct Rewriter<'a, 'f> {
    document: &'a [u8],
    action: &'f mut dyn FnMut(&[PathStep<'_>]) -> FieldAction,
    path: Vec<PathStep<'a>>,
    out: Vec<u8>,
}

impl<'a> Rewriter<'a, '_> {
    /// Tells whether anything was written.
    fn value(&mut self, cursor: &mut Cursor<'a>) -> Result<bool, SyntaxError> {
        let kind = cursor.peek()?;
        match ((self.action)(&self.path), kind) {
            (FieldAction::Remove, _) => return cursor.value().map(|_| false),
            (FieldAction::Replace(text), _) => {
                cursor.value()?;
                quote(text.as_bytes(), &mut self.out);
            }
            (_, JsonType::Object) => self.object(cursor)?,
            (_, JsonType::Array) => self.array(cursor)?,
            (_, JsonType::String) => self.string(cursor.string()?),
            _ => self.out.extend_from_slice(&self.document[cursor.value()?]),
        }
        Ok(true)
    }

    fn string(&mut self, text: RawString<'_>) {
        if text.has_escapes {
            return quote(&text.decoded(), &mut self.out);
        }
        self.out.push(b'"');
        self.out.extend_from_slice(text.raw);
        self.out.push(b'"');
    }

    /// Writes a child and a comma, or takes back what was written since `start`.
    fn child(
        &mut self,
        cursor: &mut Cursor<'a>,
        step: PathStep<'a>,
        start: usize,
    ) -> Result<bool, SyntaxError> {
        self.path.push(step);
        let written = self.value(cursor)?;
        self.path.pop();
        if written {
            self.out.push(b',')
        } else {
            self.out.truncate(start)
        }
        Ok(written)
    }

    fn array(&mut self, cursor: &mut Cursor<'a>) -> Result<(), SyntaxError> {
        self.out.push(b'[');
        cursor.array(|cursor, index| {
            self.child(cursor, PathStep::Index(index), self.out.len())
                .map(drop)
        })?;
        self.close(b']');
        Ok(())
    }

    fn object(&mut self, cursor: &mut Cursor<'a>) -> Result<(), SyntaxError> {
        self.out.push(b'{');
        let first = self.out.len();
        let mut members = Vec::new();
        cursor.object(|cursor, key| {
            let start = self.out.len();
            self.string(key);
            self.out.push(b':');
            if self.child(cursor, PathStep::Key(key.decoded()), start)? {
                members.push((key.decoded(), start - first..self.out.len() - first));
            }
            Ok::<_, SyntaxError>(())
        })?;
        if !members.is_sorted_by(|a, b| a.0 <= b.0) {
            members.sort_by(|a, b| a.0.cmp(&b.0));
            let unsorted = self.out.split_off(first);
            for (_, span) in members {
                self.out.extend_from_slice(&unsorted[span]);
            }
        }
        self.close(b'}');
        Ok(())
    }

    fn close(&mut self, closing: u8) {
        self.out.pop_if(|last| *last == b',');
        self.out.push(closing);
    }
}
