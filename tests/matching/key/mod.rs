//! Which requests count as the same.

mod bodies;
mod properties;
mod requests;
mod unordered;
mod uploads;
