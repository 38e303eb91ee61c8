//! Keeping the placeholders of a shared set-up the same in all cassettes.
//!
//! Placeholders are numbered in the order of calls, and another order alone rewrites no file.

use std::collections::BTreeMap;

use super::pairing::partners;
use crate::cassette::entry::Entry;
use crate::cassette::model::Cassette;
use crate::exchange::{Error, Response};
use crate::protocol::parts::{MessagePart, edit_request, edit_response};
use crate::secrets::SecretRegistry;
use crate::settings::Policy;
use crate::syntax::edit::Edit;
use crate::values::placeholder;

/// For each placeholder in the responses of `recorded`, the one that `stored` has in its place.
pub(crate) fn stored_placeholders(
    recorded: &Cassette,
    stored: &Cassette,
    policy: &Policy,
) -> Result<BTreeMap<String, String>, Error> {
    let mut names = BTreeMap::new();
    let partners = partners(&stored.entries, &recorded.entries, policy);
    for (entry, partner) in recorded.entries.iter().zip(partners) {
        if let Some(partner) = partner
            && stored.entries[partner].response != entry.response
        {
            let own = placeholders(&entry.response)?;
            let kept = placeholders(&stored.entries[partner].response)?;
            names.extend(own.into_iter().zip(kept));
        }
    }
    Ok(names)
}

/// Whether two calls send the same secrets of shared set-ups. Their numbers are not this
/// cassette's to choose.
pub(super) fn sends_same_inherited(old: &Entry, new: &Entry, registry: &SecretRegistry) -> bool {
    let inherited = |entry: &Entry| {
        let mut found = Vec::new();
        edit_request(entry.request()?, &mut |part| collect(part, &mut found)).ok()?;
        found.retain(|name| registry.is_inherited(name));
        Some(found)
    };
    let wanted = inherited(new).unwrap_or_default();
    wanted.is_empty() || inherited(old) == Some(wanted)
}

fn placeholders(response: &Response) -> Result<Vec<String>, Error> {
    let mut found = Vec::new();
    edit_response(&mut response.clone(), &mut |part| collect(part, &mut found))?;
    Ok(found)
}

/// Adds the placeholders of a part, each in its plain form. It makes no edits.
fn collect(part: MessagePart<'_>, found: &mut Vec<String>) -> Result<Vec<Edit>, Error> {
    for stand_in in placeholder::secrets(part.text) {
        found.push(String::from_utf8_lossy(&stand_in.plain).into_owned());
    }
    Ok(Vec::new())
}
