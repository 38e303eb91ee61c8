//! Files of format 2.

mod generated;
mod placeholders;
