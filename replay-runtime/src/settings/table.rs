//! The one table of settings. Macro options, `cassette.toml` keys and builder methods are all made
//! from it.

use toml_span::Value as Toml;

use super::value::Value;

/// Expands to `callback! { { arguments } name: kind, … }`.
#[doc(hidden)]
#[macro_export]
macro_rules! __settings_table {
    ($($callback:ident)::+ ! { $($arguments:tt)* }) => {
        $($callback)::+! {
            { $($arguments)* }
            /// Takes these request fields out of the match. Adding one needs no re-recording,
            /// unless sealed.
            ignore: selectors,
            /// Makes these request headers part of the match. `"*"` is every stored header.
            match_headers: texts,
            /// Values that the client makes up: `"uuid"`, `"time"`, `"port"`, or a selector of
            /// where one first appears. Replay follows today's value through later requests and
            /// responses.
            generated: selectors,
            /// Request arrays, and repeated parameters, whose order does not count.
            unordered: selectors,
            /// Treats these fields as secrets, in requests and responses.
            redact: selectors,
            /// Stores these fields although they look like secrets. `path` selects a request's
            /// path.
            public: selectors,
            /// Removes these response fields, for the caller too.
            drop: selectors,
            /// Removes all response fields but these, for the caller too. A body that can't be
            /// parsed is refused.
            keep: selectors,
            /// Response fields whose change alone neither rewrites an entry nor shows in
            /// `RECORD=verify`.
            volatile: selectors,
            /// Stores the true value of these noise headers, such as `date`.
            keep_headers: texts,
            /// Stores no request: only its action, its digests and the filtered response.
            sealed: flag,
            /// The provider's API version. An entry recorded under another one is refused.
            version: text,
            /// Binds all calls to the recorded order, or none. Unset, only calls that could affect
            /// each other are bound.
            ordered: flag,
            /// Lets a test pass although some entries were not asked for.
            allow_unused: flag,
            /// Answers with a call's last entry again, once its entries are used up.
            allow_repeats: flag,
            /// Stores bodies that the secret scan can't look into, such as those in an unknown
            /// content coding.
            allow_opaque: flag,
            /// Refuses calls to any other origin. Each is `scheme://host[:port]`, a host, `*.host`,
            /// or an origin's name.
            origins: texts,
            /// Lets calls to these origins go live in every mode, and stores none of them. They
            /// are written as for `origins`.
            pass_through: texts,
            /// Refuses mutating calls.
            read_only: flag,
            /// Refuses calls after this many.
            max_calls: count,
            /// Gives origins names, so that a cassette recorded against one address replays against
            /// another.
            origin_names: map,
            /// Binds the value of `secret("NAME")` to an origin. A call that takes it anywhere else
            /// is refused.
            secret_origins: map,
            /// PEM files with more roots to trust when a listener connects to an HTTPS upstream.
            extra_roots: texts,
            /// PEM files with the client certificates and keys to present to real services. They
            /// are read only while live, and are never stored.
            client_certificates: texts,
            /// Records whatever a `#[cassette]` test or `cargo cassette exec` connects to, with no
            /// adapter, and blocks the rest. It is on wherever the feature `intercept` is, unless
            /// this is `false`.
            intercept: flag,
            /// Lets intercepted tests be live at the same time. Otherwise `cargo test` has them
            /// take turns, since their processes share no `static` lock.
            record_in_parallel: flag,
            /// Tries a `#[cassette]` test's recording in fresh processes before it is saved, and
            /// learns what the test makes up. It is on unless this is `false`.
            rehearse: flag,
            /// Findings of `cargo cassette faults` that do not fail it. Each is a kind, and then
            /// any part of the call or of a panic's file name: `"unsafe-retry POST"`.
            accept_findings: texts,
        }
    };
}

macro_rules! field_type {
    (flag) => { Option<bool> };
    (text) => { Option<String> };
    (count) => { Option<usize> };
    (map) => { Vec<(String, String)> };
    ($list:ident) => { Vec<String> };
}

macro_rules! define_settings {
    ({} $($(#[$doc:meta])* $name:ident: $kind:ident,)*) => {
        /// The settings that `cassette.toml` files give. [`BrokerBuilder`](crate::BrokerBuilder)
        /// has a method for each.
        ///
        /// ```
        /// use replay_runtime::{Broker, MemoryStore, Settings};
        ///
        /// let settings = Settings::discover(env!("CARGO_MANIFEST_DIR"))?;
        /// let builder = Broker::builder(MemoryStore::new()).settings(settings);
        /// # Ok::<(), replay_runtime::Error>(())
        /// ```
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        pub struct Settings {
            $(pub(crate) $name: field_type!($kind),)*
        }

        impl Settings {
            pub(super) const NAMES: &[&str] = &[$(stringify!($name)),*];

            /// Lists add up. Of two single values, `self`'s stands.
            pub(crate) fn lay_over(&mut self, under: Self) {
                $(self.$name.lay_over(under.$name);)*
            }

            /// Sets one setting, or says what its value should be. Gives nothing for an unknown
            /// name.
            pub(super) fn set(
                &mut self,
                name: &str,
                value: &Toml<'_>,
            ) -> Option<Result<(), &'static str>> {
                match name {
                    $(stringify!($name) => Some(Value::read(value).map(|read| self.$name = read)),)*
                    _ => None,
                }
            }
        }
    };
}

__settings_table! { define_settings! {} }
