//! Calls that overlap. `REPLAYS` and `RECORDINGS` say how often each test replays and records.

mod application;
mod programs;
mod races;
mod reactions;
mod repeat;
