//! Keeping the order between calls that overlapped, and none of their durations.
//!
//! Replay is instant, so without this a race or a background task would take another path. An
//! answer waits until the calls that had begun before it arrived have begun again, and the answers
//! that came before it have been given.

mod activity;
mod gates;
mod log;
mod os_thread;
mod schedule;
mod spaced;
mod spacing;
mod timeline;
mod workers;

pub(super) use self::gates::Gates;
pub(super) use self::log::{EventLog, StoredCall};
pub(super) use self::spaced::spaced;
pub(super) use self::spacing::InFlight;
pub(crate) use self::timeline::Timeline;
