//! The test's TCP `connect`s, each carried out once however often it is made.

use std::collections::{HashMap, HashSet};
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use replay_seccomp::Notification;
use rustix::io::Errno;
use socket2::Socket;

use super::own::OwnSockets;
use super::socket::{Answer, CallerSocket, inode};
use crate::intercept::network::{Connections, Plan};

/// Decides on each `connect` of a TCP socket.
pub(super) struct Connects {
    connections: Arc<Connections>,
    /// By the socket's inode. Before Linux 5.19, a signal can make a caller start its call again
    /// while we carry it out.
    unanswered: HashMap<u64, Arc<Pending>>,
    /// The sockets that we have put in the place of a caller's, and can't look at again.
    replaced: HashSet<u64>,
}

/// A `connect` whose caller has yet to get its result.
#[derive(Default)]
struct Pending {
    /// The number of the error, if any.
    result: OnceLock<Option<i32>>,
    is_answered: OnceLock<()>,
}

impl Connects {
    pub(super) fn new(connections: Arc<Connections>) -> Self {
        Self {
            connections,
            unanswered: HashMap::new(),
            replaced: HashSet::new(),
        }
    }

    pub(super) fn connect(
        &mut self,
        caller: &CallerSocket<'_>,
        address: SocketAddr,
        own: &OwnSockets,
    ) -> io::Result<Answer> {
        self.unanswered
            .retain(|_, own| own.is_answered.get().is_none());
        let known = inode(&caller.call.socket_path())?;
        if let Some(pending) = self.unanswered.get(&known).cloned() {
            return Ok(Answer::Later(Box::new(move |call| pending.answer(call))));
        }
        if self.replaced.contains(&known) {
            return Err(Errno::ISCONN.into());
        }
        let shared = caller.call.share_socket().map(Socket::from).ok();
        if let Some(again) = shared
            .as_ref()
            .and_then(|own| self.connections.connect_again(own))
        {
            return again.map(|()| Answer::Return(0));
        }
        let route = match self.connections.plan(address, own) {
            Plan::Proceed => return Ok(Answer::Proceed),
            Plan::Fail(error) => return Err(error),
            Plan::Lead(route) => route,
        };

        let is_shared = shared.is_some();
        let socket = shared.map_or_else(|| caller.take(), Ok)?;
        let known = rustix::fs::fstat(&socket)?.st_ino;
        self.replaced.extend((!is_shared).then_some(known));
        let pending = self.unanswered.entry(known).or_default().clone();
        let (is_quick, connections) = (route.is_quick(), self.connections.clone());
        let carry_out = Box::new(move |call| {
            let error = connections.carry_out(route, &socket).err();
            // Once the caller goes on, its own `close` must end the connection.
            drop(socket);
            let number =
                error.map(|error| error.raw_os_error().unwrap_or(Errno::IO.raw_os_error()));
            pending.result.get_or_init(|| number);
            pending.answer(call);
        });
        Ok(if is_quick {
            Answer::Now(carry_out)
        } else {
            Answer::Later(carry_out)
        })
    }
}

impl Pending {
    fn answer(&self, call: Notification) {
        let error = self.result.wait().map(io::Error::from_raw_os_error);
        if call.answer(error.map_or(Ok(0), Err)) {
            self.is_answered.get_or_init(|| ());
        }
    }
}
