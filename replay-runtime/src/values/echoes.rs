//! The ids that a client gives one call, and that a service may echo: request ids, idempotency keys
//! and JSON-RPC ids. Their values are in no key. A stored request has a placeholder for those that
//! were echoed, and replay binds it to what today's request has in the same place.
//!
//! A call and its retries share one placeholder for their idempotency key, and must again share a key.

use std::collections::BTreeMap;

use super::fields::{self, Field};
use super::placeholder::{self, Form, Kind, Placeholder};
use super::table::ValueTable;
use super::uuid;
use crate::exchange::{Error, Request};
use crate::protocol::parts::{self, Role};
use crate::protocol::{IGNORED, Protocol, json_rpc, names};
use crate::settings::Policy;
use crate::syntax::edit::Edit;
use crate::syntax::find;

/// One id of a request.
pub(crate) struct CallId {
    pub(super) place: String,
    pub(super) value: Vec<u8>,
    /// Its name, if it is a JSON-RPC id or a progress token.
    pub(super) json_rpc_name: Option<&'static [u8]>,
    is_idempotency_key: bool,
}

/// Whether a stored request has left out the value of something that may be an id.
pub(crate) fn may_have_ids(stored: &Request) -> bool {
    any_text(stored, |text| find(text, IGNORED.as_bytes()).is_some())
}

/// Whether a stored request may have the placeholder of an id.
pub(crate) fn may_have_echoes(stored: &Request) -> bool {
    // Every replayed call asks this, and a search for one byte is quick in any build.
    any_text(stored, |text| {
        text.contains(&b'_') && placeholder::may_hold_generated(text)
    })
}

fn any_text(request: &Request, test: impl Fn(&[u8]) -> bool) -> bool {
    test(request.target.as_bytes())
        || test(&request.body)
        || request.headers.iter().any(|(_, value)| test(value))
}

/// The ids of a request, in order of their places.
pub(crate) fn ids(request: &Request) -> Result<Vec<CallId>, Error> {
    let mut ids = Vec::new();
    edit_ids(request, &mut |field, place| {
        ids.push(CallId {
            place,
            value: field.text.to_vec(),
            json_rpc_name: json_rpc::request_id_name(field.node),
            is_idempotency_key: names::is_idempotency_key(field.name()),
        });
        None
    })?;
    // Sealed entries number their ids in this order, and older ones had no progress token.
    ids.sort_by_cached_key(|id| {
        (
            id.json_rpc_name == Some(json_rpc::PROGRESS_TOKEN),
            id.place.clone(),
        )
    });
    Ok(ids)
}

/// A stored request with these placeholders in these places.
pub(crate) fn mark(
    stored: &Request,
    placeholders: &BTreeMap<String, Placeholder>,
) -> Result<Request, Error> {
    edit_ids(stored, &mut |_, place| placeholders.get(&place).copied())
}

/// The placeholders that [`mark`] has put in a stored request.
pub(crate) fn marks(stored: &Request) -> Result<BTreeMap<String, Placeholder>, Error> {
    let marked = |id: CallId| Some((id.place, Placeholder::parse(&id.value)?));
    Ok(ids(stored)?.into_iter().filter_map(marked).collect())
}

/// Binds the placeholders of an entry's ids to those that were sent. A sealed entry has no request,
/// so its ids are numbered by their places.
pub(crate) fn bind(
    stored: Option<&Request>,
    sent: &Request,
    table: &mut ValueTable,
) -> Result<(), Error> {
    let sent = ids(sent)?;
    let Some(stored) = stored else {
        for (index, id) in sent.iter().enumerate() {
            table.set(of_sealed(index), &id.value);
        }
        return Ok(());
    };
    let by_place: BTreeMap<_, _> = sent.into_iter().map(|id| (id.place, id.value)).collect();
    for id in ids(stored)? {
        if let Some(placeholder) = Placeholder::parse(&id.value)
            && let Some(value) = by_place.get(&id.place)
        {
            table.set(placeholder, value);
        }
    }
    Ok(())
}

