//! Writing JSON, indented or compact, with members in the order that they are given.

use std::fmt::Display;
use std::mem;

use crate::syntax::json;

/// The text so far, and where in its objects and lists it ends.
#[derive(Debug, Default)]
pub struct JsonWriter {
    pub(crate) out: Vec<u8>,
    depth: usize,
    /// The innermost container holds something already.
    has_items: bool,
    /// The innermost container keeps its items on one line.
    is_inline: bool,
    /// No white space is written at all.
    is_compact: bool,
}

impl JsonWriter {
    /// What `value` writes, with no white space.
    pub fn compact(value: impl FnOnce(&mut Self)) -> Vec<u8> {
        let mut writer = Self {
            is_compact: true,
            ..Self::default()
        };
        value(&mut writer);
        writer.out
    }
    /// How many levels the current line is indented.
    pub(crate) fn depth(&self) -> usize {
        self.depth
    }

    /// An object with a line for each member.
    pub fn object(&mut self, members: impl FnOnce(&mut Self)) {
        self.container(*b"{}", false, members);
    }

    /// An object with all its members on the current line.
    pub(crate) fn inline_object(&mut self, members: impl FnOnce(&mut Self)) {
        self.container(*b"{}", true, members);
    }

    /// A list with a line for each item.
    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        self.container(*b"[]", false, |writer| {
            for item in items {
                writer.start_item();
                write(writer, item);
            }
        });
    }

    /// Starts a member. Its value must follow.
    pub fn key(&mut self, key: &str) -> &mut Self {
        self.start_item();
        self.text(key);
        self.raw(if self.is_compact { b":" } else { b": " });
        self
    }

    /// A string.
    pub fn text(&mut self, text: &str) {
        json::quote(text.as_bytes(), &mut self.out);
    }

    /// A value that is JSON already.
    pub fn raw(&mut self, json: &[u8]) {
        self.out.extend_from_slice(json);
    }

    /// A value that is written as it is displayed, such as a number.
    pub(crate) fn literal(&mut self, value: impl Display) {
        self.raw(value.to_string().as_bytes());
    }

    fn container(
        &mut self,
        [opening, closing]: [u8; 2],
        is_inline: bool,
        content: impl FnOnce(&mut Self),
    ) {
        let is_inline = is_inline || self.is_compact;
        let was_inline = mem::replace(&mut self.is_inline, is_inline);
        let indent = usize::from(!is_inline);
        self.out.push(opening);
        self.has_items = false;
        self.depth += indent;
        content(self);
        self.depth -= indent;
        if self.has_items && !is_inline {
            self.new_line();
        }
        self.out.push(closing);
        self.has_items = true;
        self.is_inline = was_inline;
    }

    fn start_item(&mut self) {
        let follows_another = mem::replace(&mut self.has_items, true);
        if follows_another {
            self.out.push(b',');
        }
        if !self.is_inline {
            self.new_line();
        } else if follows_another && !self.is_compact {
            self.out.push(b' ');
        }
    }

    fn new_line(&mut self) {
        self.out.push(b'\n');
        self.out.resize(self.out.len() + 2 * self.depth, b' ');
    }
}
