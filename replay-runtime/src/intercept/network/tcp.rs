//! Leading the test's TCP connections to our listener, or failing them as the real server does.

use std::collections::{HashMap, HashSet};
use std::future::pending;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::time::Instant;

use rustix::fs::{OFlags, fcntl_getfl};
use rustix::io::Errno;
use socket2::Socket;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::runtime::Handle;
use tokio::sync::oneshot;

use super::addresses::{connect, local_address, resolve};
use super::dns;
use super::names::Names;
use super::stall::Stall;
use crate::host::durations::HELD_CONNECT;
use crate::host::lock;
use crate::intercept::endpoint::Endpoint;
use crate::intercept::failure::Failure;
use crate::intercept::rules::{Admission, Expectation, Owner, Rules};
use crate::intercept::scopes::Scopes;
use crate::intercept::traffic::{Connection, Dispatcher};
use crate::net::{Dialer, acknowledging};

/// What a back end knows of the test's own listeners.
pub(in crate::intercept) trait OwnPorts {
    /// If not, the test certainly does not listen there.
    fn may_listen_on(&self, port: u16) -> bool;

    fn owner_of(&self, address: SocketAddr) -> Owner;
}

/// What is to be done with a `connect`.
pub(in crate::intercept) enum Plan {
    /// The system carries it out as it is.
    Proceed,
    Fail(io::Error),
    /// [`Connections::carry_out`] needs the caller's socket.
    Lead(Route),
}

/// Where a caller's socket is led.
pub(in crate::intercept) struct Route(Step);

enum Step {
    /// To the real address of a name that passes through.
    ByName(Endpoint),
    Serve(Connection),
    /// It fails after a while, or never gets an answer.
    Stall(Failure),
    /// A real connection is being made, and decides.
    Await(Dialing),
}

/// A real connection that was begun after so many calls.
struct Dialing {
    rules: Arc<Rules>,
    endpoint: Endpoint,
    calls: usize,
    outcome: oneshot::Receiver<Dialed>,
    /// Closes when there is an outcome.
    is_done: mpsc::Receiver<()>,
}

type Dialed = Result<Connection, Failure>;

/// Decides on each `connect`, and knows where each connection to our listener was meant to go.
pub(in crate::intercept) struct Connections {
    listener: SocketAddr,
    runtime: OnceLock<Handle>,
    /// By the port that each comes from.
    expected: Mutex<HashMap<u16, Connection>>,
    /// The ports of the sockets that are being stalled.
    stalled: Mutex<HashSet<u16>>,
    names: Arc<Names>,
    scopes: Arc<Scopes>,
    dispatcher: Arc<Dispatcher>,
}

impl Route {
    /// Whether carrying it out takes no time.
    #[cfg(target_os = "linux")]
    pub(in crate::intercept) fn is_quick(&self) -> bool {
        matches!(self.0, Step::Serve(_))
    }
}

impl Connections {
    pub(super) fn new(
        listener: SocketAddr,
        names: Arc<Names>,
        dispatcher: Arc<Dispatcher>,
    ) -> Arc<Self> {
        Arc::new(Self {
            listener,
            runtime: OnceLock::new(),
            expected: Mutex::default(),
            stalled: Mutex::default(),
            names,
            scopes: dispatcher.scopes.clone(),
            dispatcher,
        })
    }

    pub(super) fn runs_on(&self, runtime: Handle) {
        let _ = self.runtime.set(runtime);
    }

    /// The answer for a socket that we have connected before. Some clients call `connect` again to
    /// learn how their first call has ended.
    pub(in crate::intercept) fn connect_again(&self, socket: &Socket) -> Option<io::Result<()>> {
        if let Ok(peer) = socket.peer_addr() {
            return Some(socket.connect(&peer));
        }
        let port = local_address(socket).ok()?.port();
        let is_stalled = lock(&self.stalled).contains(&port);
        is_stalled.then(|| Err(Errno::ALREADY.into()))
    }

