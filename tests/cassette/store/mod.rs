//! Loading and saving.

mod failures;
mod set_up;
mod side_files;
mod wrappers;
