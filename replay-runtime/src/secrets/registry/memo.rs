//! What came of each header the last time. Most repeat in every call, and not working on them
//! again saves a sixth of the instructions of recording.

use std::collections::BTreeMap;

use crate::protocol::parts::{MessagePart, Role};
use crate::secrets::finding::Finding;
use crate::syntax::edit::Edit;

/// A memo for each step, for the headers of one side. They hold until a secret is learned.
#[derive(Default)]
pub(crate) struct HeaderMemos {
    pub(crate) learned: HeaderMemo<()>,
    pub(crate) redacted: HeaderMemo<(Vec<Edit>, Vec<Finding>)>,
    /// The headers in which the scan found nothing.
    pub(crate) clean: HeaderMemo<()>,
}

/// The last value of each header, and what came of it. It keeps no other part of a message.
#[derive(Default)]
pub(crate) struct HeaderMemo<T>(BTreeMap<String, (Vec<u8>, T)>);

impl<T> HeaderMemo<T> {
    pub(crate) fn get(&self, part: MessagePart<'_>) -> Option<&T> {
        let Role::Header(name) = part.role else {
            return None;
        };
        let (value, result) = self.0.get(name)?;
        (value == part.text).then_some(result)
    }

    pub(crate) fn set(&mut self, part: MessagePart<'_>, result: T) {
        if let Role::Header(name) = part.role {
            self.0.insert(name.to_owned(), (part.text.to_vec(), result));
        }
    }
}
