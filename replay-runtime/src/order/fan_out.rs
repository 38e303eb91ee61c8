//! Finding the calls of tasks that ran in parallel, although their calls never overlapped.
//!
//! Tasks that share a lock or a small pool make their calls one at a time, in an order that is
//! chance. All that shows of them is that they end one after another.

/// How many times the number of tasks must fall. Once is any task that ends.
const LEAST_FALLS: usize = 2;

/// What is known of one call.
#[derive(Clone, Copy)]
pub(crate) struct Sample {
    /// How many tasks the test had.
    pub(crate) tasks: usize,
    /// How often the test's own thread had gone to sleep, unless that thread made the call.
    pub(crate) sleeps: Option<u64>,
    /// Another call was queued behind it on its connection. Tasks that share one get their answers
    /// together, and so end together.
    pub(crate) is_pipelined: bool,
}

/// For each call, whether it was made during a fan-out. `at_the_end` is the number of tasks once
/// the test is over.
pub(crate) fn fanned_out(calls: &[Sample], at_the_end: usize) -> Vec<bool> {
    let at_the_end = at_the_end.min(without_last_task(calls).unwrap_or(usize::MAX));
    let counts = Vec::from_iter(calls.iter().map(|own| own.tasks).chain([at_the_end]));
    let mut is_fanned_out = vec![false; calls.len()];
    let mut start = 0;
    for run in counts.chunk_by(|one, next| next <= one) {
        let mut levels = run.to_vec();
        levels.dedup();
        let end = start + run.len();
        let shares_connection = |lowest: usize| {
            let mut own = calls.iter().take(end).skip(start);
            own.any(|call| call.is_pipelined && call.tasks >= lowest + LEAST_FALLS)
        };
        if let [.., above, lowest] = levels[..]
            && (levels.len() > LEAST_FALLS || shares_connection(lowest))
        {
            // When a test is over, tasks end that it had all along.
            let floor = if end == counts.len() {
                above - 1
            } else {
                lowest
            };
            let is_above = |count: &&usize| **count > floor;
            let first = start - counts[..start].iter().rev().take_while(is_above).count();
            let last = start + run.iter().take_while(is_above).count();
            is_fanned_out[first..last].fill(true);
        }
        start = end;
    }
    is_fanned_out
}

/// The number of tasks after the last call, if the last of several tasks has made it. The number
/// at the end can't show that: a pool has tasks of its own that come and go.
fn without_last_task(calls: &[Sample]) -> Option<usize> {
    let last = calls.last()?.tasks;
    let fall = calls.iter().rposition(|own| own.tasks != last)?;
    let is_unattended =
        |pair: &[Sample]| pair[0].sleeps.is_some() && pair[0].sleeps == pair[1].sleeps;
    let mut before = calls[..=fall]
        .windows(2)
        .rev()
        .take_while(|pair| pair[0].tasks > last);
    let is_fan_out = calls[fall].tasks == last + 1
        && before.any(is_unattended)
        && calls[fall + 1..].windows(2).all(is_unattended);
    last.checked_sub(1).filter(|_| is_fan_out)
}
