//! Saves under faults, hostile sizes, and many tests at once. The steps of `.ci` set the stage for
//! each.

use std::path::Path;

use replay_runtime::{Broker, Error, FileStore, Mode, Request, ResponseChunk};

/// Records about 400 kB in which every entry depends on `version`. Finishing the broker saves it.
pub fn recording(cassette: &Path, version: &str) -> Result<Broker, Error> {
    let row = format!("a row of version {version}\n").repeat(100);
    let builder = Broker::builder(FileStore::new(cassette)).mode(Mode::Record);
    let broker = builder
        .responder(move |_: &Request| Ok([ResponseChunk::data(row.clone())]))
        .build()?;
    for key in 0..200 {
        broker
            .client()
            .send(Request::new("rows", "GET", key.to_string()))?;
    }
    Ok(broker)
}
