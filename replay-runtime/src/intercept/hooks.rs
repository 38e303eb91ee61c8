//! Where there is no filter: the test executable's own `connect`, `getaddrinfo` and their kin.
//!
//! They see the test's process alone, so its child processes get the proxy variables.

use std::collections::HashSet;
use std::net::SocketAddr;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Mutex;
use std::{env, io};

use replay_seccomp::hooks::{self, Hooks};
use replay_seccomp::{Address, LookupError};
use socket2::{SockRef, Type};

use super::hosts;
use super::network::{Network, OwnPorts, Plan, Way, connect, covers, reachable, resolve};
use super::rules::Owner;
use crate::host::{lock, threads};

/// Brings each call to the network.
struct Hooked {
    network: Network,
    /// The ports that the test has bound, closed ones too. No socket is bound while this is locked.
    ports: Mutex<BoundPorts>,
}

/// Ports that the test has had.
#[derive(Default)]
struct BoundPorts(HashSet<u16>);

/// Whether this executable's calls reach the hooks. A static one has none.
pub(super) fn are_reached() -> bool {
    hooks::are_reached()
}

/// Hooks every thread but ours, for good. The process no longer sees the variables that name
/// `proxy`, so its clients connect as they would without us.
pub(super) fn install(network: Network, proxy: SocketAddr) {
    let ports = Mutex::default();
    hooks::install(
        Box::new(Hooked { network, ports }),
        &format!("http://{proxy}"),
    );
}

impl Hooks for Hooked {
    fn is_exempt(&self) -> bool {
        threads::is_ours()
    }

    fn look_up(&self, name: &str) -> Option<Result<std::net::Ipv4Addr, LookupError>> {
        let name = name.trim_end_matches('.').to_ascii_lowercase();
        (!hosts::has(&name)).then(|| self.network.names.look_up(&name))
    }

    fn bind(&self, socket: BorrowedFd<'_>, address: Address, bind: &mut dyn FnMut()) {
        if let (Address::Unix(path), Ok(folder)) = (address, env::current_dir()) {
            self.network.unix.bind(&folder, &path);
        }
        let mut ports = lock(&self.ports);
        bind();
        let socket = SockRef::from(&socket);
        if socket.r#type().is_ok_and(|own| own == Type::STREAM) {
            let bound = socket.local_addr().ok().and_then(|own| own.as_socket());
            ports.0.extend(bound.map(|own| own.port()));
        }
    }

    fn connect(&self, socket: BorrowedFd<'_>, address: Address) -> Option<io::Result<()>> {
        let (fd, socket) = (socket, SockRef::from(&socket));
        let address = match address {
            Address::Internet(address) => address,
            Address::Unix(path) => {
                let folder = env::current_dir().unwrap_or_default();
                let replacement = self.network.unix.connect(&folder, &path, Some(&socket));
                let replacement = replacement.transpose()?;
                return Some(replacement.and_then(|own| hooks::replace(fd, own.as_fd())));
            }
            _ => return None,
        };
        if socket.r#type().ok()? != Type::STREAM {
            return match self.way_to(address) {
                Way::AsAddressed => None,
                Way::ByName(name) => Some(resolve(&name).and_then(|real| connect(&socket, real))),
                Way::Stub(endpoint) => Some(self.network.udp.connect(&socket, endpoint)),
            };
        }
        let tcp = &self.network.tcp;
        tcp.connect_again(&socket).or_else(|| {
            let plan = tcp.plan(address, &*lock(&self.ports));
            match plan {
                Plan::Proceed => None,
                Plan::Fail(error) => Some(Err(error)),
                Plan::Lead(route) => Some(tcp.carry_out(route, &socket)),
            }
        })
    }

    fn send(
        &self,
        socket: BorrowedFd<'_>,
        address: Address,
        payload: &[u8],
    ) -> Option<io::Result<usize>> {
        let socket = SockRef::from(&socket);
        match address {
            Address::Internet(address) if socket.r#type().ok()? != Type::STREAM => {
                match self.way_to(address) {
                    Way::AsAddressed => None,
                    Way::ByName(name) => {
                        let real = resolve(&name).and_then(|real| reachable(&socket, real));
                        Some(real.and_then(|real| socket.send_to(payload, &real.into())))
                    }
                    Way::Stub(endpoint) => Some(Err(self.network.udp.refuse(&endpoint))),
                }
            }
            Address::Unix(path) => {
                let folder = env::current_dir().unwrap_or_default();
                self.network.unix.send(&folder, &path).err().map(Err)
            }
            _ => None,
        }
    }
}

impl Hooked {
    fn way_to(&self, address: SocketAddr) -> Way {
        let is_own = || hooks::receivers().any(|bound| covers(bound, address));
        self.network.udp.way_to(address, is_own)
    }
}

impl OwnPorts for BoundPorts {
    /// A child process may, unseen.
    fn may_listen_on(&self, _: u16) -> bool {
        true
    }

    fn owner_of(&self, address: SocketAddr) -> Owner {
        match super::owner::find(address) {
            Owner::Nobody if self.0.contains(&address.port()) => Owner::Picked,
            owner => owner,
        }
    }
}
