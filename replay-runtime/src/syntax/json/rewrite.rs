//! Writing a document again, compactly, with some of its values left out or replaced.

use super::cursor::{Cursor, JsonType, RawString, SyntaxError};
use super::text::quote;
use crate::syntax::action::{FieldAction, Spelling};
use crate::syntax::path::PathStep;

/// Rewrites one document. Gives nothing if its root is removed.
pub(crate) fn rewrite(
    document: &[u8],
    spelling: Spelling,
    action: &mut dyn FnMut(&[PathStep<'_>], JsonType) -> FieldAction,
) -> Result<Vec<u8>, SyntaxError> {
    let mut writer = Rewriter {
        document,
        spelling,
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
    spelling: Spelling,
    action: &'f mut dyn FnMut(&[PathStep<'_>], JsonType) -> FieldAction,
    path: Vec<PathStep<'a>>,
    out: Vec<u8>,
}

impl<'a> Rewriter<'a, '_> {
    /// Tells whether anything was written.
    fn value(&mut self, cursor: &mut Cursor<'a>) -> Result<bool, SyntaxError> {
        let kind = cursor.peek()?;
        let start = self.out.len();
        let action = (self.action)(&self.path, kind);
        let has_children = match (action, kind) {
            (FieldAction::Remove, _) => return cursor.value().map(|_| false),
            (FieldAction::Replace(text), _) => {
                quote(text.as_bytes(), &mut self.out);
                return cursor.value().map(|_| true);
            }
            (_, JsonType::Object) => self.object(cursor)?,
            (_, JsonType::Array) => self.array(cursor)?,
            (_, JsonType::String) => {
                self.string(cursor.string()?);
                false
            }
            _ => {
                self.out.extend_from_slice(&self.document[cursor.value()?]);
                false
            }
        };
        if action == FieldAction::KeepIfNeeded && !has_children {
            self.out.truncate(start);
        }
        Ok(self.out.len() > start)
    }

    fn string(&mut self, text: RawString<'_>) {
        if text.has_escapes && self.spelling == Spelling::Canonical {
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

    fn array(&mut self, cursor: &mut Cursor<'a>) -> Result<bool, SyntaxError> {
        self.out.push(b'[');
        cursor.array(|cursor, index| {
            self.child(cursor, PathStep::Index(index), self.out.len())
                .map(drop)
        })?;
        Ok(self.close(b']'))
    }

    fn object(&mut self, cursor: &mut Cursor<'a>) -> Result<bool, SyntaxError> {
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
        if self.spelling == Spelling::Canonical && !members.is_sorted_by(|a, b| a.0 <= b.0) {
            members.sort_by(|a, b| a.0.cmp(&b.0));
            let unsorted = self.out.split_off(first);
            members
                .into_iter()
                .for_each(|(_, span)| self.out.extend_from_slice(&unsorted[span]));
        }
        Ok(self.close(b'}'))
    }

    /// Tells whether the container has children.
    fn close(&mut self, closing: u8) -> bool {
        let has_children = self.out.pop_if(|last| *last == b',').is_some();
        self.out.push(closing);
        has_children
    }
}
