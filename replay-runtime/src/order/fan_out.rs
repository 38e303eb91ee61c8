//! Finding the calls of tasks that ran side by side, although their calls never overlapped.
//!
//! Tasks that share a lock or a small pool make their calls one at a time, in an order that is
//! chance. All that shows of them is that they end one after another.

/// How many times the number of tasks must fall. Once is any task that ends.
const LEAST_FALLS: usize = 2;

/// A connection from the test to a server of its own has a task at each end.
const TASKS_OF_A_CONNECTION: usize = 2;

/// What the test's tasks were doing at one call.
#[derive(Clone, Copy)]
pub(crate) struct Sample {
    /// It falls when a task ends, unless that has only served a connection.
    pub(crate) tasks: usize,
    /// There are at least two more tasks than connections.
    pub(crate) is_crowded: bool,
    /// How many connections the test has made to servers of its own.
    pub(crate) own_connections: usize,
    /// How often the test's own thread had gone to sleep, unless that thread made the call.
    pub(crate) sleeps: Option<u64>,
}

/// For each call, whether it was made during a fan-out. `at_the_end` is the number of tasks once
/// the test is over.
pub(crate) fn fanned_out(calls: &[Sample], at_the_end: usize) -> Vec<bool> {
    let (adjusted, at_the_end) = without_own_connections(calls, at_the_end);
    let calls = &adjusted[..];
    let mut counts = Vec::from_iter(calls.iter().map(|own| own.tasks));
    counts.extend(without_last_task(calls, at_the_end));
    let mut is_fanned_out = vec![false; calls.len()];
    let mut start = 0;
    for run in counts.chunk_by(|one, next| next <= one) {
        let falls = run.windows(2).filter(|pair| pair[1] < pair[0]).count();
        let mut level = run[run.len() - 1];
        let is_cut_off = falls == 1 && is_followed_at_once(calls, start + run.len());
        level -= usize::from(is_cut_off);
        if falls >= LEAST_FALLS || is_cut_off {
            let is_above = |count: &&usize| **count > level;
            let first = start - counts[..start].iter().rev().take_while(is_above).count();
            let last = start + run.iter().take_while(is_above).count();
            is_fanned_out[first..last].fill(true);
        }
        start += run.len();
    }
    is_fanned_out
}

/// The counts as if the tasks of a connection to the test's own server never ended. A test that
/// makes a new one for each request would otherwise seem to have tasks that end one after another.
fn without_own_connections(calls: &[Sample], at_the_end: usize) -> (Vec<Sample>, usize) {
    let (mut added, mut serving, mut before) = (0, 0, None::<&Sample>);
    let mut adjusted = Vec::with_capacity(calls.len());
    for call in calls {
        if call.own_connections > before.map_or(0, |own| own.own_connections) {
            added += TASKS_OF_A_CONNECTION;
            serving = TASKS_OF_A_CONNECTION;
        } else if let Some(before) = before {
            let ended = before.tasks.saturating_sub(call.tasks).min(serving);
            serving -= ended;
            added += ended;
        }
        let tasks = call.tasks + added;
        adjusted.push(Sample { tasks, ..*call });
        before = Some(call);
    }
    (adjusted, at_the_end + added)
}

/// Whether the calls before `end` are those of two tasks, and others were spawned as soon as the
/// second had ended. Its end then shows in no count, but the start of both does.
fn is_followed_at_once(calls: &[Sample], end: usize) -> bool {
    let Some(calls) = calls.get(..end).filter(|_| end < calls.len()) else {
        return false;
    };
    let last = calls[end - 1].tasks;
    let mut earlier = calls.iter().rev().skip_while(|own| own.tasks == last);
    let before_both = earlier
        .find(|own| own.tasks <= last)
        .map_or(0, |own| own.tasks);
    before_both < last && without_last_task(calls, before_both).is_some()
}

/// The number of tasks after the last call, if the last of several tasks has made it. The number
/// at the end says little: tasks that the test had all along end with it.
fn without_last_task(calls: &[Sample], at_the_end: usize) -> Option<usize> {
    let last = calls.last()?.tasks;
    let fall = calls.iter().rposition(|own| own.tasks != last)?;
    // Sequential code would have woken the test's own thread between two calls.
    let is_unattended =
        |pair: &[Sample]| pair[0].sleeps.is_some() && pair[0].sleeps == pair[1].sleeps;
    let mut before = calls[..=fall]
        .windows(2)
        .rev()
        .take_while(|pair| pair[0].tasks > last);
    let after = &calls[fall + 1..];
    let has_sign = before.any(is_unattended)
        || (calls[fall].is_crowded && (after.len() > 1 || at_the_end < last));
    let is_fan_out =
        calls[fall].tasks == last + 1 && has_sign && after.windows(2).all(is_unattended);
    last.checked_sub(1).filter(|_| is_fan_out)
}
