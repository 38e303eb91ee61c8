//! What is written, and what can be read.

mod density;
mod edits;
mod exactness;
mod limits;
mod sealed;
