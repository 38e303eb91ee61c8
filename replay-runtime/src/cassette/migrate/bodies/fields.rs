//! Visiting every value of a body, whatever its structure.

use std::borrow::Cow;
use std::ops::Range;

use super::documents::Contents;
use super::multipart;
use crate::exchange::Error;
use crate::syntax::Media;
use crate::syntax::form;
use crate::syntax::json::{self, Cursor, JsonType, SyntaxError};
use crate::syntax::path::PathStep;

/// How a value is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    JsonString,
    JsonNumber,
    Percent,
    Plain,
}

impl Syntax {
    pub(crate) fn decode(self, raw: &[u8]) -> Cow<'_, [u8]> {
        match self {
            Self::JsonString => Cow::Owned(json::unescape(raw)),
            Self::Percent => form::decode(raw),
            Self::JsonNumber | Self::Plain => Cow::Borrowed(raw),
        }
    }
}

/// Receives a value's path, its span without quotes, and its syntax.
pub(crate) type Visitor<'v> = &'v mut dyn FnMut(&[PathStep<'_>], Range<usize>, Syntax);

/// Visits each string, number, form field and part. Content with no structure is one value, at the
/// root.
pub(crate) fn visit(body: &[u8], media: Media<'_>, visitor: Visitor<'_>) -> Result<(), Error> {
    if let Media::Multipart { boundary } = media
        && let Some(parts) = multipart::parts(body, boundary)
    {
        for part in parts {
            let root = [PathStep::key(part.name.as_bytes())];
            let media = part_media(part.content_type);
            visit_contents(
                &Contents::of(&body[part.content.clone()], media)?,
                part.content.start,
                &root,
                visitor,
            );
        }
        return Ok(());
    }
    let contents = Contents::of(body, media)?;
    if media != Media::Form || contents.is_all_json() {
        visit_contents(&contents, 0, &[], visitor);
        return Ok(());
    }
    for pair in form::pairs(body) {
        if let Some(value) = pair.value.clone() {
            visitor(&[PathStep::Key(pair.name())], value, Syntax::Percent);
        }
    }
    Ok(())
}

/// A part that states no type is text, so that `1234` there is not taken for a JSON number.
pub(crate) fn part_media(content_type: &str) -> Media<'_> {
    if content_type.is_empty() {
        Media::Text
    } else {
        Media::parse(content_type)
    }
}

fn visit_contents(
    contents: &Contents<'_>,
    offset: usize,
    root: &[PathStep<'_>],
    visitor: Visitor<'_>,
) {
    for document in &contents.documents {
        let mut walk = Walk {
            offset: offset + document.span.start,
            path: root.to_vec(),
            visitor,
        };
        // The document was checked when it was found.
        let _ = walk.value(&mut Cursor::new(&document.text));
    }
    for other in &contents.others {
        visitor(
            root,
            offset + other.start..offset + other.end,
            Syntax::Plain,
        );
    }
}

/// One walk over a JSON document, which starts at `offset` in its body.
struct Walk<'a, 'v> {
    offset: usize,
    path: Vec<PathStep<'a>>,
    visitor: Visitor<'v>,
}

impl<'a> Walk<'a, '_> {
    fn value(&mut self, cursor: &mut Cursor<'a>) -> Result<(), SyntaxError> {
        let (quotes, syntax) = match cursor.peek()? {
            JsonType::Object => {
                return cursor
                    .object(|cursor, key| self.child(cursor, PathStep::Key(key.decoded())));
            }
            JsonType::Array => {
                return cursor.array(|cursor, index| self.child(cursor, PathStep::Index(index)));
            }
            JsonType::Boolean | JsonType::Null => return cursor.value().map(drop),
            JsonType::String => (1, Syntax::JsonString),
            JsonType::Number => (0, Syntax::JsonNumber),
        };
        let span = cursor.value()?;
        (self.visitor)(
            &self.path,
            self.offset + span.start + quotes..self.offset + span.end - quotes,
            syntax,
        );
        Ok(())
    }

    fn child(&mut self, cursor: &mut Cursor<'a>, step: PathStep<'a>) -> Result<(), SyntaxError> {
        self.path.push(step);
        self.value(cursor)?;
        self.path.pop();
        Ok(())
    }
}
