//! reqwest-vcr, as a middleware.

use anyhow::{Error, Result};
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware};
use reqwest_vcr::{VCRMiddleware, VCRMode, VCRReplaySearch};

use super::session::Setup;
use crate::scenario::Work;

/// The cassette is saved when the client is dropped.
pub fn open(setup: Setup<'_>) -> Result<ClientWithMiddleware> {
    let mode = if setup.upstream.is_some() {
        VCRMode::Record
    } else {
        VCRMode::Replay
    };
    let mut vcr = VCRMiddleware::try_from(setup.cassette.to_owned())
        .map_err(Error::msg)?
        .with_mode(mode);
    if setup.scenario.work == Work::Reversed {
        // Its default search needs the recorded order.
        vcr = vcr.with_search(VCRReplaySearch::SearchAll);
    }
    Ok(ClientBuilder::new(setup.client).with(vcr).build())
}
