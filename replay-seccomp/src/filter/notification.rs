//! A stopped system call: what it asks for, and the ways to answer it.

use std::mem::offset_of;
use std::net::SocketAddr;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs, io, process};

use libc::{c_long, mmsghdr, seccomp_notif, seccomp_notif_addfd, seccomp_notif_resp};
use rustix::fs::{OFlags, fcntl_setfl};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use super::memory::{Buffer, Memory};
use super::message::{Message, field};
use super::{program, sys};
use crate::address::Address;

/// What a stopped thread is doing with its socket.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Call {
    /// `bind`.
    Bind(Address),
    /// `listen`.
    Listen,
    /// `connect`.
    Connect(Address),
    /// `sendto`, `sendmsg` or `sendmmsg`.
    Send {
        /// The address that each message names, if any.
        addresses: Vec<Option<Address>>,
        /// `MSG_FASTOPEN`, with which a send opens a TCP connection.
        opens_connection: bool,
    },
    /// `recvfrom` or `recvmsg`.
    Receive {
        /// `MSG_PEEK`, which leaves the datagram in the socket.
        is_peek: bool,
        /// `MSG_DONTWAIT`.
        is_nonblocking: bool,
    },
    /// Any call of a program for another architecture, such as a 32-bit one.
    Foreign,
}

/// A stopped call. Its thread waits until [`answer`](Self::answer) or
/// [`proceed`](Self::proceed).
pub struct Notification {
    filter: Arc<OwnedFd>,
    stopped: seccomp_notif,
}

impl Notification {
    pub(crate) fn new(filter: Arc<OwnedFd>, stopped: seccomp_notif) -> Self {
        Self { filter, stopped }
    }

    /// Reads the call's arguments.
    pub fn call(&self) -> io::Result<Call> {
        let data = &self.stopped.data;
        if Some(data.arch) != program::ARCHITECTURE || data.nr as u32 >= program::FIRST_X32_CALL {
            return Ok(Call::Foreign);
        }
        Ok(match self.number() {
            libc::SYS_bind => Call::Bind(self.address()?),
            libc::SYS_listen => Call::Listen,
            libc::SYS_connect => Call::Connect(self.address()?),
            libc::SYS_recvfrom | libc::SYS_recvmsg => Call::Receive {
                is_peek: self.has_flag(libc::MSG_PEEK),
                is_nonblocking: self.has_flag(libc::MSG_DONTWAIT),
            },
            _ => Call::Send {
                addresses: self.addresses()?,
                opens_connection: self.has_flag(libc::MSG_FASTOPEN),
            },
        })
    }

    /// The id of the calling process.
    pub fn process(&self) -> io::Result<u32> {
        if Path::new(&format!("/proc/self/task/{}", self.stopped.pid)).exists() {
            return Ok(process::id());
        }
        let id = self.read_proc_field("status", "Tgid:")?;
        id.parse().map_err(io::Error::other)
    }

    /// The caller's number for its socket.
    pub fn descriptor(&self) -> RawFd {
        self.stopped.data.args[0] as RawFd
    }

    /// The folder that the caller's relative paths start from.
    pub fn working_folder(&self) -> io::Result<PathBuf> {
        fs::read_link(format!("/proc/{}/cwd", self.stopped.pid))
    }

    /// The caller's socket, as `/proc` shows it.
    pub fn socket_path(&self) -> PathBuf {
        format!("/proc/{}/fd/{}", self.stopped.pid, self.descriptor()).into()
    }

    /// A descriptor of our own for the caller's socket. Containers often refuse this for a child.
    pub fn share_socket(&self) -> io::Result<OwnedFd> {
        let process = self.process()?;
        let socket = if process == process::id() {
            sys::duplicate(self.descriptor())?
        } else {
            let process = Pid::from_raw(process as i32).ok_or(io::ErrorKind::NotFound)?;
            let process = pidfd_open(process, PidfdFlags::empty())?;
            pidfd_getfd(process, self.descriptor(), PidfdGetfdFlags::empty())?
        };
        self.check_stopped()?;
        Ok(socket)
    }

    /// Gives the caller `socket` in place of its own, which takes with it any socket options and
    /// epoll registrations.
    pub fn replace_socket(&self, socket: BorrowedFd<'_>) -> io::Result<()> {
        let flags = self.read_proc_field(&format!("fdinfo/{}", self.descriptor()), "flags:")?;
        let flags = u32::from_str_radix(&flags, 8).map_err(io::Error::other)?;
        fcntl_setfl(socket, OFlags::from_bits_retain(flags) & OFlags::NONBLOCK)?;
        let addition = seccomp_notif_addfd {
            id: self.stopped.id,
            flags: libc::SECCOMP_ADDFD_FLAG_SETFD as u32,
            srcfd: socket.as_raw_fd() as u32,
            newfd: self.descriptor() as u32,
            newfd_flags: flags & libc::O_CLOEXEC as u32,
        };
        sys::add_descriptor(self.filter.as_fd(), &addition)
    }

