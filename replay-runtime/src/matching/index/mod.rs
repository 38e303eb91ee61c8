//! From a key to the entry that answers it.

pub(crate) mod credentials;
pub(crate) mod headers;
pub(crate) mod indexed;
pub(crate) mod keyed_queues;
pub(crate) mod lookup;
pub(crate) mod queue;
