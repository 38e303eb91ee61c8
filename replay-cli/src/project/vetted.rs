//! Loading a cassette in order to print it. A hand edit may have put a secret in, and output ends
//! up in logs.

use std::path::Path;

use replay_runtime::{Cassette, Settings};

use crate::failure::{Failure, Result};
use crate::output::terminal;
use crate::project::files;

pub(crate) fn load(path: &Path) -> Result<Cassette> {
    let settings = files::settings_for(path)?;
    vet(files::load(path)?, path, &settings)
}

/// The cassette that was read from `path`, with no secret in it.
pub(crate) fn vet(cassette: Cassette, path: &Path, settings: &Settings) -> Result<Cassette> {
    if cassette.check(settings).is_empty() {
        return Ok(cassette);
    }
    let withheld = "not shown, since it may hold a secret; `cargo cassette check` says where";
    let (scrubbed, _) = cassette
        .scrub(settings)
        .map_err(|_| Failure::finding(withheld).in_file(path))?;
    terminal::warning(format!(
        "{}: holds secrets, replaced here; run `cargo cassette scrub`",
        path.display()
    ));
    Ok(scrubbed)
}
