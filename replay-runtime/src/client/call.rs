//! Recording the result of any function.

use std::any::Any;
use std::fmt::Display;
use std::future::poll_fn;
use std::panic::{self, AssertUnwindSafe};
use std::task::Poll;

use futures_util::{FutureExt, StreamExt, TryStreamExt, stream};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::arguments::Arguments;
use super::{Chunks, exact, some_nulls};
use crate::broker::{Answer, Broker, LiveCall, Mode, Route};
use crate::exchange::{
    Error, ErrorKind, Request, Response, ResponseChunk, TransportError, TransportErrorKind, shorten,
};
use crate::harness::{LiveFunction, no_broker, panic_message};
use crate::protocol::function;
use crate::syntax::action::FieldAction;
use crate::syntax::json;
use crate::syntax::too_deep;
use crate::values::placeholder::redacted;

const UNREADABLE: &str = "its result can't be read back from its own JSON. Look for a NaN, an \
                          infinity, or a field that `drop`, `keep` or serde leaves out";
const SOME_IS_LOST: &str = "its result holds a `Some` that JSON writes as null, such as \
                            `Some(None)`, which would come back as `None`. Return an enum or a \
                            `Result` in place of the outer `Option`";
const TYPE_CHANGED: &str =
    "its result does not fit its type. If the type has changed, record again with RECORD=1";
const PLACEHOLDER_REFUSED: &str = "If the type refuses a secret's placeholder, make that field a \
                                   `String`, or name it in `public` if it is no secret";

/// Records the result of `real`, matched by `name` and `args`. In replay `real` is not run.
///
/// The result passes through JSON in every mode, so the caller sees the same value in each.
///
/// ```
/// # fn test() {
/// let started = replay_runtime::call("now", &(), std::time::SystemTime::now);
/// # }
/// ```
///
/// # Panics
///
/// With the report of a miss or another fault, and outside a test with a cassette.
#[track_caller]
pub fn call<T>(name: &str, args: &(impl Serialize + ?Sized), real: impl FnOnce() -> T) -> T
where
    T: Serialize + DeserializeOwned,
{
    call_encoded(name, Arguments::of(args), real)
}

/// Like [`call`], for a future. In replay it is never polled.
///
/// ```no_run
/// # async fn fetch_price(_item: &str) -> u32 { 250 }
/// # async fn test() {
/// let price: u32 = replay_runtime::call_async("price", "tea", fetch_price("tea")).await;
/// # }
/// ```
pub fn call_async<T, A, F>(name: &str, args: &A, real: F) -> impl Future<Output = T> + use<T, A, F>
where
    T: Serialize + DeserializeOwned,
    A: Serialize + ?Sized,
    F: Future<Output = T>,
{
    let name = name.to_owned();
    let args = Arguments::of(args);
    async move { call_encoded_async(&name, args, real).await }
}

#[track_caller]
pub(super) fn call_encoded<T>(
    name: &str,
    args: serde_json::Result<Arguments>,
    real: impl FnOnce() -> T,
) -> T
where
    T: Serialize + DeserializeOwned,
{
    let (call, route) = or_panic(FunctionCall::begin(name, args, can_fail::<T>));
    let answer = match route {
        Route::Replay(playback) => playback.into_blocking_answer(),
        Route::Live(live_call) => {
            let _running = LiveFunction::start();
            let entered = call.broker.nested().enter();
            let result = panic::catch_unwind(AssertUnwindSafe(real));
            drop(entered);
            match result {
                Ok(value) => or_panic(call.submit(live_call, &value)),
                Err(payload) => record_panic(live_call, payload),
            }
        }
    };
    let chunks = or_panic(Chunks(answer).collect());
    or_panic(call.decode(chunks))
}

pub(super) async fn call_encoded_async<T>(
    name: &str,
    args: serde_json::Result<Arguments>,
    real: impl Future<Output = T>,
) -> T
where
    T: Serialize + DeserializeOwned,
{
    let (call, route) = or_panic(FunctionCall::begin(name, args, can_fail::<T>));
    let answer = match route {
        Route::Replay(playback) => playback.into_answer(),
        Route::Live(live_call) => {
            let _running = LiveFunction::start();
            let mut real = call.broker.nested().bind_future(real);
            let caught = poll_fn(|context| {
                match panic::catch_unwind(AssertUnwindSafe(|| real.poll_unpin(context))) {
                    Ok(poll) => poll.map(Ok),
                    Err(payload) => Poll::Ready(Err(payload)),
                }
            });
            match caught.await {
                Ok(value) => or_panic(call.submit(live_call.spaced(), &value)),
                Err(payload) => record_panic(live_call, payload),
            }
        }
    };
    let chunks = or_panic(answer.try_collect().await);
    or_panic(call.decode(chunks))
}

