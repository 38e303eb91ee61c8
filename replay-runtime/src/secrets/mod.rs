//! Secrets are found by name, replaced wherever their values appear, and then searched for again
//! by value and by shape.

mod cookies;
mod credentials;
mod encodings;
mod filter;
mod finding;
mod jwt;
mod lexical;
mod multi_search;
mod names;
mod originals;
pub(crate) mod placeholder;
mod places;
mod redact;
mod registry;
mod scan;
mod shapes;
mod sites;
mod stems;
mod values;
mod vendors;
mod vocabulary;
mod wrapped;

pub use finding::Finding;
pub(crate) use names::CREDENTIAL_HEADERS;
pub(crate) use originals::Originals;
pub(crate) use registry::SecretRegistry;
pub(crate) use sites::without_dummies;
