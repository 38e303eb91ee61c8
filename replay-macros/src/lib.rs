//! The macros of `replay-runtime`. Depend on that crate, which re-exports them.

mod cassette;
mod diagnostics;
mod options;
mod replayable;

use proc_macro::TokenStream;

/// Runs a test against a cassette: `RECORD=1 cargo test` records its calls, and `cargo test`
/// replays them.
///
/// ```no_run
/// use replay_runtime::cassette;
/// # fn latest_tag(_repository: &str) -> String { String::new() }
///
/// #[cassette]
/// # /*
/// #[test]
/// # */
/// fn finds_the_latest_release() {
///     assert_eq!(latest_tag("rust-lang/rust"), "1.95.0");
/// }
/// ```
///
/// It goes above or below `#[test]`, `#[tokio::test]`, `#[should_panic]` and the attributes of
/// rstest, test-case and serial_test. rstest gives an attribute that appears between `#[rstest]`
/// and a `#[case]` to that case alone, so put `#[cassette]` first or last to cover every case.
///
/// The test runs in a process of its own, and whatever it connects to is recorded or blocked,
/// unless it has `intercept = false`.
///
/// # The name
///
/// A name, as in `#[cassette("github/latest_release")]`, is a path under `tests/cassettes/` without
/// `.json`, and must be valid on Linux, macOS and Windows. `{test}` in it is replaced by the name of
/// the test function, or of the case in a parameterised test. With no name, the test's module path
/// and name are used, which gives every case a file of its own.
///
/// # Options
///
/// Each setting of `cassette.toml` is also an option. A constant may be used for a whole value or
/// for a list's item.
///
/// | Kind | Example |
/// |---|---|
/// | list | `ignore = ["$.nonce", "query:ts"]`, or `ignore = "$.nonce"` |
/// | flag | `sealed`, or `sealed = false` |
/// | text | `version = "2024-06-01"` |
/// | count | `max_calls = 3` |
/// | map | `origin_names = { api = "https://api.example.com" }` |
///
/// `configure = path::to::function` names a `fn(BrokerBuilder) -> BrokerBuilder`, for what takes a
/// closure: the live responder, guards, normalisers and filters. It runs after the other options.
#[proc_macro_attribute]
pub fn cassette(args: TokenStream, item: TokenStream) -> TokenStream {
    cassette::expand(args.into(), item.into()).into()
}

/// Generates a wrapper that implements a trait by recording and replaying each of its methods.
///
/// ```
/// use replay_runtime::replayable;
/// # use replay_runtime::{Broker, MemoryStore, Mode};
/// # struct Database;
/// # impl Database { fn connect() -> Self { Self } }
/// # impl Users for Database { fn name_of(&self, _: u64) -> Option<String> { Some("Ada".into()) } }
///
/// #[replayable]
/// trait Users {
///     fn name_of(&self, id: u64) -> Option<String>;
/// }
///
/// # let broker = Broker::builder(MemoryStore::new()).mode(Mode::Record).build()?;
/// # let _entered = broker.enter();
/// let users = ReplayableUsers::new(|| Database::connect());
/// assert_eq!(users.name_of(7).as_deref(), Some("Ada"));
/// # Ok::<(), replay_runtime::Error>(())
/// ```
///
/// The wrapper is named `Replayable` plus the trait's name. The closure runs at the first call that
/// goes live, so never in replay. If every method is asynchronous, `new_async` takes a future
/// instead. Arguments must implement `Serialize`, and results `Deserialize` too.
///
/// | Option | On a trait or a method | Effect |
/// |---|---|---|
/// | `error_from = function` | either | Stores an error's message; `function(String)` rebuilds it |
/// | `error_as = Type` | either | Stores an error as a serde `Type`, with `From` both ways |
/// | `skip(a, b)` | method | Passes these arguments on, but neither stores nor matches them |
/// | `default` | method | Keeps the default body, so the calls that it makes are recorded instead |
///
/// An error is converted while recording too, so the caller sees the same one in every mode.
#[proc_macro_attribute]
pub fn replayable(args: TokenStream, item: TokenStream) -> TokenStream {
    replayable::expand(args.into(), item.into()).into()
}

/// Checks the options of `#[cassette]` against the runtime's table of settings, and applies them to
/// a builder.
#[doc(hidden)]
#[proc_macro]
pub fn apply_options(input: TokenStream) -> TokenStream {
    options::apply(input.into()).into()
}
