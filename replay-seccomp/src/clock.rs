//! Moving the time of day of this process. seccomp can't do it, since the clock is read with no
//! system call. So this file defines `clock_gettime`, and the linker takes it for the C library's.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicI64, AtomicPtr, Ordering::Relaxed};

use libc::{clockid_t, timespec};

type Read = unsafe extern "C" fn(clockid_t, *mut timespec) -> c_int;

const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// How far the time of day is moved, in nanoseconds.
static SHIFT: AtomicI64 = AtomicI64::new(0);
/// The C library's own function. It is null in a static executable, and before `main`.
static ORIGINAL: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());

/// The loader runs this. Looking the function up later could allocate inside an allocator.
#[used]
// SAFETY: the section holds pointers to functions that the loader calls once, as this one expects.
#[unsafe(link_section = ".init_array")]
static FIND_ORIGINAL: extern "C" fn() = find_original;

extern "C" fn find_original() {
    // SAFETY: the name ends with a NUL.
    let original = unsafe { libc::dlsym(libc::RTLD_NEXT, c"clock_gettime".as_ptr()) };
    ORIGINAL.store(original, Relaxed);
}

/// # Safety
///
/// As for the C library's: `time` must be valid for a write.
// SAFETY: it has the C library's signature and contract, so any caller of that may get this.
#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: clockid_t, time: *mut timespec) -> c_int {
    let original = ORIGINAL.load(Relaxed);
    let result = if original.is_null() {
        // SAFETY: the kernel writes one `timespec`, which the caller allows.
        unsafe { libc::syscall(libc::SYS_clock_gettime, clock, time) as c_int }
    } else {
        // SAFETY: `dlsym` gave this address for the function of this type.
        unsafe { std::mem::transmute::<*mut c_void, Read>(original)(clock, time) }
    };
    let shift = SHIFT.load(Relaxed);
    if shift != 0
        && result == 0
        && matches!(clock, libc::CLOCK_REALTIME | libc::CLOCK_REALTIME_COARSE)
    {
        // SAFETY: the call has succeeded, so `time` is valid and has been written.
        let time = unsafe { &mut *time };
        let nanos = time.tv_nsec + shift.rem_euclid(NANOS_PER_SECOND);
        time.tv_sec += shift.div_euclid(NANOS_PER_SECOND) + nanos / NANOS_PER_SECOND;
        time.tv_nsec = nanos % NANOS_PER_SECOND;
    }
    result
}

/// Moves the time of day on, or back, for every thread. The monotonic clock stays.
pub fn move_by(millis: i64) {
    SHIFT.fetch_add(millis.saturating_mul(1_000_000), Relaxed);
}

/// How many seconds the local zone is ahead of UTC at this Unix time.
pub fn utc_offset(time: i64) -> i64 {
    // SAFETY: the structure holds integers and a pointer that may be null.
    let mut local: libc::tm = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers are to live values. On failure `local` stays zero, which is UTC.
    unsafe { libc::localtime_r(&raw const time, &raw mut local) };
    local.tm_gmtoff
}
