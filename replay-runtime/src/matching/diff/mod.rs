//! How two requests, or two responses, differ.

pub(crate) mod body_diff;
pub(crate) mod difference;
pub(crate) mod excerpt;
pub(crate) mod lines;
pub(crate) mod request_diff;
pub(crate) mod response_diff;
pub(crate) mod shapes;
