//! Every wall-clock rule, with its reason.

use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::sleep::sleep;
use super::tasks;
use super::timer::{Lane, Timer, Wait};

/// How long replay waits for a caller to give up where it gave up while recording.
pub(crate) const GIVE_UP: Duration = Duration::from_secs(60);

/// How long a replayed answer waits, with nothing happening, for what came before it. The code may
/// now make its calls one by one, so this is no fault.
const ANSWER: Duration = Duration::from_secs(2);

/// The same for a later message of a stream, which must not come before its cause.
const PUSH: Duration = Duration::from_secs(10);

/// The same, once in a run, for calls that were over before this one began. On a busy machine,
/// concurrent code may look sequential.
const STRAGGLER: Duration = Duration::from_millis(250);

/// How long a caller on another thread has to act on its answer before the next caller gets one.
/// It may be in another process, or on a thread that we know nothing of.
const REACTION: Duration = Duration::from_millis(15);

/// The same while recording.
const LIVE_REACTION: Duration = Duration::from_millis(30);

/// How long an answer then waits for a thread of the test that is ready to run.
const IDLE: Duration = Duration::from_secs(2);

/// The CPU time after which such a thread is taken to have other work than acting on an answer.
const WORK: Duration = Duration::from_millis(50);

/// How long all of a Postgres server's sessions wait for their turns before one is answered anyway.
/// The statement that they wait for may need one of their connections.
#[cfg(feature = "postgres")]
pub(crate) const STARVED_POOL: Duration = Duration::from_millis(250);

/// How long a live head waits for its body to end. The caller may never read that body.
#[cfg(feature = "_http")]
pub(crate) const READ_AHEAD: Duration = Duration::from_millis(250);

/// A gRPC request that has not ended after this long may be waiting for a reply.
#[cfg(feature = "_grpc")]
pub(crate) const GRPC_REQUEST: Duration = Duration::from_millis(100);

/// The same for a request that was not recorded as waiting for one.
#[cfg(feature = "_grpc")]
pub(crate) const GRPC_RECORDED_REQUEST: Duration = Duration::from_secs(5);

/// How long a listener holds a live event to see whether the stream ends with it. A client may
/// leave once it has its last event, and the end would then be recorded only sometimes.
#[cfg(feature = "_listener")]
pub(crate) const LOOKAHEAD: Duration = Duration::from_millis(20);

/// How long a listener pauses a live stream where the old cassette ends, so that its client can
/// leave there again. It is short, since a client that reads on may take a pause for the end.
#[cfg(feature = "_http")]
pub(crate) const SAME_POINT: Duration = Duration::from_millis(100);

/// How long a listener waits for each chunk that the old cassette has, once its client has left.
#[cfg(feature = "_listener")]
pub(crate) const CATCH_UP: Duration = Duration::from_millis(500);

/// A listener's client that stays this long on a live stream may be waiting for its own timer, and
/// [`LINGER`] would be too short for it.
#[cfg(feature = "_listener")]
pub(crate) const WAITING: Duration = Duration::from_secs(1);

/// The same for a client that the old cassette does not take to be waiting.
#[cfg(feature = "_listener")]
pub(crate) const WAITING_AGAIN: Duration = Duration::from_millis(1750);

/// How long hyper has to write a body before it fails, as it then drops what it has not written.
#[cfg(feature = "_listener")]
pub(crate) const FLUSH: Duration = Duration::from_millis(20);

/// How long an incomplete stream stays open after its last event. A listener can't tell a client
/// that had left from one that was still waiting, and that one must be able to give up again.
#[cfg(feature = "_listener")]
pub(crate) const LINGER: Duration = Duration::from_secs(2);

/// How long a listener stays silent so that a client's own timer fires. Many are set to 30 seconds.
#[cfg(any(feature = "_listener", feature = "redis"))]
pub(crate) const SILENCE: Duration = Duration::from_secs(35);

/// The same for a timeout that `cargo cassette faults` injects, which it does for every call.
#[cfg(feature = "_listener")]
pub(crate) const INJECTED_SILENCE: Duration = Duration::from_secs(1);

