//! The settings: their one table, `cassette.toml`, selectors, and the checked form that the other
//! layers use. Nothing here reads a file or a variable.

mod file;
mod finding;
mod generated;
mod origin;
mod policy;
pub(crate) mod selector;
mod summary;
mod table;
mod value;

pub use self::finding::FindingKind;
pub(crate) use self::generated::Generated;
pub(crate) use self::policy::{HeaderUse, Policy};
pub(crate) use self::summary::Summary;
pub use self::table::Settings;
