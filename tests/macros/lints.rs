//! Generated code raises no lint and needs no name from its surroundings. Clippy checks its share of the list.

#![no_implicit_prelude]
#![deny(
    warnings,
    let_underscore,
    missing_debug_implementations,
    nonstandard_style
)]
#![deny(
    rust_2018_idioms,
    single_use_lifetimes,
    trivial_casts,
    unused,
    unused_qualifications,
    unused_results
)]
#![deny(clippy::all, clippy::pedantic, clippy::nursery)]
#![deny(
    clippy::absolute_paths,
    clippy::allow_attributes,
    clippy::as_conversions,
    clippy::expect_used
)]
#![deny(
    clippy::panic,
    clippy::shadow_reuse,
    clippy::shadow_unrelated,
    clippy::unwrap_used
)]
#![forbid(unsafe_code)]

use ::replay_runtime::{BrokerBuilder, cassette, replayable};
use ::std::assert_eq;
use ::std::fmt::Error;
use ::std::option::Option::Some;
use ::std::result::Result;
use ::std::string::String;

fn rebuild(_: String) -> Error {
    Error
}

#[replayable(error_from = rebuild)]
trait Counter {
    fn add(&mut self, call: u32, _unused: bool) -> Result<u32, Error>;
    fn reset(&mut self);
    async fn finish(self) -> u32;
}

impl Counter for u32 {
    fn add(&mut self, call: u32, _: bool) -> Result<u32, Error> {
        *self += call;
        Result::Ok(*self)
    }

    fn reset(&mut self) {
        *self = 0;
    }

    async fn finish(self) -> Self {
        self
    }
}

const fn builder(builder: BrokerBuilder) -> BrokerBuilder {
    builder
}

#[cassette(ignore = "$.ts", origin_names = { api = "https://api.test" }, ordered, max_calls = 3, configure = builder)]
#[::std::prelude::v1::test]
fn under_strict_lints() -> Result<(), Error> {
    let mut counter = ReplayableCounter::new(|| 7);
    counter.reset();
    assert_eq!(counter.add(2, true)?, 2);
    assert_eq!(
        ::futures_util::FutureExt::now_or_never(counter.finish()),
        Some(2)
    );
    Result::Ok(())
}
