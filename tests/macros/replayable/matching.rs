//! How arguments are stored and matched.

use std::collections::BTreeMap;
use std::time::Instant;

use replay_runtime::{ErrorKind, MemoryStore, Mode, replayable};

use super::{in_both_modes, real, run};

#[replayable]
trait Search {
    #[replayable(skip(deadline, attempt))]
    fn find(&self, limit: u32, deadline: Instant, attempt: u64) -> u32;
    fn echo(&self, big: u128, small: f32) -> (u128, f32);
    fn log_in(&self, user: &str, password: &str) -> bool;
    fn size(&self, grid: &BTreeMap<(u8, u8), u8>) -> usize;
}

impl Search for () {
    fn find(&self, limit: u32, _: Instant, _: u64) -> u32 {
        limit
    }

    fn echo(&self, big: u128, small: f32) -> (u128, f32) {
        (big, small)
    }

    fn log_in(&self, _: &str, password: &str) -> bool {
        password.starts_with("correct")
    }

    fn size(&self, grid: &BTreeMap<(u8, u8), u8>) -> usize {
        grid.len()
    }
}

fn find(limit: u32) -> u32 {
    ReplayableSearch::new(real(())).find(limit, Instant::now(), fastrand::u64(..))
}

#[test]
fn skipped_arguments_are_neither_stored_nor_matched() {
    let (found, file) = in_both_modes(|| find(10));
    assert_eq!(found, 10);
    assert!(
        file.contains("\"limit\"") && !file.contains("attempt"),
        "{file}"
    );
}

#[test]
fn a_changed_argument_is_a_miss_that_names_it() {
    let store = MemoryStore::new();
    run(&store, Mode::Record, || find(10)).unwrap();
    let error = run(&store, Mode::Replay, || find(99)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Miss);
    assert!(error.to_string().contains("$.limit: 10 → 99"), "{error}");
}

#[test]
fn auto_builds_the_real_value_only_for_a_miss() {
    let store = MemoryStore::new();
    run(&store, Mode::Record, || find(10)).unwrap();
    let hit = || ReplayableSearch::<()>::new(|| unreachable!()).find(10, Instant::now(), 0);
    assert_eq!(
        run(&store, Mode::Auto, || (hit(), find(11))).unwrap(),
        (10, 11)
    );
}

#[test]
fn numbers_are_stored_as_they_are_written() {
    let (echoed, file) = in_both_modes(|| ReplayableSearch::new(real(())).echo(u128::MAX, 0.1));
    assert_eq!(echoed, (u128::MAX, 0.1));
    assert!(
        file.contains(&format!("\"big\": {}", u128::MAX)) && !file.contains("0.10"),
        "{file}"
    );
}

#[test]
fn an_argument_with_a_secrets_name_is_redacted() {
    let password = ["correct", "horse", "battery"].join("-");
    let (accepted, file) =
        in_both_modes(|| ReplayableSearch::new(real(())).log_in("ada", &password));
    assert!(
        accepted && file.contains("ada") && !file.contains(&password),
        "{file}"
    );
}

#[test]
fn an_argument_that_json_cannot_hold_is_named() {
    let size = || ReplayableSearch::new(real(())).size(&BTreeMap::from([((0, 0), 1)]));
    let error = run(&MemoryStore::new(), Mode::Record, size).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Serde);
    assert!(
        error.to_string().contains("Search::size") && error.to_string().contains("`grid`"),
        "{error}"
    );
}