/// A placeholder for each idempotency key that was sent again with the same request, by the position
/// of each such call and the key's place in it. `calls` have their stored requests.
///
/// Other requests may share a key by chance, unless it [`is_unique`]. Then their bodies may differ.
pub(crate) fn keys_of_retries<'c>(
    calls: impl Iterator<Item = (usize, &'c Request, &'c [CallId])>,
    table: &mut ValueTable,
) -> Result<BTreeMap<usize, BTreeMap<String, Placeholder>>, Error> {
    let mut attempts = BTreeMap::<_, Vec<_>>::new();
    let mut in_order = Vec::new();
    for (position, stored, sent) in calls {
        for key in sent.iter().filter(|id| id.is_idempotency_key) {
            let call = (
                &key.value,
                &key.place,
                &stored.action,
                &stored.target,
                (!is_unique(&key.value)).then_some(&stored.body[..]),
            );
            attempts.entry(call).or_default().push(position);
            in_order.extend((attempts[&call].len() == 2).then_some((call, stored, key)));
        }
    }
    let mut marks = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (call, stored, key) in in_order {
        // A key that is stored as it is, as under `match_headers`, is compared anyway.
        let is_blank = |id: &CallId| id.place == key.place && id.value == IGNORED.as_bytes();
        if ids(stored)?.iter().any(is_blank) {
            let placeholder = table.next(Kind::Id, 0);
            table.set(placeholder, &key.value);
            for position in &attempts[&call] {
                marks
                    .entry(*position)
                    .or_default()
                    .insert(key.place.clone(), placeholder);
            }
        }
    }
    Ok(marks)
}

/// Whether two calls can have this key only by design: it is a UUID, perhaps with a word. One that is
/// made from the clock may come up twice.
pub(crate) fn is_unique(key: &[u8]) -> bool {
    uuid::find_all(key).first().is_some_and(|uuid| {
        let mut rest = key[..uuid.span.start].iter().chain(&key[uuid.span.end..]);
        !rest.any(u8::is_ascii_digit)
    })
}

/// The first idempotency key of a request that `ignore` does not select.
pub(crate) fn idempotency_key(
    request: &Request,
    policy: &Policy,
) -> Result<Option<Vec<u8>>, Error> {
    if !names::may_have_idempotency_key(request) {
        return Ok(None);
    }
    let mut key = None;
    edit_ids(request, &mut |field, _| {
        if names::is_idempotency_key(field.name()) && !field.is_selected(&policy.ignore) {
            key.get_or_insert_with(|| field.text.to_vec());
        }
        None
    })?;
    Ok(key)
}

/// The placeholder of a sealed request's id, by its index among [`ids`].
pub(super) fn of_sealed(index: usize) -> Placeholder {
    Placeholder {
        kind: Kind::Id,
        number: index + 1,
    }
}

/// Shows each id and its place to `choose`, which may give a placeholder for it.
fn edit_ids(
    request: &Request,
    choose: &mut dyn FnMut(&Field<'_>, String) -> Option<Placeholder>,
) -> Result<Request, Error> {
    let protocol = request.rules();
    // The events of a stream, and repeated parameters, have the same path.
    let mut repeats = BTreeMap::<String, usize>::new();
    let edited = parts::edit_request(request, &mut |part| {
        if matches!(part.role, Role::Header(name) if !is_id_header(name)) {
            return Ok(Vec::new());
        }
        fields::edits(part, &mut |field| {
            if !is_id(protocol, field) {
                return Vec::new();
            }
            let place = field.place();
            let count = repeats.entry(place.clone()).or_default();
            *count += 1;
            let chosen = choose(field, format!("{place} {count}"));
            let edit = |id: Placeholder| Edit::new(0..field.text.len(), id.spell(Form::Text));
            Vec::from_iter(chosen.map(edit))
        })
    })?;
    Ok(edited.into_owned())
}

fn is_id_header(name: &str) -> bool {
    names::is_volatile_header(name) && names::identifies_one_call(name)
}

fn is_id(protocol: &dyn Protocol, field: &Field<'_>) -> bool {
    match field.role {
        _ if field.is_name => false,
        Role::Header(_) => true,
        _ => {
            protocol.is_volatile_field(field.name())
                || (protocol.carries_json_rpc() && json_rpc::is_request_id(field.node))
        }
    }
}
