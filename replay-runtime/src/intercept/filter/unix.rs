//! The test's Unix sockets. One that leads to a service is recorded or blocked, as TCP is.

use std::collections::HashSet;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use replay_seccomp::Notification;
use rustix::io::Errno;
use socket2::{Socket, Type};
use tokio::runtime::Handle;

use super::socket::Answer;
use crate::intercept::blocked::{Cause, block};
use crate::intercept::endpoint::Endpoint;
use crate::intercept::rules::{Admission, Owner};
use crate::intercept::traffic::Dispatcher;

/// The sockets of daemons that would look names up for the test. Without them, libc uses DNS.
const NAME_SERVICES: [&str; 3] = [
    "nscd/socket",
    "resolve/io.systemd.Resolve",
    "avahi-daemon/socket",
];

/// Parts of the paths of the machine's own plumbing: its log, its user database and its display.
const PLUMBING: [&str; 8] = [
    "/dev/log",
    "/run/syslog",
    "/run/systemd/journal/",
    "/run/systemd/notify",
    "/run/systemd/userdb/",
    "/var/lib/sss/pipes/",
    "/tmp/.X11-unix/",
    "/wayland-",
];

/// Decides on each call that names a Unix socket.
pub(super) struct UnixSockets {
    dispatcher: Arc<Dispatcher>,
    runtime: Handle,
    /// The paths that the test's own process tree has bound.
    own: HashSet<PathBuf>,
}

impl UnixSockets {
    pub(super) fn new(dispatcher: Arc<Dispatcher>, runtime: Handle) -> Self {
        Self {
            dispatcher,
            runtime,
            own: HashSet::new(),
        }
    }

    pub(super) fn bind(&mut self, call: &Notification, path: &Path) -> io::Result<()> {
        let path = resolve(call, path)?;
        // Binding a service's path fails, and must not make it the test's own.
        if !path.exists() {
            self.own.insert(path);
        }
        Ok(())
    }

    pub(super) fn connect(&self, call: &Notification, path: &Path) -> io::Result<Answer> {
        let Some(endpoint) = self.service_at(call, path)? else {
            return Ok(Answer::Proceed);
        };
        let rules = &self.dispatcher.rules;
        let owner = match endpoint.path.as_deref() {
            Some(path) if is_abstract(path) || path.exists() => Owner::Outsider,
            _ => Owner::Nobody,
        };
        let Admission::Serve(expectation) = rules.admit_loopback(&endpoint, owner) else {
            return Err(Errno::NOENT.into());
        };
        let original = call.share_socket().map(Socket::from).ok();
        if original
            .as_ref()
            .is_some_and(|own| own.r#type().ok() != Some(Type::STREAM))
        {
            return Err(self.block(&endpoint));
        }

        let (callers, ours) = UnixStream::pair()?;
        if let Some(original) = original {
            callers.set_read_timeout(original.read_timeout()?)?;
            callers.set_write_timeout(original.write_timeout()?)?;
        }
        call.replace_socket(callers.as_fd())?;
        ours.set_nonblocking(true)?;
        let _context = self.runtime.enter();
        let ours = Box::new(tokio::net::UnixStream::from_std(ours)?);
        rules
            .broker
            .upgrade()
            .inspect(|broker| broker.expect_call());
        self.runtime
            .spawn(self.dispatcher.clone().serve(ours, endpoint, expectation));
        Ok(Answer::Return(0))
    }

    /// Refuses a datagram for a service.
    pub(super) fn send(&self, call: &Notification, path: &Path) -> io::Result<()> {
        let endpoint = self.service_at(call, path)?;
        endpoint.map_or(Ok(()), |endpoint| Err(self.block(&endpoint)))
    }

    /// `None` for a socket that is left alone.
    fn service_at(&self, call: &Notification, path: &Path) -> io::Result<Option<Endpoint>> {
        if NAME_SERVICES.iter().any(|socket| path.ends_with(socket)) {
            return Err(Errno::NOENT.into());
        }
        let text = path.to_string_lossy();
        // The kernel gives an unnamed socket `@` and five digits, which a server replies to.
        let is_unnamed = is_abstract(path) && text.len() == "@00000".len();
        if is_unnamed || PLUMBING.iter().any(|part| text.contains(part)) {
            return Ok(None);
        }
        let path = resolve(call, path)?;
        let is_own = self.own.contains(&path)
            || path
                .canonicalize()
                .is_ok_and(|real| self.own.contains(&real));
        let endpoint = Endpoint::unix(path);
        Ok((!is_own && !self.dispatcher.rules.passes_through(&endpoint)).then_some(endpoint))
    }

    fn block(&self, endpoint: &Endpoint) -> io::Error {
        block(&self.dispatcher.rules.broker, endpoint, &Cause::Datagram);
        Errno::CONNREFUSED.into()
    }
}

fn is_abstract(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().starts_with(b"@")
}

/// One spelling of a path that the caller has given. Its file need not exist.
fn resolve(call: &Notification, path: &Path) -> io::Result<PathBuf> {
    if is_abstract(path) {
        return Ok(path.to_owned());
    }
    let path = call.working_folder()?.join(path);
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    let resolved = folder
        .zip(path.file_name())
        .map(|(folder, name)| folder.join(name));
    Ok(resolved.unwrap_or(path))
}