    /// Carries out the first message of a [`Call::Send`] with `send`, and gives the call's result.
    pub fn send_with(&self, send: impl FnOnce(&[u8]) -> io::Result<()>) -> io::Result<usize> {
        let memory = self.memory()?;
        let payload = self.message(0).read(&memory)?;
        send(&payload)?;
        if self.number() != libc::SYS_sendmmsg {
            return Ok(payload.len());
        }
        self.check_stopped()?;
        let length_at = field(self.stopped.data.args[1], offset_of!(mmsghdr, msg_len));
        memory.write_field(length_at, &(payload.len() as u32).to_ne_bytes())?;
        Ok(1)
    }

    /// Gives a [`Call::Receive`] this datagram, and gives the call's result.
    pub fn deliver(&self, payload: &[u8], source: SocketAddr) -> io::Result<usize> {
        if !matches!(self.call()?, Call::Receive { .. }) {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        self.message(0).write(&self.memory()?, payload, source)
    }

    /// Lets the kernel carry out the call as it is.
    pub fn proceed(self) {
        self.respond(0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32);
    }

    /// Makes the call return `result`, without the kernel carrying it out. Says whether the caller
    /// was still waiting.
    pub fn answer(self, result: io::Result<usize>) -> bool {
        match result {
            Ok(value) => self.respond(value as i64, 0, 0),
            Err(error) => self.respond(0, -error.raw_os_error().unwrap_or(libc::EIO), 0),
        }
    }

    fn respond(self, val: i64, error: i32, flags: u32) -> bool {
        let response = seccomp_notif_resp {
            id: self.stopped.id,
            val,
            error,
            flags,
        };
        sys::respond(self.filter.as_fd(), &response).is_ok()
    }

    fn number(&self) -> c_long {
        self.stopped.data.nr.into()
    }

    fn has_flag(&self, flag: i32) -> bool {
        let position = match self.number() {
            libc::SYS_sendmsg | libc::SYS_recvmsg => 2,
            _ => 3,
        };
        self.stopped.data.args[position] as i32 & flag != 0
    }

    fn message(&self, index: usize) -> Message {
        let arguments = self.stopped.data.args;
        match self.number() {
            libc::SYS_sendto | libc::SYS_recvfrom => Message::Arguments(arguments),
            _ => Message::Header(field(arguments[1], index * size_of::<mmsghdr>())),
        }
    }

    /// The address of a `bind` or a `connect`.
    fn address(&self) -> io::Result<Address> {
        let [_, start, length, ..] = self.stopped.data.args;
        let length = length as u32 as usize;
        read_address(&self.memory()?, Buffer { start, length })
    }

    fn addresses(&self) -> io::Result<Vec<Option<Address>>> {
        let memory = self.memory()?;
        let count = match self.number() {
            libc::SYS_sendmmsg => (self.stopped.data.args[2] as u32).min(libc::UIO_MAXIOV as u32),
            _ => 1,
        };
        let address = |index| {
            let buffer = self.message(index).destination(&memory)?;
            buffer.map(|at| read_address(&memory, at)).transpose()
        };
        (0..count as usize).map(address).collect()
    }

    fn memory(&self) -> io::Result<Memory> {
        let memory = Memory::open(self.stopped.pid)?;
        self.check_stopped()?;
        Ok(memory)
    }

    /// If the call has ended, its thread's id and descriptors may be another's by now.
    fn check_stopped(&self) -> io::Result<()> {
        sys::check_stopped(self.filter.as_fd(), self.stopped.id)
    }

    fn read_proc_field(&self, file: &str, label: &str) -> io::Result<String> {
        let text = fs::read(format!("/proc/{}/{file}", self.stopped.pid))?;
        let text = String::from_utf8_lossy(&text);
        let value = text.lines().find_map(|line| line.strip_prefix(label));
        Ok(value.ok_or(io::ErrorKind::InvalidData)?.trim().to_owned())
    }
}

fn read_address(memory: &Memory, buffer: Buffer) -> io::Result<Address> {
    let bytes = memory.read(buffer, size_of::<libc::sockaddr_storage>())?;
    Ok(Address::parse(&bytes))
}

impl fmt::Debug for Notification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Notification")
            .field("thread", &self.stopped.pid)
            .field("number", &self.stopped.data.nr)
            .finish_non_exhaustive()
    }
}
