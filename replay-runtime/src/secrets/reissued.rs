//! Finding the secrets that a service issues today in the place of recorded ones.

use std::collections::BTreeMap;

use super::redact::named_values;
use crate::exchange::{Error, Response};
use crate::settings::Policy;
use crate::syntax::Media;
use crate::syntax::tree::{self, Node, NodeKind, Tree};
use crate::values::placeholder::redacted::SUPPLIED;
use crate::values::placeholder::stand_in::plain_form;

/// Each placeholder of a recorded response, and the secret that the service gives there today.
pub(crate) fn reissued(
    recorded: &Response,
    live: &Response,
    policy: &Policy,
) -> Result<Vec<ChangedValue>, Error> {
    let named = |response: &Response| {
        let mut values = BTreeMap::<Vec<u8>, Vec<Vec<u8>>>::new();
        for (name, value) in named_values(response, policy)? {
            values.entry(name).or_default().push(value);
        }
        Ok::<_, Error>(values)
    };
    let mut live_values = named(live)?;
    let mut pairs = Vec::new();
    for (name, placeholders) in named(recorded)? {
        pairs.extend(
            placeholders
                .into_iter()
                .zip(live_values.remove(&name).unwrap_or_default()),
        );
    }
    // A value can also be known as a secret only from its later use.
    pairs.extend(changed_strings(recorded, live)?);
    pairs.retain(|(placeholder, _)| {
        plain_form(placeholder).is_some_and(|plain| plain != SUPPLIED.as_bytes())
    });
    Ok(pairs)
}

/// A recorded value, and the live one in its place.
type ChangedValue = (Vec<u8>, Vec<u8>);

fn changed_strings(recorded: &Response, live: &Response) -> Result<Vec<ChangedValue>, Error> {
    let old_body = recorded.body();
    let new_body = live.body();
    let old_tree = Tree::of_body(&old_body, Media::of(&recorded.headers))?;
    let new_tree = Tree::of_body(&new_body, Media::of(&live.headers))?;
    let string = |node: Option<Node<'_>>| {
        let node = node.filter(|node| node.kind() == NodeKind::String)?;
        Some(node.value().into_owned())
    };
    let old_documents = tree::documents(old_tree.root()).into_iter();
    let documents = old_documents.zip(tree::documents(new_tree.root()));
    let changes = documents.flat_map(|(old, new)| tree::differences(old, new));
    Ok(changes
        .filter_map(|change| string(change.old).zip(string(change.new)))
        .collect())
}
