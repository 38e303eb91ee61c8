//! Taking the network calls of this process without a filter.
//!
//! `symbols.rs` defines functions of the C library, and the linker takes them for the library's.
//! Each goes straight on to the original until [`install`] has been called.

mod sockets;
// A static executable would have no original to go on to.
#[cfg(all(
    any(all(target_os = "linux", target_env = "gnu"), target_os = "macos"),
    not(target_feature = "crt-static")
))]
mod symbols;

use std::cell::Cell;
use std::ffi::CString;
use std::io;
use std::net::{Ipv4Addr, TcpStream, ToSocketAddrs};
use std::os::fd::BorrowedFd;
use std::sync::OnceLock;

pub use self::sockets::{listeners, receivers, replace};
use crate::{Address, LookupError};

/// What decides on the calls. A method gives `None` to leave a call to the system. The calls that a
/// method makes itself are not hooked.
pub trait Hooks: Send + Sync {
    /// Whether the calling thread is left alone.
    fn is_exempt(&self) -> bool;

    /// `getaddrinfo`, for a host that is no address.
    fn look_up(&self, name: &str) -> Option<Result<Ipv4Addr, LookupError>>;

    /// `bind`, which the method must carry out by calling `bind`.
    fn bind(&self, socket: BorrowedFd<'_>, address: Address, bind: &mut dyn FnMut());

    /// `connect` and `connectx`.
    fn connect(&self, socket: BorrowedFd<'_>, address: Address) -> Option<io::Result<()>>;

    /// `sendto` with an address.
    fn send(
        &self,
        socket: BorrowedFd<'_>,
        address: Address,
        payload: &[u8],
    ) -> Option<io::Result<usize>>;
}

/// The hooks of this process.
#[allow(dead_code, reason = "some targets have no symbols")]
struct Installed {
    hooks: Box<dyn Hooks>,
    hidden: CString,
}

static INSTALLED: OnceLock<Installed> = OnceLock::new();

thread_local! {
    /// How many calls of this thread have reached a symbol of ours.
    static CALLS: Cell<usize> = const { Cell::new(0) };
}

/// Gives `hooks` the calls of every thread from now on, unless there are hooks already. `getenv`
/// no longer finds a variable whose value is `hidden`, but child processes still inherit it.
pub fn install(hooks: Box<dyn Hooks>, hidden: &str) {
    let hidden = CString::new(hidden).unwrap_or_default();
    INSTALLED.get_or_init(|| Installed { hooks, hidden });
}

/// Whether std's calls reach the hooks. Neither of these two leaves the machine: the empty name
/// is refused at once, and so is the port 0.
pub fn are_reached() -> bool {
    let is_hooked = |call: &dyn Fn()| {
        let before = CALLS.get();
        call();
        CALLS.get() > before
    };
    let look_up = || drop(("", 0).to_socket_addrs());
    let connect = || drop(TcpStream::connect((Ipv4Addr::LOCALHOST, 0)));
    is_hooked(&look_up) && is_hooked(&connect)
}
