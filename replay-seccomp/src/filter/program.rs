//! The filter's classic BPF program, which picks the system calls to stop.

use std::mem::offset_of;

use libc::{BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W};
use libc::{SECCOMP_RET_ALLOW, SECCOMP_RET_ERRNO, SECCOMP_RET_USER_NOTIF};
use libc::{c_long, seccomp_data, sock_filter};

/// This processor's `AUDIT_ARCH`, if it is supported. Each is 64-bit and little-endian.
pub(crate) const ARCHITECTURE: Option<u32> =
    if cfg!(any(target_endian = "big", target_pointer_width = "32")) {
        None
    } else if cfg!(target_arch = "x86_64") {
        Some(0xc000_003e)
    } else if cfg!(target_arch = "aarch64") {
        Some(0xc000_00b7)
    } else {
        None
    };

/// The x32 ABI has x86-64's `AUDIT_ARCH`, and numbers its system calls from here.
pub(crate) const FIRST_X32_CALL: u32 = 0x4000_0000;

/// The address of a `sendmsg` or a `recvmsg` is in memory, which a filter can't read.
const ALWAYS_STOPPED: [c_long; 6] = [
    libc::SYS_bind,
    libc::SYS_connect,
    libc::SYS_listen,
    libc::SYS_recvmsg,
    libc::SYS_sendmmsg,
    libc::SYS_sendmsg,
];

/// Where the address is among the arguments of `sendto` and `recvfrom`.
const ADDRESS_ARGUMENT: usize = offset_of!(seccomp_data, args) + 4 * size_of::<u64>();

pub(crate) fn assemble(architecture: u32) -> Vec<sock_filter> {
    let stop = give(SECCOMP_RET_USER_NOTIF);
    let allow = give(SECCOMP_RET_ALLOW);
    // Another architecture numbers its calls in another way, so all of them are stopped.
    let mut program = vec![
        load(offset_of!(seccomp_data, arch)),
        skip(BPF_JEQ, architecture, 1, 0),
        stop,
        load(offset_of!(seccomp_data, nr)),
        skip(BPF_JGE, FIRST_X32_CALL, 0, 1),
        stop,
    ];
    for call in ALWAYS_STOPPED {
        program.extend([skip(BPF_JEQ, call as u32, 0, 1), stop]);
    }
    // A ring connects and sends with no system call. Libraries do without one on an old kernel.
    program.extend([
        skip(BPF_JEQ, libc::SYS_io_uring_setup as u32, 0, 1),
        give(SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
    ]);
    // These two are `send` and `recv` when both halves of their address are null.
    program.extend([
        skip(BPF_JEQ, libc::SYS_sendto as u32, 2, 0),
        skip(BPF_JEQ, libc::SYS_recvfrom as u32, 1, 0),
        allow,
        load(ADDRESS_ARGUMENT),
        skip(BPF_JEQ, 0, 0, 3),
        load(ADDRESS_ARGUMENT + size_of::<u32>()),
        skip(BPF_JEQ, 0, 0, 1),
        allow,
        stop,
    ]);
    program
}

fn load(offset: usize) -> sock_filter {
    instruction(BPF_LD | BPF_W | BPF_ABS, offset as u32)
}

fn give(action: u32) -> sock_filter {
    instruction(BPF_RET | BPF_K, action)
}

/// Compares the loaded word with `value`, and skips so many instructions.
fn skip(comparison: u32, value: u32, if_true: u8, if_false: u8) -> sock_filter {
    sock_filter {
        jt: if_true,
        jf: if_false,
        ..instruction(BPF_JMP | comparison | BPF_K, value)
    }
}

fn instruction(code: u32, operand: u32) -> sock_filter {
    sock_filter {
        code: code as u16,
        jt: 0,
        jf: 0,
        k: operand,
    }
}