    /// The test must not start to listen meanwhile, or its server would be taken for a service.
    pub(in crate::intercept) fn plan(&self, address: SocketAddr, own: &dyn OwnPorts) -> Plan {
        let rules = self.scopes.current();
        // The caller sleeps meanwhile, and must not be taken to be idle.
        if let Some(broker) = rules.broker.upgrade() {
            broker.see_thread();
        }
        let endpoint = self.names.endpoint(address);
        let lead = |step| Plan::Lead(Route(step));
        let serve = |endpoint, expected| lead(Step::Serve(Connection::new(endpoint, expected)));
        if self.scopes.passes_through(&endpoint) {
            return match endpoint.ip() {
                Some(_) => Plan::Proceed,
                None => lead(Step::ByName(endpoint)),
            };
        }
        if endpoint.port == 0 {
            return Plan::Fail(Failure::REFUSED.to_error());
        }
        let owner = owner_of(&rules, &endpoint, address, own);
        if endpoint.port == dns::PORT && owner != Owner::Test {
            return serve(endpoint, Expectation::Anything);
        }
        match rules.admit(&endpoint, owner) {
            Admission::Pass if is_swept(&rules, &endpoint) => {
                serve(endpoint, Expectation::OwnServer)
            }
            Admission::Pass => Plan::Proceed,
            Admission::Serve(expectation) => serve(endpoint, expectation),
            Admission::Refuse(failure)
                if failure.delay.is_zero() && failure != Failure::NO_ANSWER =>
            {
                Plan::Fail(failure.to_error())
            }
            Admission::Refuse(failure) => lead(Step::Stall(failure)),
            Admission::Dial => {
                let dialing = self.dial(rules, endpoint);
                if owner != Owner::Outsider {
                    let _ = dialing.is_done.recv_timeout(HELD_CONNECT);
                }
                lead(Step::Await(dialing))
            }
        }
    }

    fn dial(&self, rules: Arc<Rules>, endpoint: Endpoint) -> Dialing {
        let (report, outcome) = oneshot::channel();
        let (done, is_done) = mpsc::channel();
        let target = endpoint.clone();
        self.spawn(async move {
            let start = Instant::now();
            let dialed = match Dialer::default().open(&target.real()).await {
                Ok(real) => Ok(Connection::to(target, real)),
                Err(error) => Err(Failure::new(&error, start.elapsed())),
            };
            let _ = report.send(dialed);
            drop(done);
        });
        Dialing {
            endpoint,
            calls: rules.count_calls(),
            rules,
            outcome,
            is_done,
        }
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        if let Some(runtime) = self.runtime.get() {
            runtime.spawn(task);
        }
    }

    /// Gives what the caller's own `connect` would, such as `EINPROGRESS`.
    pub(in crate::intercept) fn carry_out(
        self: &Arc<Self>,
        route: Route,
        socket: &Socket,
    ) -> io::Result<()> {
        let is_blocking = || fcntl_getfl(socket).map(|flags| !flags.contains(OFlags::NONBLOCK));
        match route.0 {
            Step::ByName(endpoint) => connect(socket, resolve(&endpoint)?),
            Step::Serve(connection) => self.lead(socket, connection),
            Step::Stall(failure) if failure == Failure::NO_ANSWER => {
                self.stall(socket, async |_stall| pending().await)
            }
            Step::Stall(failure) if is_blocking()? => Err(failure.to_error()),
            Step::Stall(failure) => self.stall(socket, async move |_stall| {
                tokio::time::sleep(failure.delay).await
            }),
            Step::Await(mut dialing) => {
                if is_blocking()? && socket.write_timeout()?.is_none() {
                    let _ = dialing.is_done.recv();
                } else {
                    let _ = dialing.is_done.recv_timeout(HELD_CONNECT);
                }
                let Ok(dialed) = dialing.outcome.try_recv() else {
                    return self.stall_for(socket, dialing);
                };
                let failure = dialed.as_ref().err().copied();
                dialing
                    .rules
                    .note(&dialing.endpoint, dialing.calls, failure);
                self.lead(socket, dialed.map_err(Failure::to_error)?)
            }
        }
    }

