//! Which of the entries with the same key answers a call.

mod credentials;
mod headers;
mod queues;
