//! What an answer says of a job: how far it has come, and how long it took.

use std::collections::BTreeMap;

use super::field::Field;
use super::fields;
use crate::exchange::{Request, Response};
use crate::protocol::Protocol;
use crate::protocol::names::squash;
use crate::protocol::parts;
use crate::settings::Policy;
use crate::syntax::edit::Edit;
use crate::values::words;

const STATE_NAMES: [&str; 3] = ["status", "state", "phase"];
/// The states of a job that has not ended, without their separators.
const UNFINISHED: &str = "\
    accepted created creating enqueued inprogress inqueue notstarted pending processing provisioning \
    queued running scheduled started starting submitted validating waiting working";
/// The starts of names of what a service measures about its own work.
const MEASUREMENTS: &str = "\
    elapsed evalduration executiontime latency loadduration processingtime querytime responsetime \
    runtime took totalduration";
const ACCEPTED: u16 = 202;

/// The status of an answer, and the values of its fields that name a state.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct State {
    status: Option<u16>,
    values: Vec<Vec<u8>>,
}

impl State {
    pub(crate) fn of(response: &Response, protocol: &dyn Protocol, policy: &Policy) -> Self {
        let value = |field: Field| {
            let name = field.keys.last()?.to_lowercase();
            match &field.text[..] {
                _ if field.is_in_array() => None,
                b"false" if name == "done" => Some(b"running".to_vec()),
                text => STATE_NAMES
                    .iter()
                    .any(|own| name.ends_with(own))
                    .then(|| squash(text)),
            }
        };
        let fields = fields::of_response(response, protocol, policy).into_iter();
        Self {
            status: response.status,
            values: fields.filter_map(value).collect(),
        }
    }

    pub(crate) fn is_unfinished(&self) -> bool {
        let is_listed = |value: &Vec<u8>| UNFINISHED.split(' ').any(|own| own.as_bytes() == value);
        self.status == Some(ACCEPTED) || self.values.iter().any(is_listed)
    }
}

/// Whether a field is a time that the service has measured, and so is never the same twice. The
/// `duration` of a song is not given to the microsecond.
pub(super) fn is_measured(field: &Field) -> bool {
    let name = squash(field.keys.last().map_or(&[], |own| own.as_bytes()));
    let is_named = |start: &str| name.starts_with(start.as_bytes());
    let decimals = field
        .text
        .splitn(2, |byte| *byte == b'.')
        .nth(1)
        .unwrap_or_default();
    let is_fine = decimals
        .iter()
        .take_while(|own| own.is_ascii_digit())
        .count()
        >= 4;
    let letters = field
        .text
        .iter()
        .filter(|own| own.is_ascii_alphabetic())
        .count();
    let is_amount = letters <= 3 && field.text.iter().any(u8::is_ascii_digit);
    let is_measurement = MEASUREMENTS
        .split(' ')
        .any(|own| is_named(own) && (own != "runtime" || is_fine));
    is_amount && (is_measurement || (is_named("duration") && is_fine))
}

/// The answer to `sent`, with the ids of `target` where `sent` has others. A client may poll with
/// the id that it reads there.
pub(crate) fn with_ids_of(target: &str, sent: &Request, mut answer: Response) -> Response {
    let [today, recorded] = [&sent.target[..], target].map(|text| text.split(['/', '?', '=', '&']));
    let changed = today
        .zip(recorded)
        .filter(|(today, recorded)| today != recorded);
    let ids: BTreeMap<Vec<u8>, &str> = changed
        .map(|(today, recorded)| (today.into(), recorded))
        .collect();
    // An answer that can't be edited is given as it is.
    let _ = parts::edit_response(&mut answer, &mut |part| {
        let found = words::find_all(&ids, part.text).into_iter();
        Ok(found
            .map(|(span, recorded)| Edit::new(span, recorded))
            .collect())
    });
    sent.rules().repair_length(sent, &mut answer);
    answer
}
