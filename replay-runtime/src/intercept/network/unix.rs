//! The test's Unix sockets. One that leads to a service is recorded or blocked, as TCP is.

use std::collections::HashSet;
use std::io;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustix::io::Errno;
use socket2::{Socket, Type};
use tokio::runtime::Handle;

use crate::host::lock;
use crate::intercept::blocked::{Cause, block};
use crate::intercept::endpoint::Endpoint;
use crate::intercept::failure::Failure;
use crate::intercept::rules::{Admission, Owner};
use crate::intercept::traffic::{Connection, Dispatcher};
use crate::net::{Stream, unix_address};

/// The sockets of daemons that would look names up for the test. Without them, libc uses DNS.
const NAME_SERVICES: [&str; 3] = [
    "nscd/socket",
    "resolve/io.systemd.Resolve",
    "avahi-daemon/socket",
];

/// Parts of the paths of the machine's own plumbing: its log, its user database and its display.
const PLUMBING: [&str; 9] = [
    "/var/run/mDNSResponder",
    "/dev/log",
    "/run/syslog",
    "/run/systemd/journal/",
    "/run/systemd/notify",
    "/run/systemd/userdb/",
    "/var/lib/sss/pipes/",
    "/tmp/.X11-unix/",
    "/wayland-",
];

/// Decides on each call that names a Unix socket. `folder` is the caller's working folder.
pub(in crate::intercept) struct UnixSockets {
    dispatcher: Arc<Dispatcher>,
    runtime: Handle,
    /// The paths that the test's own process tree has bound.
    own: Mutex<HashSet<PathBuf>>,
}

impl UnixSockets {
    pub(super) fn new(dispatcher: Arc<Dispatcher>, runtime: Handle) -> Self {
        Self {
            dispatcher,
            runtime,
            own: Mutex::default(),
        }
    }

    pub(in crate::intercept) fn bind(&self, folder: &Path, path: &Path) {
        let path = resolve(folder, path);
        // Binding a service's path fails, and must not make it the test's own.
        if !path.exists() {
            lock(&self.own).insert(path);
        }
    }

    /// Gives the socket that is to replace the caller's `original`, unless that is left alone.
    pub(in crate::intercept) fn connect(
        &self,
        folder: &Path,
        path: &Path,
        original: Option<&Socket>,
    ) -> io::Result<Option<UnixStream>> {
        let Some(endpoint) = self.service_at(folder, path)? else {
            return Ok(None);
        };
        let is_there = endpoint
            .path
            .as_deref()
            .is_some_and(|path| is_abstract(path) || path.exists());
        if original.is_some_and(|own| own.r#type().ok() != Some(Type::STREAM)) {
            return Err(if is_there {
                self.block(&endpoint)
            } else {
                Errno::NOENT.into()
            });
        }
        let _context = self.runtime.enter();
        let rules = self.dispatcher.scopes.current();
        let owner = if is_there {
            Owner::Outsider
        } else {
            Owner::Nobody
        };
        let connection = match rules.admit(&endpoint, owner) {
            Admission::Pass => return Ok(None),
            Admission::Refuse(failure) => return Err(failure.to_error()),
            Admission::Serve(expectation) => Connection::new(endpoint, expectation),
            Admission::Dial => {
                let real = UnixStream::connect(unix_address(&resolve(folder, path)));
                let failure = real
                    .as_ref()
                    .err()
                    .map(|error| Failure::new(error, Duration::ZERO));
                rules.note(&endpoint, rules.count_calls(), failure);
                Connection::to(endpoint, to_stream(real?)?)
            }
        };

        let (callers, ours) = UnixStream::pair()?;
        if let Some(original) = original {
            callers.set_read_timeout(original.read_timeout()?)?;
            callers.set_write_timeout(original.write_timeout()?)?;
        }
        if let Some(broker) = rules.broker.upgrade() {
            broker.expect_call();
        }
        let serving = self.dispatcher.clone().serve(to_stream(ours)?, connection);
        self.runtime.spawn(serving);
        Ok(Some(callers))
    }

    /// Refuses a datagram for a service.
    pub(in crate::intercept) fn send(&self, folder: &Path, path: &Path) -> io::Result<()> {
        let endpoint = self.service_at(folder, path)?;
        endpoint.map_or(Ok(()), |endpoint| Err(self.block(&endpoint)))
    }

    /// `None` for a socket that is left alone.
    fn service_at(&self, folder: &Path, path: &Path) -> io::Result<Option<Endpoint>> {
        if NAME_SERVICES.iter().any(|socket| path.ends_with(socket)) {
            return Err(Errno::NOENT.into());
        }
        let text = path.to_string_lossy();
        // The kernel gives an unnamed socket `@` and five digits, which a server replies to.
        let is_unnamed = is_abstract(path) && text.len() == "@00000".len();
        if is_unnamed || PLUMBING.iter().any(|part| text.contains(part)) {
            return Ok(None);
        }
        let path = resolve(folder, path);
        let own = lock(&self.own);
        let is_own =
            own.contains(&path) || path.canonicalize().is_ok_and(|real| own.contains(&real));
        let endpoint = Endpoint::unix(path);
        Ok((!is_own && !self.dispatcher.scopes.passes_through(&endpoint)).then_some(endpoint))
    }

    fn block(&self, endpoint: &Endpoint) -> io::Error {
        block(&self.dispatcher.scopes.broker(), endpoint, &Cause::Datagram);
        Errno::CONNREFUSED.into()
    }
}

fn to_stream(socket: UnixStream) -> io::Result<Stream> {
    socket.set_nonblocking(true)?;
    Ok(Box::new(tokio::net::UnixStream::from_std(socket)?))
}

fn is_abstract(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().starts_with(b"@")
}

/// One spelling of a path that the caller has given. Its file need not exist.
fn resolve(folder: &Path, path: &Path) -> PathBuf {
    if is_abstract(path) {
        return path.to_owned();
    }
    let path = folder.join(path);
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    let resolved = folder
        .zip(path.file_name())
        .map(|(folder, name)| folder.join(name));
    resolved.unwrap_or(path)
}
