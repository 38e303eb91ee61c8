//! The thread that answers each stopped call. While it waits for anything, the test waits too.

use std::net::SocketAddr;
use std::os::fd::AsFd;
use std::path::Path;
use std::{io, thread};

use replay_seccomp::{Address, Call, Filter, Notification};
use rustix::io::Errno;
use rustix::net::RecvFlags;
use socket2::{Domain, Socket};

use super::own::OwnSockets;
use super::socket::{Answer, CallerSocket, Carrier};
use super::tcp::Connects;
use super::udp::Datagrams;
use crate::intercept::blocked::{Cause, block};
use crate::intercept::network::Network;

/// All that decides on a call.
pub(super) struct Supervisor {
    network: Network,
    own: OwnSockets,
    connects: Connects,
    datagrams: Datagrams,
}

impl Supervisor {
    pub(super) fn new(network: Network) -> Self {
        Self {
            own: OwnSockets::default(),
            connects: Connects::new(network.tcp.clone()),
            datagrams: Datagrams::new(network.udp.clone()),
            network,
        }
    }

    /// Runs until no filtered thread is left, which may be after the test.
    pub(super) fn run(mut self, filter: &Filter) {
        while let Ok(Some(call)) = filter.receive() {
            match self.decide(&call) {
                Ok(Answer::Proceed) => call.proceed(),
                Ok(Answer::Return(value)) => drop(call.answer(Ok(value))),
                Ok(Answer::Now(answer)) => answer(call),
                Ok(Answer::Later(answer)) => drop(thread::spawn(move || answer(call))),
                Err(error) => drop(call.answer(Err(error))),
            }
        }
    }

    fn decide(&mut self, call: &Notification) -> io::Result<Answer> {
        let arguments = call.call().inspect_err(|error| {
            if error.kind() == io::ErrorKind::PermissionDenied {
                self.block_process(call, "this system does not let us read its memory");
            }
        })?;
        match arguments {
            Call::Bind(Address::Unix(path)) => {
                self.network.unix.bind(&call.working_folder()?, &path)
            }
            // If the socket can't be noted, the kernel has its own error for the caller.
            Call::Bind(_) => drop(self.own.add_bound(call)),
            Call::Listen => drop(self.own.add_listener(call)),
            Call::Connect(Address::Unix(path)) => return self.connect_unix(call, &path),
            Call::Connect(Address::Unspecified(_)) => {}
            Call::Connect(address) => return self.connect(call, address),
            Call::Send {
                addresses,
                opens_connection,
            } => {
                let addresses = addresses.into_iter().map(|address| match address {
                    Some(address) => self.on_the_network(call, address),
                    None => Ok(None),
                });
                let addresses: Vec<_> = addresses.collect::<io::Result<_>>()?;
                if opens_connection {
                    // As without TCP Fast Open, so the caller will connect.
                    return Err(Errno::OPNOTSUPP.into());
                }
                return self.send(call, &addresses);
            }
            Call::Receive {
                is_peek,
                is_nonblocking,
            } => {
                let mut flags = RecvFlags::empty();
                flags.set(RecvFlags::DONTWAIT, is_nonblocking);
                flags.set(RecvFlags::PEEK, is_peek);
                return self.datagrams.receive(call, flags);
            }
            Call::Foreign => {
                self.block_process(call, "it is built for another architecture");
                return Err(Errno::NOSYS.into());
            }
        }
        Ok(Answer::Proceed)
    }

    fn connect_unix(&self, call: &Notification, path: &Path) -> io::Result<Answer> {
        let original = call.share_socket().map(Socket::from).ok();
        let folder = call.working_folder()?;
        let Some(socket) = self
            .network
            .unix
            .connect(&folder, path, original.as_ref())?
        else {
            return Ok(Answer::Proceed);
        };
        call.replace_socket(socket.as_fd())?;
        Ok(Answer::Return(0))
    }

    fn connect(&mut self, call: &Notification, address: Address) -> io::Result<Answer> {
        let Some(address) = self.on_the_network(call, address)? else {
            return Ok(Answer::Proceed);
        };
        let caller = CallerSocket::of(call)?;
        match caller.carrier {
            Carrier::Tcp => self.connects.connect(&caller, address, &self.own),
            Carrier::Udp => {
                self.own.add(call)?;
                self.datagrams.connect(&caller, address, &mut self.own)
            }
            Carrier::Other => Err(self.network.udp.refuse(&address.ip())),
        }
    }

    fn send(
        &mut self,
        call: &Notification,
        addresses: &[Option<SocketAddr>],
    ) -> io::Result<Answer> {
        let Some(address) = addresses.iter().flatten().next() else {
            return Ok(Answer::Proceed);
        };
        let caller = CallerSocket::of(call)?;
        match caller.carrier {
            // TCP ignores the address of a send.
            Carrier::Tcp => Ok(Answer::Proceed),
            Carrier::Udp => {
                self.own.add(call)?;
                self.datagrams.send(&caller, addresses, &mut self.own)
            }
            Carrier::Other => Err(self.network.udp.refuse(&address.ip())),
        }
    }

    /// The IP address of a call, or `None` for one that stays on the machine. Refuses the rest.
    fn on_the_network(
        &self,
        call: &Notification,
        address: Address,
    ) -> io::Result<Option<SocketAddr>> {
        match address {
            Address::Internet(address) => Ok(Some(address)),
            Address::Unspecified(address) => {
                let caller = CallerSocket::of(call)?;
                // UDP over IPv6 takes it for no address.
                let is_ignored = caller.carrier == Carrier::Udp && caller.domain == Domain::IPV6;
                Ok((!is_ignored).then_some(address))
            }
            Address::Unix(path) => self
                .network
                .unix
                .send(&call.working_folder()?, &path)
                .map(|()| None),
            Address::Kernel => Ok(None),
            Address::Other(family) => {
                Err(self.network.udp.refuse(&format!("address family {family}")))
            }
        }
    }

    fn block_process(&self, call: &Notification, reason: &str) {
        let process = format!("process {}", call.process().unwrap_or_default());
        block(
            &self.network.scopes.broker(),
            &process,
            &Cause::Opaque(reason.into()),
        );
    }
}