/// How long a WebSocket's broken connection is kept from its client. A server that runs in the test
/// ends together with that client, and the break would then be recorded only sometimes.
#[cfg(feature = "websocket")]
pub(crate) const PARTING: Duration = Duration::from_millis(50);

/// How long the end of a run waits for what clients have already sent. A thread may never stop
/// sending, and a server may never answer.
#[cfg(any(feature = "redis", feature = "websocket"))]
pub(crate) const BACKLOG: Duration = Duration::from_secs(5);

/// How often it looks whether that has been dealt with.
#[cfg(any(feature = "redis", feature = "websocket"))]
pub(crate) const BACKLOG_POLL: Duration = Duration::from_millis(1);

/// How long to wait after a failed accept, which mostly means that file descriptors have run out.
#[cfg(feature = "_net")]
pub(crate) const ACCEPT_BACKOFF: Duration = Duration::from_millis(10);

/// How long one of a host's addresses has to answer before the next is tried beside it.
#[cfg(feature = "_net")]
pub(crate) const NEXT_ADDRESS: Duration = Duration::from_millis(300);

/// How long before and after now a certificate of ours is valid. Apple's platforms refuse one that
/// is valid for much longer.
#[cfg(all(feature = "_authority", any(feature = "aws-lc-rs", feature = "ring")))]
pub(crate) const CERTIFICATE_VALIDITY: Duration = Duration::from_secs(180 * 24 * 60 * 60);

/// How long an intercepted client may stay silent before it counts as waiting for the server.
#[cfg(feature = "intercept")]
pub(crate) const FIRST_BYTES: Duration = Duration::from_secs(5);

/// The same while a recorded function runs, whose connections may speak any protocol.
#[cfg(feature = "intercept")]
pub(crate) const FIRST_BYTES_OF_A_FUNCTION: Duration = Duration::from_millis(250);

/// A silent loopback connection that is closed within this time has only checked for a listener.
#[cfg(feature = "intercept")]
pub(crate) const PORT_CHECK: Duration = Duration::from_secs(1);

/// How long a call may take before its caller's paused clock moves on by as much.
#[cfg(feature = "proxy")]
pub(crate) const PAUSED_STEP: Duration = Duration::from_secs(1);

/// How long a paused clock is still held once a listener has nothing to send, unless the client
/// closes the connection first.
#[cfg(feature = "proxy")]
pub(crate) const PAUSED_IDLE: Duration = Duration::from_millis(100);

/// The machine's clock, as the broker's [`Timer`].
pub(crate) struct WallClock;

impl Timer for WallClock {
    fn limit(&self, wait: Wait) -> Duration {
        match wait {
            Wait::GiveUp => GIVE_UP,
            Wait::Answer => ANSWER,
            Wait::Push => PUSH,
            Wait::Straggler => STRAGGLER,
            Wait::Reaction => REACTION,
            Wait::LiveReaction => LIVE_REACTION,
            Wait::Idle => IDLE,
            Wait::Work => WORK,
            #[cfg(feature = "_http")]
            Wait::Rivals => ANSWER,
        }
    }

    fn now(&self) -> Instant {
        Instant::now()
    }

    fn sleep(&self, duration: Duration) -> BoxFuture<'static, ()> {
        sleep(duration).boxed()
    }

    fn lane(&self) -> Lane {
        tasks::lane()
    }

    fn let_others_run(&self) -> BoxFuture<'static, ()> {
        tasks::let_others_run().boxed()
    }

    fn tasks_take_turns(&self) -> bool {
        tasks::tasks_take_turns()
    }

    fn has_tasks(&self) -> bool {
        tasks::has_tasks()
    }

    fn may_block(&self) -> bool {
        tasks::may_block()
    }
}

/// The output of `future`, unless it is still pending after `duration` of real time.
#[cfg(any(feature = "_http", feature = "postgres"))]
pub(crate) async fn timeout<F: Future>(duration: Duration, future: F) -> Option<F::Output> {
    use std::pin::pin;

    use futures_util::future::{Either, select};

    // The timer starts only if the future has to wait.
    let timer = async { sleep(duration).await };
    match select(pin!(future), pin!(timer)).await {
        Either::Left((output, _)) => Some(output),
        Either::Right(_) => None,
    }
}
