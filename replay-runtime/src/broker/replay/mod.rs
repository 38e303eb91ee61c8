//! Answering calls from the cassette.

pub(crate) mod held;
pub(crate) mod idempotency;
pub(crate) mod lookup;
pub(crate) mod migration;
pub(crate) mod order;
pub(crate) mod patterns;
pub(crate) mod playback;
#[cfg(feature = "_http")]
pub(crate) mod random_ports;
