//! What came of each header the last time. Most repeat in every call, and not working on them
//! again saves a sixth of the instructions of recording.

use std::collections::BTreeMap;

use super::finding::Finding;
use crate::protocol::parts::{MessagePart, Role};
use crate::syntax::edit::Edit;

/// A memo for each step, for the headers of one side. They hold until a secret is learned.
#[derive(Default)]
pub(super) struct HeaderMemos {
    pub(super) learned: HeaderMemo<()>,
    pub(super) redacted: HeaderMemo<(Vec<Edit>, Vec<Finding>)>,
    /// The headers in which the scan found nothing.
    pub(super) clean: HeaderMemo<()>,
}

/// The last value of each header, and what came of it. It keeps no other part of a message.
#[derive(Default)]
pub(super) struct HeaderMemo<T>(BTreeMap<String, (Vec<u8>, T)>);

impl<T> HeaderMemo<T> {
    pub(super) fn get(&self, part: MessagePart<'_>) -> Option<&T> {
        let Role::Header(name) = part.role else {
            return None;
        };
        let (value, result) = self.0.get(name)?;
        (value == part.text).then_some(result)
    }

    pub(super) fn set(&mut self, part: MessagePart<'_>, result: T) {
        if let Role::Header(name) = part.role {
            self.0.insert(name.to_owned(), (part.text.to_vec(), result));
        }
    }
}
