//! A protocol of the user's own, sent through a `Client`.

use super::rules::Protocol;

/// The default rules: every header counts, and every call may mutate.
pub(super) struct Generic;

impl Protocol for Generic {}
