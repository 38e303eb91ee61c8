//! Response policies, the digests that bind them, sealed cassettes and guards.

mod digests;
mod guards;
mod responses;
mod sealed;
