//! Files of formats 1 and 2, as entries of today. No other code knows what those formats were.
//!
//! What was loose then becomes data on each entry: its [`Provenance`].
//!
//! A sealed entry of format 1 holds only a digest of the key of its day, so nothing but that day's
//! rules can find it. [`secrets`], [`bodies`] and [`spelling`] are those rules. **Never change what
//! they do**: `tests/frozen/format1_keys.json` holds a digest for each.

mod bodies;
mod older_keys;
mod secrets;
mod spelling;
mod unnamed;
mod versions;

pub(crate) use self::older_keys::OlderKeys;
pub(super) use self::unnamed::with_names;
pub(crate) use self::versions::{Format, Provenance};
