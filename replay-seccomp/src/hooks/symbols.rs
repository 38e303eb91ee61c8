//! Our definitions of the C library's functions. Each has the signature and the contract of the
//! one that it replaces, so any caller of that may get it.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::net::IpAddr;
use std::os::fd::BorrowedFd;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::{io, ptr, slice};

use libc::{addrinfo, size_t, sockaddr, socklen_t, ssize_t};

#[cfg(target_os = "linux")]
use libc::__errno_location as errno;
#[cfg(target_os = "macos")]
use libc::__error as errno;

use super::{CALLS, Hooks, INSTALLED};
use crate::Address;

/// Calls the C library's own function of this name, which takes and gives these types.
macro_rules! original {
    ($name:literal($($argument:ident: $type:ty),*) -> $result:ty) => {{
        static ORIGINAL: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
        if ORIGINAL.load(Relaxed).is_null() {
            // SAFETY: the name ends with a NUL.
            ORIGINAL.store(unsafe { libc::dlsym(libc::RTLD_NEXT, $name.as_ptr()) }, Relaxed);
        }
        type Original = unsafe extern "C" fn($($type),*) -> $result;
        // SAFETY: the C library has a function of this name and type, and our own caller has
        // vouched for the arguments.
        unsafe { std::mem::transmute::<*mut c_void, Original>(ORIGINAL.load(Relaxed))($($argument),*) }
    }};
}

/// Gives a call to the hooks, unless there are none for it.
fn hooked<T>(call: impl FnOnce(&dyn Hooks) -> Option<T>) -> Option<T> {
    thread_local! {
        static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
    }

    CALLS.set(CALLS.get().wrapping_add(1));
    let hooks = &*INSTALLED.get()?.hooks;
    if IS_INSIDE.replace(true) {
        return None;
    }
    let result = (!hooks.is_exempt()).then(|| call(hooks)).flatten();
    IS_INSIDE.set(false);
    result
}

/// # Safety
///
/// `address` must be null or valid for `length` bytes, and `fd` must stay open during the call.
unsafe fn read<'a>(
    fd: c_int,
    address: *const sockaddr,
    length: socklen_t,
) -> Option<(BorrowedFd<'a>, Address)> {
    if fd < 0 || address.is_null() {
        return None;
    }
    // SAFETY: the caller has vouched for both.
    let (socket, bytes) = unsafe {
        (
            BorrowedFd::borrow_raw(fd),
            slice::from_raw_parts(address.cast(), length as usize),
        )
    };
    Some((socket, Address::parse(bytes)))
}

fn fail(error: &io::Error) -> c_int {
    // SAFETY: the C library gives the address of this thread's own `errno`.
    unsafe { *errno() = error.raw_os_error().unwrap_or(libc::EIO) };
    -1
}

/// A signal interrupts any call that the filter has stopped, even one that never waits otherwise.
fn without_interruption(call: impl Fn() -> c_int) -> c_int {
    loop {
        let result = call();
        if result >= 0 || io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
            return result;
        }
    }
}

// SAFETY: see the top of this file.
#[unsafe(no_mangle)]
unsafe extern "C" fn bind(fd: c_int, address: *const sockaddr, length: socklen_t) -> c_int {
    let bind = || {
        without_interruption(
            || original!(c"bind"(fd: c_int, address: *const sockaddr, length: socklen_t) -> c_int),
        )
    };
    let result = hooked(|hooks| {
        // SAFETY: `bind`'s contract asks the same of its caller.
        let (socket, address) = unsafe { read(fd, address, length) }?;
        let mut result = None;
        hooks.bind(socket, address, &mut || {
            result = Some(if bind() < 0 {
                Err(io::Error::last_os_error())
            } else {
                Ok(0)
            });
        });
        result
    });
    result.map_or_else(bind, |result| result.unwrap_or_else(|error| fail(&error)))
}

// SAFETY: see the top of this file.
#[unsafe(no_mangle)]
unsafe extern "C" fn listen(fd: c_int, backlog: c_int) -> c_int {
    without_interruption(|| original!(c"listen"(fd: c_int, backlog: c_int) -> c_int))
}

/// # Safety
///
/// As for [`read`].
unsafe fn hook_connect(fd: c_int, address: *const sockaddr, length: socklen_t) -> Option<c_int> {
    let result = hooked(|hooks| {
        // SAFETY: the caller has vouched for it.
        let (socket, address) = unsafe { read(fd, address, length) }?;
        hooks.connect(socket, address)
    });
    Some(result?.map_or_else(|error| fail(&error), |()| 0))
}

// SAFETY: see the top of this file.
#[unsafe(no_mangle)]
unsafe extern "C" fn connect(fd: c_int, address: *const sockaddr, length: socklen_t) -> c_int {
    let connect =
        || original!(c"connect"(fd: c_int, address: *const sockaddr, length: socklen_t) -> c_int);
    // SAFETY: `connect`'s contract asks the same of its caller.
    unsafe { hook_connect(fd, address, length) }.unwrap_or_else(|| {
        // SAFETY: the call touches no memory.
        let is_blocking = unsafe { libc::fcntl(fd, libc::F_GETFL) } & libc::O_NONBLOCK == 0;
        if is_blocking {
            connect()
        } else {
            without_interruption(connect)
        }
    })
}

