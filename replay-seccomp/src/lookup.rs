//! Asking the system's resolver. std does not say why a look-up has failed.

#![allow(unsafe_code)]

use std::ffi::{CString, c_int};
use std::ptr;

/// Why a name gave nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LookupError {
    /// It does not exist.
    NoSuchName,
    /// It exists, and has no address.
    NoAddress,
    /// No name server has answered.
    Failed,
}

impl LookupError {
    pub(crate) fn code(self) -> c_int {
        match self {
            Self::NoSuchName => libc::EAI_NONAME,
            #[cfg(any(target_os = "linux", target_vendor = "apple"))]
            Self::NoAddress => libc::EAI_NODATA,
            _ => libc::EAI_AGAIN,
        }
    }
}

/// Finds out whether a host has an address.
pub fn look_up(name: &str) -> Result<(), LookupError> {
    let name = CString::new(name).map_err(|_| LookupError::NoSuchName)?;
    let mut list = ptr::null_mut();
    // SAFETY: the name ends with a NUL, the next two may be null, and `list` can be written.
    let code = unsafe { libc::getaddrinfo(name.as_ptr(), ptr::null(), ptr::null(), &raw mut list) };
    if code == 0 {
        // SAFETY: success has made this list, and nothing else has it.
        unsafe { libc::freeaddrinfo(list) };
        return Ok(());
    }
    let mut known = [LookupError::NoSuchName, LookupError::NoAddress].into_iter();
    Err(known
        .find(|own| own.code() == code)
        .unwrap_or(LookupError::Failed))
}