/// Stores a panic as the call's failure, so that replay panics with the same message, and lets it
/// go on.
fn record_panic(live_call: Box<LiveCall>, payload: Box<dyn Any + Send>) -> ! {
    let failure = TransportError::new(TransportErrorKind::Other, panic_message(&*payload));
    Chunks(live_call.answer(stream::iter([Err(failure)]).boxed())).for_each(drop);
    panic::resume_unwind(payload)
}

/// One call to a function, on its way through the broker.
struct FunctionCall {
    broker: Broker,
    request: Request,
    /// The result comes from the real function, and not from the cassette.
    is_live: bool,
}

impl FunctionCall {
    fn begin(
        name: &str,
        args: serde_json::Result<Arguments>,
        can_fail: fn() -> bool,
    ) -> Result<(Self, Route), Error> {
        let broker = Broker::current().ok_or_else(|| no_broker("this `call`"))?;
        let mut call = Self {
            broker,
            request: Request::new(function::NAME, name, ""),
            is_live: false,
        };
        let args =
            args.map_err(|error| call.unfit("its arguments can't be written as JSON", &error))?;
        args.add_to(&mut call.request);
        call.broker.spare_unless(&call.request, can_fail);
        let route = call.broker.route(&call.request)?;
        call.is_live = matches!(route, Route::Live(_)) && call.broker.mode() != Mode::Verify;
        Ok((call, route))
    }

    fn submit<T: Serialize + DeserializeOwned>(
        &self,
        live_call: Box<LiveCall>,
        value: &T,
    ) -> Result<Answer, Error> {
        let written = serde_json::to_vec(value)
            .map_err(|error| self.unfit("its result can't be written as JSON", &error))?;
        if let Some(path) = some_nulls::first_lost(value, &written) {
            return Err(self.unfit(SOME_IS_LOST, &format!("at {path}")));
        }
        // Sorted, so that a `HashMap` gives the same file every time.
        let sorted = json::canonical(&written, &mut |_| FieldAction::Keep);
        let sorted = sorted.map_err(|_| self.broker.fault_in(&self.request, &too_deep()))?;
        live_call.read_back_with(read_redacted::<T>);
        Ok(live_call.answer(stream::iter([Ok(ResponseChunk::data(sorted))]).boxed()))
    }

    fn decode<T: DeserializeOwned>(&self, chunks: Vec<ResponseChunk>) -> Result<T, Error> {
        let body = chunks
            .into_iter()
            .fold(Response::new(), Response::with)
            .body();
        exact::from_slice(&body).map_err(|error| {
            let problem = if self.is_live {
                UNREADABLE.to_owned()
            } else if redacted::plain_in(&body).is_empty() {
                TYPE_CHANGED.to_owned()
            } else {
                format!("{TYPE_CHANGED}. {PLACEHOLDER_REFUSED}")
            };
            self.unfit(&problem, &error)
        })
    }

    fn unfit(&self, problem: &str, cause: &dyn Display) -> Error {
        // serde quotes the value that it could not read, which may be a secret.
        let cause = cause.to_string();
        let unquoted: Vec<_> = cause.split('"').step_by(2).collect();
        let cause = shorten(&self.broker.mask(&unquoted.join("\"…\"")), 300);
        let error =
            Error::new(ErrorKind::Serde, format!("call failed: {problem}")).with_detail(cause);
        self.broker.fault_in(&self.request, &error)
    }
}

/// Whether `T` is a `Result` whose error can be built from a message.
fn can_fail<T: DeserializeOwned>() -> bool {
    let failure = function::failure("connection refused").body();
    // A map or a `Value` would take any object.
    exact::from_slice::<T>(&failure).is_ok() && exact::from_slice::<T>(b"{}").is_err()
}

fn read_redacted<T: DeserializeOwned>(body: &[u8]) -> Result<(), Error> {
    exact::from_slice::<T>(body).map(drop).map_err(|cause| {
        let headline = "call failed: its result's type refuses a secret's placeholder, so it would \
                        not replay. Nothing was written";
        let detail = format!(
            "{}\n  Make that field a `String`, or name it in `public` if it is no secret.",
            shorten(&cause.to_string(), 300)
        );
        Error::new(ErrorKind::Serde, headline).with_detail(detail)
    })
}

#[track_caller]
fn or_panic<T>(result: Result<T, Error>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
