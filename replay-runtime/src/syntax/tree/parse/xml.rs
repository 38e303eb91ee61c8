//! XML. An element's children are its attributes, its elements and its text, by their local names.

use xmlparser::{ElementEnd, StrSpan, Token, Tokenizer};

use crate::syntax::tree::builder::{ParseError, Slot, TreeBuilder};
use crate::syntax::tree::document::{NodeKind, NodeRole};
use crate::syntax::tree::quoting::Quoting;

/// What spaces between elements on one line are. Those with a line break are always layout.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spaces {
    Layout,
    /// The text may be HTML, as in `<b>one</b> <i>two</i>`.
    Content,
}

/// An element whose end has not been read.
struct OpenElement<'t> {
    prefix: &'t str,
    local: &'t str,
    /// Where its start tag ends.
    content_start: usize,
    has_text: bool,
}

pub(super) fn parse(tree: &mut TreeBuilder<'_>, spaces: Spaces) -> Result<(), ParseError> {
    let text = str::from_utf8(tree.text).map_err(|_| ParseError::Malformed)?;
    // Templates often put a line break before the declaration, where the tokenizer allows none.
    let offset = text.find('<').ok_or(ParseError::Malformed)?;
    let mut parser = XmlParser {
        tree,
        offset,
        spaces,
        open: Vec::new(),
        has_root: false,
    };
    for token in Tokenizer::from(&text[offset..]) {
        parser.token(token.map_err(|_| ParseError::Malformed)?)?;
    }
    if parser.has_root && parser.open.is_empty() {
        Ok(())
    } else {
        Err(ParseError::Malformed)
    }
}

/// Turns tokens into nodes, and checks that tags pair up.
struct XmlParser<'p, 't> {
    tree: &'p mut TreeBuilder<'t>,
    /// Where the tokenizer's text starts in the document.
    offset: usize,
    spaces: Spaces,
    open: Vec<OpenElement<'t>>,
    has_root: bool,
}

impl<'t> XmlParser<'_, 't> {
    fn token(&mut self, token: Token<'t>) -> Result<(), ParseError> {
        let whole = self.range(token.span());
        match token {
            Token::ElementStart { prefix, local, .. } => {
                let slot = Slot::written(NodeRole::Element, self.range(local), whole.start);
                self.tree.open(slot, NodeKind::Element, whole.start)?;
                self.has_root = true;
                self.open.push(OpenElement {
                    prefix: prefix.as_str(),
                    local: local.as_str(),
                    content_start: whole.end,
                    has_text: false,
                });
            }
            Token::Attribute {
                prefix,
                local,
                value,
                ..
            } => {
                // What follows `xmlns:` names a namespace, and not a field.
                let start = if prefix == "xmlns" {
                    whole.start
                } else {
                    self.range(local).start
                };
                let slot = Slot::written(
                    NodeRole::Attribute,
                    start..self.range(local).end,
                    whole.start,
                );
                self.tree
                    .value(slot, NodeKind::String, Quoting::Entities, self.range(value));
            }
            Token::ElementEnd { end, .. } => self.tag_end(end, whole.end)?,
            Token::Text { text } if !self.is_layout(text) => self.text(text, Quoting::Entities),
            Token::Cdata { text, .. } if !text.is_empty() => self.text(text, Quoting::Cdata),
            Token::Comment { .. } | Token::ProcessingInstruction { .. } => {
                self.tree.free_text(whole)
            }
            // A DTD can give entities and attributes values that only a full parser would see.
            Token::DtdStart { .. } => return Err(ParseError::Malformed),
            _ => {}
        }
        Ok(())
    }

    fn tag_end(&mut self, end: ElementEnd<'_>, position: usize) -> Result<(), ParseError> {
        let element = self.open.last_mut().ok_or(ParseError::Malformed)?;
        match end {
            ElementEnd::Open => element.content_start = position,
            ElementEnd::Close(prefix, local)
                if prefix != element.prefix || local != element.local =>
            {
                return Err(ParseError::Malformed);
            }
            ElementEnd::Close(..) | ElementEnd::Empty => {
                self.open.pop();
                self.tree.close(position);
            }
        }
        Ok(())
    }

    fn text(&mut self, text: StrSpan<'_>, quoting: Quoting) {
        let span = self.range(text);
        self.tree
            .value(Slot::content(span.start), NodeKind::String, quoting, span);
        if let Some(element) = self.open.last_mut() {
            element.has_text |= quoting == Quoting::Entities;
        }
    }

    /// Whether a text is only the white space that lays elements out.
    fn is_layout(&self, text: StrSpan<'_>) -> bool {
        let span = self.range(text);
        let is_content = self.open.last().is_some_and(|element| {
            let is_all = element.content_start == span.start
                && self.tree.text[span.end..].starts_with(b"</");
            is_all || element.has_text
        });
        !is_content
            && text.trim_ascii().is_empty()
            && (self.spaces == Spaces::Layout || text.contains('\n'))
    }

    fn range(&self, span: StrSpan<'_>) -> std::ops::Range<usize> {
        self.offset + span.start()..self.offset + span.end()
    }
}

#[cfg(test)]
mod tests {
    use crate::syntax::tree::tests::leaves;

    #[test]
    fn names_are_local_and_layout_is_no_value() {
        let body = "<p:a xmlns:p='u' p:b='1'>\n <c> </c>\n <c><![CDATA[<]]></c></p:a>";
        assert_eq!(
            leaves("text/xml", body),
            ["$.a['xmlns:p']=u", "$.a.b=1", "$.a.c= ", "$.a.c=<"]
        );
    }

    #[test]
    fn a_document_that_defines_entities_is_only_text() {
        let body = "<!DOCTYPE a [<!ENTITY e ''>]><a>&e;</a>";
        assert_eq!(
            leaves("text/xml", body),
            [format!("$={}", body.as_bytes().escape_ascii())]
        );
    }
}
