//! How format 1 redacted a request on the way to its key. **Frozen: never change what it does.**
//!
//! A sealed entry holds only the digest of that key, and an open one has `REDACTED` wherever these
//! rules saw a secret. So entries of format 1 are looked up through this module, and nothing else
//! uses it. `tests/frozen/format1_keys.json` holds a digest for each rule.

mod finder;
mod names;
mod redactor;
mod values;

pub(crate) use redactor::{Redactor, without_dummies};
