//! The places where a cassette can be kept.

pub(crate) mod atomic;
pub(crate) mod file;
pub(crate) mod interface;
pub(crate) mod leftovers;
pub(crate) mod memory;
pub(crate) mod set_up_folder;
pub(crate) mod side_folder;
pub(crate) mod storage;
