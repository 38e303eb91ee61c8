//! Reviews of real `#[cassette]` tests: the ignored ones in `subjects`, which this executable runs.

mod changed;
mod live;
mod pending;
mod subjects;
mod suite;
mod terminal;
