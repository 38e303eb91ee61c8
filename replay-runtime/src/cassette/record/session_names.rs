//! Putting holes in a recording for the names that last only as long as a session, such as that of
//! a savepoint. Drivers make them from a thread's id or a counter.

use std::collections::BTreeMap;

use super::exchange::Exchange;
use crate::cassette::entry::StoredRequest;
use crate::syntax::edit::{self, Edit};
use crate::values::learned::Shape;
use crate::values::placeholder::{Form, Kind, Placeholder, is_data};

pub(super) fn hide(calls: &mut [Exchange]) {
    let mut holes = BTreeMap::<String, Placeholder>::new();
    for call in calls.iter_mut().filter(|call| call.is_live()) {
        let StoredRequest::Open(request) = &mut call.request else {
            continue;
        };
        let mut edits = Vec::new();
        for (span, is_given) in request.rules().session_names(request) {
            let name = &request.target[span.clone()];
            let is_word = name
                .bytes()
                .all(|own| own.is_ascii_alphanumeric() || b"_-.".contains(&own));
            if is_given && is_word && is_data(name.as_bytes()) {
                let (kind, number) = (Kind::Name, holes.len() + 1);
                holes
                    .entry(name.to_owned())
                    .or_insert(Placeholder { kind, number });
            }
            if let Some(hole) = holes.get(name) {
                call.learned.shapes.insert(*hole, Shape::Word);
                edits.push(Edit::new(span, hole.spell(Form::Text)));
            }
        }
        if !edits.is_empty() {
            let target = edit::apply(request.target.as_bytes(), edits);
            request.target = String::from_utf8_lossy(&target).into_owned();
        }
    }
}
