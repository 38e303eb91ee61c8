//! Secrets are found by name, replaced wherever their values stand, and then searched for again by value and by shape.

mod assignment;
mod cookies;
mod credentials;
mod filter;
mod finding;
mod jwt;
mod lexical;
mod names;
mod needles;
mod originals;
pub(crate) mod placeholder;
mod places;
mod redact;
mod registry;
mod scan;
mod shapes;
mod sites;
mod values;
mod vendors;
mod vocabulary;
mod wrapped;

pub use finding::Finding;
pub(crate) use names::CREDENTIAL_HEADERS;
pub(crate) use originals::Originals;
pub(crate) use registry::{Moment, SecretRegistry};
pub(crate) use sites::without_dummies;
