//! Calls that share state, such as those of one stream or one transaction.

#[cfg(feature = "_duplex")]
pub(crate) mod duplex;
#[cfg(feature = "_conversations")]
#[cfg_attr(
    not(any(feature = "_duplex", feature = "_sql")),
    allow(dead_code, reason = "a protocol may only peek")
)]
pub(crate) mod handle;
pub(crate) mod history;