    fn lead(&self, socket: &Socket, connection: Connection) -> io::Result<()> {
        // The port is known only afterwards, and the listener must not look before then.
        let mut expected = lock(&self.expected);
        let result = connect(socket, self.listener);
        expected.insert(local_address(socket)?.port(), connection);
        result
    }

    /// Leaves the caller to its own timer while the real server is slow.
    fn stall_for(self: &Arc<Self>, socket: &Socket, dialing: Dialing) -> io::Result<()> {
        let Dialing {
            rules,
            endpoint,
            calls,
            outcome,
            ..
        } = dialing;
        rules.note(&endpoint, calls, Some(Failure::NO_ANSWER));
        let this = self.clone();
        self.stall(socket, move |stall| async move {
            match outcome.await {
                Ok(Ok(connection)) => {
                    if let Ok(stream) = stall.accept().await {
                        rules.note(&endpoint, calls, None);
                        let serving = this.dispatcher.clone();
                        tokio::spawn(serving.serve(acknowledging(stream), connection));
                    }
                }
                Ok(Err(failure)) => rules.note(&endpoint, calls, Some(failure)),
                Err(_) => {}
            }
        })
    }

    /// Keeps `socket` connecting for as long as `keep` has the stall.
    fn stall<F>(self: &Arc<Self>, socket: &Socket, keep: impl FnOnce(Stall) -> F) -> io::Result<()>
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let stall = Stall::new()?;
        let address = stall.address;
        let mut own = local_address(socket)?;
        if own.port() == 0 {
            socket.bind(&own.into())?;
            own = local_address(socket)?;
        }
        lock(&self.stalled).insert(own.port());
        let (this, keeping) = (self.clone(), keep(stall));
        self.spawn(async move {
            keeping.await;
            lock(&this.stalled).remove(&own.port());
        });
        connect(socket, address)
    }

    /// A connection that we did not lead here is closed.
    pub(super) async fn serve(self: Arc<Self>, stream: TcpStream) {
        let Ok(peer) = stream.peer_addr() else {
            return;
        };
        let Some(connection) = lock(&self.expected).remove(&peer.port()) else {
            return;
        };
        if connection.endpoint.port == dns::PORT {
            // It ends in an error when the client leaves.
            let _ = self.answer_queries(stream, &connection.endpoint).await;
        } else {
            let dispatcher = self.dispatcher.clone();
            dispatcher.serve(acknowledging(stream), connection).await;
        }
    }

    /// Over TCP, each DNS packet has its length in front.
    async fn answer_queries(&self, mut stream: TcpStream, server: &Endpoint) -> io::Result<()> {
        loop {
            let mut packet = vec![0; stream.read_u16().await?.into()];
            stream.read_exact(&mut packet).await?;
            let (names, server) = (self.names.clone(), server.clone());
            let answer = move || names.answer(&packet, &server, u16::MAX.into());
            let reply = tokio::task::spawn_blocking(answer).await?;
            let reply = reply.ok_or(io::ErrorKind::InvalidData)?;
            let length = (reply.len() as u16).to_be_bytes();
            stream.write_all(&[&length[..], &reply].concat()).await?;
        }
    }
}

/// Whether a sweep looks into the calls to one of the test's own servers. Our listeners have theirs.
fn is_swept(rules: &Rules, endpoint: &Endpoint) -> bool {
    let is_asked = rules
        .broker
        .upgrade()
        .is_some_and(|own| own.sweeps_own_servers());
    is_asked
        && endpoint.port != dns::PORT
        && !crate::net::is_own_listener(&endpoint.host, endpoint.port)
}

/// Finding out takes milliseconds, so it is skipped where it would change nothing.
fn owner_of(rules: &Rules, endpoint: &Endpoint, address: SocketAddr, own: &dyn OwnPorts) -> Owner {
    let may_be_own = endpoint.ip().is_some() && own.may_listen_on(endpoint.port);
    let is_service = !endpoint.is_loopback() || rules.is_recorded(endpoint);
    if is_service && !may_be_own {
        return Owner::Outsider;
    }
    match own.owner_of(address) {
        Owner::Nobody | Owner::Picked if !endpoint.is_loopback() => Owner::Outsider,
        owner => owner,
    }
}
