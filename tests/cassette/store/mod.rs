//! Loading and saving.

mod failures;
mod side_files;
mod wrappers;
