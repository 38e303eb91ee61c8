//! Following live calls, and saving what they gave.

pub(crate) mod journal;
pub(crate) mod live;
pub(crate) mod logins;
pub(crate) mod placing;
#[cfg(feature = "_http")]
pub(crate) mod previous;
pub(crate) mod reuse;
pub(crate) mod save;
#[cfg(any(feature = "_http", feature = "_duplex"))]
pub(crate) mod source;
pub(crate) mod stream_filter;
