//! How much of another tool's recording is read.

pub(crate) const MIB: usize = 1024 * 1024;

/// The most bytes in one body, once decoded.
pub(crate) const BODY_LIMIT: usize = replay_runtime::__cli::MAX_BODY;

/// The most bytes in one file, and in all of its bodies together.
pub(crate) const FILE_LIMIT: usize = 512 * MIB;

/// The deepest nesting of lists and maps.
pub(crate) const DEPTH_LIMIT: usize = 100;

pub(crate) fn too_deep() -> String {
    format!("nested deeper than the limit of {DEPTH_LIMIT} levels")
}
