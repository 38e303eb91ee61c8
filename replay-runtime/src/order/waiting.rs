//! Who waits, what for, and for how long.

use std::time::Duration;

/// A moment, counted from the start of the run.
pub(crate) type Time = Duration;

/// Every reason for which the scheduler sets a deadline.
#[derive(Clone, Copy)]
pub(crate) enum Timer {
    /// For calls that were over before this one began, and have not been made. On a busy machine,
    /// concurrent code may look sequential.
    EarlierCalls,
    /// For a call that must come before this one, counted from the last call that was made.
    /// Running out is a miss.
    RequiredCall,
    /// For the answers on their way to be given, before a hurried one looks again.
    Hurried,
    /// For the steps before an answer, counted from the last one that happened. The code may now
    /// make its calls one by one, so running out is no fault.
    Turn,
    /// For the steps before a later message of a stream, which must not come before its cause.
    PushTurn,
    /// For a caller to react to its answer before another gets one, if its threads can't be seen.
    Reaction,
    /// For that reaction while recording. It is longer, so that whatever a caller does within
    /// replay's pause has been recorded.
    LiveReaction,
    /// For a client that has connected to make its call.
    Connection,
    /// For an answer to be polled when it is next in the queue. Its future may have been set aside.
    Unpolled,
    /// For a caller to give up as it did while recording, before it gets an equal call's answer.
    EqualCall,
    /// For a caller to give up as it did while recording, before its call fails.
    GiveUp,
}

impl Timer {
    pub(crate) const fn duration(self) -> Duration {
        Duration::from_millis(match self {
            Self::Hurried => 1,
            Self::Reaction => 15,
            Self::LiveReaction => 30,
            Self::EarlierCalls | Self::Connection | Self::Unpolled => 250,
            Self::RequiredCall => 1_000,
            Self::Turn | Self::EqualCall => 2_000,
            Self::PushTurn => 10_000,
            Self::GiveUp => 60_000,
        })
    }
}

/// Names a call from its beginning until its answer is dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CallId(pub(super) u64);

/// Code of one lane never runs in parallel: a lane is a task, or a thread with all its tasks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Lane(pub(crate) u64);

/// What is known of the code that polls an answer.
#[derive(Clone, Copy)]
pub(crate) struct Task {
    pub(crate) lane: Lane,
    /// It runs on the test's own runtime, which has one thread.
    pub(crate) is_single_threaded: bool,
    /// Its runtime has spawned tasks.
    pub(crate) has_others: bool,
}

/// What a task must do for its answer. After all but `Release`, it polls again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Next {
    /// Give the answer.
    Release,
    /// Sleep until this deadline, or until the scheduler wakes the call.
    Sleep(Time),
    /// Let the rest of the lane run.
    Yield,
    /// Wait until none of the test's threads has work to do, and report that the watch has ended.
    Watch,
}
