//! Every wall-clock rule, with its reason.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

pub(crate) use super::sleep::sleep;
use crate::broker::{Timer, Wait};

/// How long replay waits for a caller to give up where it gave up while recording.
const GIVE_UP: Duration = Duration::from_secs(60);

/// The machine's clock, as the broker's [`Timer`].
pub(crate) struct WallClock;

impl Timer for WallClock {
    fn limit(&self, wait: Wait) -> Duration {
        match wait {
            Wait::GiveUp => GIVE_UP,
        }
    }

    fn sleep(&self, duration: Duration) -> BoxFuture<'static, ()> {
        sleep(duration).boxed()
    }
}
