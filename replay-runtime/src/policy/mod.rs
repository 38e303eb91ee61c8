//! What is matched, what is kept and what is secret. Nothing here reads a file, a variable or a socket.

pub(crate) mod compare;
mod filter;
pub(crate) mod headers;
pub(crate) mod key;
mod normalize;
pub(crate) mod origins;
pub(crate) mod parts;
pub(crate) mod reply;
pub(crate) mod request_diff;
mod rules;
pub(crate) mod secrets;
pub(crate) mod selector;
pub(crate) mod settings;
mod settings_file;
pub(crate) mod volatile;

pub(crate) use filter::{body_changed, fit_length};
pub(crate) use normalize::decoded;
pub(crate) use rules::{Policy, Summary, digest, short_digest};
pub use settings::Settings;
