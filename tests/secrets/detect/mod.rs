//! Which values are taken for secrets, and which are left alone.

mod archives;
mod context;
mod embedded;
mod look_alikes;
mod named;
mod nearby;
mod neighbours;
mod services;
mod table;
mod traffic;
