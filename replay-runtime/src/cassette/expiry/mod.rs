//! Keeping a recording valid years later.
//!
//! A response with a date that matters is stored with a time at which that date was current. In
//! replay, a cookie or a token that was valid then gets as long a life again, and a time to wait
//! until is served beside the `date` that it belongs to. Nothing else is changed.

mod places;

use self::places::move_expiries;
use crate::exchange::{Error, Request, Response};
use crate::host;
use crate::protocol::Protocol;
use crate::protocol::names::{PINNED_DATE, VALID_AT};
use crate::settings::Policy;
use crate::syntax::date::{self, DAY, Seconds};

/// A longer life is stored as this one, so that a fixed, distant expiry gives the same file each
/// day.
const LONGEST_LIFE: Seconds = 30 * DAY;
/// What has this long to live is served as it is. A client may refresh a token early.
const ENOUGH_LIFE: Seconds = DAY;
/// What expires later than this from now does not expire.
const FOREVER: Seconds = 50 * 365 * DAY;
/// A `date` that is further from our own clock does not tell when a response arrived.
const MAX_CLOCK_SKEW: Seconds = 60 * 60;

/// Notes when a redacted response was current, if it has dates for which that matters.
/// `date_header` is what its `date` said before that was pinned.
pub(super) fn stamp(
    response: &mut Response,
    date_header: &str,
    protocol: &dyn Protocol,
    policy: &Policy,
) -> Result<(), Error> {
    if is_stamped(response) || policy.drop.has_header(VALID_AT) {
        return Ok(());
    }
    let mut expiries = Vec::new();
    move_expiries(response, protocol, &mut |expiry| {
        expiries.push(expiry);
        None
    })?;
    let wait = first_wait(response, protocol);
    if expiries.is_empty() && wait.is_none() {
        return Ok(());
    }

    let now = host::unix_millis() / 1000;
    let stated_date = date::parse(date_header.as_bytes()).filter(|_| date_header != PINNED_DATE);
    let arrived = stated_date.filter(|date| (date - now).abs() < MAX_CLOCK_SKEW);
    let arrived = arrived.unwrap_or(now);
    let valid_times: Vec<Seconds> = expiries
        .into_iter()
        .filter(|expiry| arrived < *expiry && *expiry < now + FOREVER)
        .map(|expiry| arrived.max(expiry - LONGEST_LIFE))
        .collect();
    let valid_at = match (wait, stated_date) {
        (Some(wait), Some(date)) if valid_times.is_empty() => Some(wait.min(date)),
        (Some(_), Some(_)) => Some(arrived),
        _ => valid_times.into_iter().min(),
    };
    if let Some(time) = valid_at {
        response.headers.append(VALID_AT, date::http_date(time));
        response.headers.sort();
    }
    Ok(())
}

pub(super) fn is_stamped(response: &Response) -> bool {
    !response.headers.text(VALID_AT).is_empty()
}

/// Makes a stored response as valid today as it was when it was recorded.
pub(crate) fn extend(request: &Request, response: &mut Response) -> Result<(), Error> {
    if !is_stamped(response) {
        return Ok(());
    }
    let valid_at = date::parse(response.headers.text(VALID_AT).as_bytes());
    response.headers.remove(VALID_AT);
    let Some(valid_at) = valid_at else {
        return Ok(());
    };
    let protocol = request.rules();
    if response.headers.text("date") == PINNED_DATE
        && first_wait(response, protocol).is_some()
        && !protocol.sets_clock_by_date(request)
    {
        response.headers.update("date", date::http_date(valid_at));
    }
    let now = host::unix_millis() / 1000;
    move_expiries(response, protocol, &mut |expiry| {
        let life = expiry - valid_at;
        // Times are cut to whole seconds, so one more keeps the whole life.
        (life > 0 && expiry - now < life.min(ENOUGH_LIFE)).then_some(now + life + 1)
    })
}

fn first_wait(response: &Response, protocol: &dyn Protocol) -> Option<Seconds> {
    let headers = response.headers.iter();
    headers
        .filter_map(|(name, value)| protocol.wait_until(name, value))
        .min()
}
