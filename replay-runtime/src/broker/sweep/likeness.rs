//! What two calls have in common if the same code makes them, whatever ids they carry.

use std::collections::HashMap;

use crate::cassette::Entry;
use crate::exchange::{Request, digest};
use crate::protocol::migration::PLACE_HEADERS;

/// A digest for each entry. That of a turn covers its whole conversation, since one `BEGIN` is not like
/// another.
pub(super) fn of_entries(entries: &[Entry]) -> Vec<String> {
    let alone = Vec::from_iter(entries.iter().map(of_entry));
    let mut turns = HashMap::<usize, String>::new();
    for (entry, own) in entries.iter().zip(&alone) {
        if let Some(id) = entry.placement.conversation {
            turns.entry(id).or_default().push_str(own);
        }
    }
    turns
        .values_mut()
        .for_each(|all| *all = short(all.as_bytes()));
    let whole = |entry: &Entry| entry.placement.conversation.map_or("", |id| &turns[&id]);
    entries
        .iter()
        .zip(alone)
        .map(|(entry, own)| own + whole(entry))
        .collect()
}

fn of_entry(entry: &Entry) -> String {
    let Some(request) = entry.request() else {
        return entry.match_digest().to_owned();
    };
    let mut text = request.service().into_bytes();
    for (name, value) in request
        .headers
        .iter()
        .filter(|own| !PLACE_HEADERS.contains(&own.0))
    {
        text.extend(name.bytes());
        push_without_ids(value, &mut text);
    }
    with_call(text, request)
}

/// Its headers are left out, since nothing has taken the noise out of them.
#[cfg(all(feature = "intercept", unix))]
pub(super) fn of_own_call(request: &Request) -> String {
    with_call(request.headers.text("x-amz-target").into(), request)
}

fn with_call(mut text: Vec<u8>, request: &Request) -> String {
    for part in [
        request.action.as_bytes(),
        request.target.as_bytes(),
        &request.body,
    ] {
        push_without_ids(part, &mut text);
    }
    short(&text)
}

/// Leaves out numbers, and longer words with a digit in them. `v2` stays.
fn push_without_ids(text: &[u8], out: &mut Vec<u8>) {
    for word in
        text.chunk_by(|one, next| one.is_ascii_alphanumeric() && next.is_ascii_alphanumeric())
    {
        let is_id =
            word[0].is_ascii_digit() || (word.len() > 3 && word.iter().any(u8::is_ascii_digit));
        out.extend(if is_id { b"0" } else { word });
    }
    out.push(0);
}

fn short(text: &[u8]) -> String {
    digest(text)[..16].to_owned()
}
