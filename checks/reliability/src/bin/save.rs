//! `save CASSETTE VERSION` records, prints a line, and saves.

use std::path::Path;

use replay_runtime::Error;

fn main() -> Result<(), Error> {
    let [_, cassette, version] = &std::env::args().collect::<Vec<_>>()[..] else {
        panic!("expected two arguments")
    };
    let broker = check_reliability::recording(Path::new(cassette), version)?;
    println!("saving");
    broker.finish().map(drop)
}
