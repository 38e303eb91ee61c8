//! The kinds of synchronous trait and method that can be replayed.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;

use replay_runtime::replayable;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{in_both_modes, real};

#[replayable]
trait Stack: Debug + Send + Sync {
    fn push(&mut self, item: &str);
    fn top(&self) -> Option<Cow<'_, str>>;
    fn into_all(self) -> Vec<String>
    where
        Self: Sized;

    #[replayable(default)]
    fn push_twice(&mut self, item: &str) {
        self.push(item);
        self.push(item);
    }

    fn is_empty(&self) -> bool {
        self.top().is_none()
    }

    #[cfg(any())]
    fn absent(&self) -> NoSuchType;
}

impl Stack for Vec<String> {
    fn push(&mut self, item: &str) {
        Vec::push(self, item.into());
    }

    fn top(&self) -> Option<Cow<'_, str>> {
        self.last().map(Cow::from)
    }

    fn into_all(self) -> Vec<String> {
        self
    }
}

#[test]
fn every_receiver_reaches_one_real_value() {
    let (result, _) = in_both_modes(|| {
        let mut stack = ReplayableStack::new(real(vec!["a".to_owned()]));
        stack.push("b");
        (stack.top().map(Cow::into_owned), stack.into_all())
    });
    assert_eq!(result, (Some("b".into()), vec!["a".into(), "b".into()]));
}

#[test]
fn the_wrapper_is_a_trait_object() {
    let (empty, _) = in_both_modes(|| {
        let stack: Arc<dyn Stack> = Arc::new(ReplayableStack::new(real(Vec::new())));
        std::thread::spawn(replay_runtime::bind(move || stack.is_empty()))
            .join()
            .unwrap()
    });
    assert!(empty);
}

#[test]
fn a_default_body_is_recorded_as_one_call_unless_it_is_kept() {
    let (_, file) = in_both_modes(|| {
        let mut stack = ReplayableStack::new(real(Vec::new()));
        stack.push_twice("a");
        stack.is_empty()
    });
    let cassette = replay_runtime::Cassette::from_bytes(file).unwrap();
    let actions: Vec<_> = cassette
        .entries()
        .iter()
        .map(|entry| entry.action())
        .collect();
    assert_eq!(actions, ["Stack::push", "Stack::push", "Stack::is_empty"]);
}

#[replayable]
trait Table<K>: Clone + Send {
    type Row;
    const NAME: &'static str;
    fn row(&self, key: &K) -> Option<Self::Row>;
    fn parse<T: Serialize + DeserializeOwned>(&self, r#in: &str) -> T;
    fn version() -> u32;
}

impl Table<u8> for BTreeMap<u8, char> {
    type Row = char;
    const NAME: &'static str = "letters";

    fn row(&self, key: &u8) -> Option<char> {
        self.get(key).copied()
    }

    fn parse<T: Serialize + DeserializeOwned>(&self, text: &str) -> T {
        serde_json::from_str(text).unwrap()
    }

    fn version() -> u32 {
        3
    }
}

#[test]
fn generics_associated_items_and_clones_are_forwarded() {
    fn read<T: Table<u8, Row = char>>(table: T) -> (&'static str, u32, Option<char>, [u8; 2]) {
        (
            T::NAME,
            T::version(),
            table.clone().row(&1),
            table.parse("[1,2]"),
        )
    }
    let (result, _) =
        in_both_modes(|| read(ReplayableTable::new(real(BTreeMap::from([(1, 'a')])))));
    assert_eq!(result, ("letters", 3, Some('a'), [1, 2]));
}
