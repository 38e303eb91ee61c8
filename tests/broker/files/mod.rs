//! The cassette as a file: stores, hand edits, damage, and the tools that work on it offline.

mod damage;
mod density;
mod edits;
mod exactness;
mod json;
mod limits;
mod noise;
mod side_files;
mod stores;
mod tools;
