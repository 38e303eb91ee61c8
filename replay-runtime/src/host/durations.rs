//! Every wait in real time, with its reason. Those that keep calls in order are [`Timer`]s.

// Most belong to one feature.
#![cfg_attr(
    not(all(
        unix,
        feature = "intercept",
        feature = "postgres",
        feature = "websocket"
    )),
    allow(dead_code)
)]

use std::time::Duration;

use crate::order::Timer;

/// How long replay waits for a caller to give up where it gave up while recording.
pub(crate) const GIVE_UP: Duration = Timer::GiveUp.duration();

/// How long a recording waits for a database session of its own. A pooler may have none left.
#[cfg(feature = "postgres")]
pub(crate) const SECOND_SESSION: Duration = Duration::from_secs(2);

/// How long an answer waits for a thread of the test that is ready to run.
pub(super) const BUSY_THREAD: Duration = Duration::from_secs(2);

/// The CPU time after which such a thread is taken to have other work than reacting to an answer.
pub(super) const BUSY_THREAD_CPU: Duration = Duration::from_millis(50);

/// How often such a thread is looked at.
pub(super) const THREAD_POLL: Duration = Duration::from_micros(500);

/// How long a runtime's workers have to show themselves.
pub(super) const WORKER_SEARCH: Duration = Duration::from_millis(250);

/// How long a call waits for the tasks that make the same call to other servers on random ports.
pub(crate) const OTHER_SERVERS: Duration = Duration::from_secs(2);

/// How long all of a Postgres server's sessions wait for their turns before one is answered anyway.
/// The statement that they wait for may need one of their connections.
pub(crate) const STARVED_POOL: Duration = Duration::from_millis(250);

/// An answer that took this long while its client sent more may have outlasted a deadline.
pub(crate) const OUTLASTED: Duration = Duration::from_millis(100);
/// A caller that drops an early call after this long has given up on our hold.
pub(crate) const NOTICED_HOLD: Duration = Duration::from_millis(50);

/// How long a live head waits for its body to end. The caller may never read that body.
pub(crate) const READ_AHEAD: Duration = Duration::from_millis(250);

/// A gRPC request that has not ended after this long may be waiting for a reply.
pub(crate) const GRPC_REQUEST: Duration = Duration::from_millis(100);

/// How long a live gRPC answer waits for its server to say what its fields are called.
pub(crate) const REFLECTION: Duration = Duration::from_secs(2);

/// How long a gRPC request has to end if it was not recorded as waiting for a reply.
pub(crate) const GRPC_RECORDED_REQUEST: Duration = Duration::from_secs(5);

/// How long a listener holds a live event to see whether the stream ends with it. A client may
/// leave once it has its last event, and the end would then be recorded only sometimes.
pub(crate) const LOOKAHEAD: Duration = Duration::from_millis(20);

/// How long a listener pauses a live stream where the old cassette ends, so that its client can
/// leave there again. It is short, since a client that reads on may take a pause for the end.
pub(crate) const SAME_POINT: Duration = Duration::from_millis(100);

/// How long a listener waits for each chunk that the old cassette has, once its client has left.
pub(crate) const CATCH_UP: Duration = Duration::from_millis(500);

/// A listener's client that stays this long on a live stream may be waiting for its own timer, and
/// [`LINGER`] would be too short for it.
pub(crate) const WAITING: Duration = Duration::from_secs(1);

/// Replaces [`WAITING`] where the old cassette does not take the client to be waiting.
pub(crate) const WAITING_AGAIN: Duration = Duration::from_millis(1750);

/// How long hyper has to write a body before it fails, as it then drops what it has not written.
pub(crate) const FLUSH: Duration = Duration::from_millis(20);

/// How long an incomplete stream stays open after its last event. A listener can't tell a client
/// that had left from one that was still waiting, and that one must be able to give up again.
pub(crate) const LINGER: Duration = Duration::from_secs(2);

/// How long a listener stays silent so that a client's own timer fires. Many are set to 30 seconds.
pub(crate) const SILENCE: Duration = Duration::from_secs(35);

/// How long a sweep holds a call to the test's own server. A call that begins meanwhile is not made
/// by that server.
pub(crate) const OWN_SERVER_HOLD: Duration = Duration::from_millis(25);