/// A hooked call sends none of its data, and says so.
#[cfg(target_os = "macos")]
// SAFETY: see the top of this file.
#[unsafe(no_mangle)]
unsafe extern "C" fn connectx(
    fd: c_int,
    ends: *const libc::sa_endpoints_t,
    association: libc::sae_associd_t,
    flags: u32,
    data: *const libc::iovec,
    count: u32,
    sent: *mut size_t,
    id: *mut libc::sae_connid_t,
) -> c_int {
    // SAFETY: by `connectx`'s contract, `ends` and the address in it are valid, and so is `sent`
    // unless it is null.
    unsafe {
        if let Some(ends) = ends.as_ref()
            && let Some(result) = hook_connect(fd, ends.sae_dstaddr, ends.sae_dstaddrlen)
        {
            if let Some(sent) = sent.as_mut() {
                *sent = 0;
            }
            return result;
        }
    }
    original!(c"connectx"(
        fd: c_int,
        ends: *const libc::sa_endpoints_t,
        association: libc::sae_associd_t,
        flags: u32,
        data: *const libc::iovec,
        count: u32,
        sent: *mut size_t,
        id: *mut libc::sae_connid_t
    ) -> c_int)
}

// SAFETY: see the top of this file.
#[unsafe(no_mangle)]
unsafe extern "C" fn sendto(
    fd: c_int,
    data: *const c_void,
    size: size_t,
    flags: c_int,
    address: *const sockaddr,
    length: socklen_t,
) -> ssize_t {
    let result = hooked(|hooks| {
        // SAFETY: `sendto`'s contract asks the same of its caller.
        let (socket, address) = unsafe { read(fd, address, length) }?;
        // SAFETY: by that contract, `data` is valid for `size` bytes.
        let payload = (size > 0).then(|| unsafe { slice::from_raw_parts(data.cast(), size) });
        hooks.send(socket, address, payload.unwrap_or_default())
    });
    match result {
        Some(result) => result.map_or_else(|error| fail(&error) as ssize_t, |sent| sent as ssize_t),
        None => original!(c"sendto"(
            fd: c_int,
            data: *const c_void,
            size: size_t,
            flags: c_int,
            address: *const sockaddr,
            length: socklen_t
        ) -> ssize_t),
    }
}

/// The original is given the name's address as text, so it makes the list that its caller frees.
// SAFETY: see the top of this file.
#[unsafe(no_mangle)]
unsafe extern "C" fn getaddrinfo(
    host: *const c_char,
    service: *const c_char,
    hints: *const addrinfo,
    list: *mut *mut addrinfo,
) -> c_int {
    let found = hooked(|hooks| {
        // SAFETY: by `getaddrinfo`'s contract, each is null or valid, and the name ends with a NUL.
        let (name, hints) = unsafe { (CStr::from_ptr(host.as_ref()?), hints.as_ref()) };
        let name = name.to_str().ok()?;
        let is_numeric = hints.is_some_and(|hints| hints.ai_flags & libc::AI_NUMERICHOST != 0)
            || name.split('%').next()?.parse::<IpAddr>().is_ok()
            || name
                .bytes()
                .all(|byte| byte == b'.' || byte.is_ascii_digit());
        (!is_numeric).then(|| hooks.look_up(name))?
    });
    let address = match found.transpose() {
        Ok(address) => address.and_then(|address| CString::new(address.to_string()).ok()),
        Err(error) => return error.code(),
    };
    let host = address.as_ref().map_or(host, |address| address.as_ptr());
    original!(c"getaddrinfo"(
        host: *const c_char,
        service: *const c_char,
        hints: *const addrinfo,
        list: *mut *mut addrinfo
    ) -> c_int)
}

/// An allocator may call this as it starts, when looking the original up could allocate. So it
/// reads the environment itself, as the original does.
// SAFETY: see the top of this file.
#[unsafe(no_mangle)]
unsafe extern "C" fn getenv(name: *const c_char) -> *mut c_char {
    unsafe extern "C" {
        static mut environ: *const *mut c_char;
    }

    let hidden = INSTALLED.get().map(|own| own.hidden.to_bytes());
    // SAFETY: by `getenv`'s contract, the name ends with a NUL and no thread changes the
    // environment meanwhile. That is null, or a list of such strings that ends with a null.
    unsafe {
        let name = CStr::from_ptr(name).to_bytes();
        let mut rest = environ;
        while let Some(&entry) = rest.as_ref().filter(|entry| !entry.is_null()) {
            if libc::strncmp(entry, name.as_ptr().cast(), name.len()) == 0
                && *entry.add(name.len()) as u8 == b'='
            {
                let value = entry.add(name.len() + 1);
                let is_hidden = hidden == Some(CStr::from_ptr(value).to_bytes());
                return if is_hidden { ptr::null_mut() } else { value };
            }
            rest = rest.add(1);
        }
    }
    ptr::null_mut()
}
