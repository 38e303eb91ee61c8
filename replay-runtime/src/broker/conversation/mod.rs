//! Calls that share state, such as those of one stream or one transaction.

#[cfg(feature = "_duplex")]
pub(crate) mod duplex;
#[cfg(feature = "_conversations")]
pub(crate) mod handle;
pub(crate) mod history;