/// How long a listener stays silent for an injected timeout, unless the sweep says otherwise.
pub(crate) const INJECTED_SILENCE: Duration = Duration::from_secs(1);

/// How long a WebSocket's broken connection is kept from its client. A server that runs in the test
/// ends together with that client, and the break would then be recorded only sometimes.
pub(crate) const PARTING: Duration = Duration::from_millis(50);

/// How long the end of a run waits for what clients have already sent. A thread may never stop
/// sending, and a server may never answer.
pub(crate) const BACKLOG: Duration = Duration::from_secs(5);

/// How often it looks whether that has been dealt with.
pub(crate) const BACKLOG_POLL: Duration = Duration::from_millis(1);

/// How long to wait after a failed accept, which mostly means that file descriptors have run out.
pub(crate) const ACCEPT_BACKOFF: Duration = Duration::from_millis(10);

/// How long one of a host's addresses has to answer before the next is tried beside it.
pub(crate) const NEXT_ADDRESS: Duration = Duration::from_millis(300);

/// How long before and after now a certificate of ours is valid. Apple's platforms refuse one that
/// is valid for much longer.
pub(crate) const CERTIFICATE_VALIDITY: Duration = Duration::from_secs(180 * 24 * 60 * 60);

/// How long a client's `connect` is held for the real one, so that it gets the same error. After
/// that its own timer must be able to fire.
pub(crate) const HELD_CONNECT: Duration = Duration::from_millis(500);

/// A loopback connection that takes this long has found its listener's queue full.
pub(crate) const FULL_QUEUE: Duration = Duration::from_millis(50);

/// How long a real name server has to answer. Resolvers wait as long.
pub(crate) const NAME_SERVER: Duration = Duration::from_secs(5);

/// How much longer than its handshake a server may take to refuse a client with no certificate.
pub(crate) const LATE_ALERT: Duration = Duration::from_millis(250);

/// How long a client of a server that the cassette does not know may stay silent in replay, before
/// it counts as waiting for that server to speak.
pub(crate) const FIRST_BYTES: Duration = Duration::from_secs(5);

/// Replaces [`FIRST_BYTES`] while a recorded function runs, since it may speak any protocol.
pub(crate) const FIRST_BYTES_OF_A_FUNCTION: Duration = Duration::from_millis(250);

/// A silent loopback connection that is closed within this time has only checked for a listener.
pub(crate) const PORT_CHECK: Duration = Duration::from_secs(1);

/// How long a call may take before its caller's paused clock moves on by as much.
pub(crate) const PAUSED_STEP: Duration = Duration::from_secs(1);

/// How long a paused clock is still held once a listener has nothing to send, unless the client
/// closes the connection first.
pub(crate) const PAUSED_IDLE: Duration = Duration::from_millis(100);

/// How long a rehearsal may take, beyond four times as long as its recording did.
pub(crate) const REHEARSAL_GRACE: Duration = Duration::from_secs(60);

/// How much later than its recording the first rehearsal is, so that whole seconds differ.
pub(crate) const REHEARSAL_DELAY: Duration = Duration::from_secs(1);

/// How far the clock is moved on for a proof. The weekday, the hour and the minute all change.
pub(crate) const NEXT_YEAR: Duration = Duration::from_secs(((400 * 24 + 13) * 60 + 37) * 60 + 11);

/// How often a test's own process looks whether the one that started it is still there.
pub(crate) const PARENT_CHECK: Duration = Duration::from_secs(1);

/// How long `verify` keeps a client polling for a job that had ended when it was recorded.
pub(crate) const SLOW_JOB: Duration = Duration::from_secs(120);

/// How often an intercepted process looks for adopted daemons that have ended.
#[cfg(all(feature = "intercept", target_os = "linux"))]
pub(crate) const ORPHAN_CHECK: Duration = Duration::from_millis(50);

/// How long a live client has to leave before it is greeted, if it only checks for a listener.
pub(crate) const QUICK_PORT_CHECK: Duration = Duration::from_millis(50);

/// How long a client must be silent in replay before it is greeted, where it is not certain that
/// its server speaks first.
pub(crate) const BEFORE_GREETING: Duration = Duration::from_millis(250);
