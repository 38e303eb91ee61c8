//! The sockets of the test's own process tree.

use std::collections::{HashMap, HashSet};
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

use replay_seccomp::Notification;

use super::socket::inode;
use crate::intercept::network::{DNS_PORT, OwnPorts, covers, local_address};
use crate::intercept::rules::Owner;
use crate::intercept::table;

/// The sockets that filtered calls have bound, listened on or sent from.
#[derive(Default)]
pub(super) struct OwnSockets {
    inodes: HashSet<u64>,
    /// The TCP listeners so far, closed ones too, by port.
    listeners: HashMap<u16, Vec<OwnListener>>,
    /// Some listener's address could not be read, so only the kernel's table has it.
    has_unplaced_listener: bool,
    /// Some socket has been given a port. Any other has one from the system's high range.
    has_bound_socket: bool,
    /// Where UDP sockets have been found. They may have been closed since.
    receivers: HashSet<SocketAddr>,
}

/// A socket on which `listen` has been called.
struct OwnListener {
    address: SocketAddr,
    inode: u64,
    /// Its descriptor in `/proc`.
    link: PathBuf,
}

impl OwnSockets {
    /// Notes the socket of a call, and gives its inode.
    pub(super) fn add(&mut self, call: &Notification) -> io::Result<u64> {
        let inode = inode(&call.socket_path())?;
        self.inodes.insert(inode);
        Ok(inode)
    }

    pub(super) fn add_bound(&mut self, call: &Notification) -> io::Result<u64> {
        self.has_bound_socket = true;
        self.add(call)
    }

    pub(super) fn add_listener(&mut self, call: &Notification) -> io::Result<()> {
        let inode = self.add(call)?;
        let address = match call.share_socket() {
            Ok(socket) => Some(local_address(&socket.into())?),
            Err(_) => None,
        };
        let Some(address) = address.filter(|address| address.port() != 0) else {
            self.has_unplaced_listener = true;
            return Ok(());
        };
        let link = format!("/proc/{}/fd/{}", call.process()?, call.descriptor());
        let listener = OwnListener {
            address,
            inode,
            link: link.into(),
        };
        let on_its_port = self.listeners.entry(address.port()).or_default();
        on_its_port.push(listener);
        Ok(())
    }

    /// Whether a datagram for `address` stays within the test.
    pub(super) fn receives_at(&mut self, address: SocketAddr) -> bool {
        // Each look-up of a name asks this, and the kernel's table is slow to read.
        if address.port() == DNS_PORT && !self.has_bound_socket {
            return false;
        }
        if !self.receivers.contains(&address) && self.holds_any(&table::receivers_at(address)) {
            self.receivers.insert(address);
        }
        self.receivers.contains(&address)
    }

    fn holds_any(&self, inodes: &[u64]) -> bool {
        inodes.iter().any(|inode| self.inodes.contains(inode))
    }
}

impl OwnPorts for OwnSockets {
    fn may_listen_on(&self, port: u16) -> bool {
        self.has_unplaced_listener || self.listeners.contains_key(&port)
    }

    fn owner_of(&self, address: SocketAddr) -> Owner {
        let on_its_port = self.listeners.get(&address.port());
        let is_open = |listener: &OwnListener| inode(&listener.link).ok() == Some(listener.inode);
        let mut known = on_its_port.into_iter().flatten();
        if known.any(|listener| covers(listener.address, address) && is_open(listener)) {
            return Owner::Test;
        }
        let listeners = table::listeners_at(address);
        if self.holds_any(&listeners) {
            Owner::Test
        } else if !listeners.is_empty() {
            Owner::Outsider
        } else if on_its_port.is_some() {
            Owner::Picked
        } else {
            Owner::Nobody
        }
    }
}
