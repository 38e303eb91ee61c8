//! Random programs replay, and each fails with one planted change. `PROGRAMS` asks for more.

use crate::child::Expect;
use crate::project::Project;

#[test]
fn a_random_program_replays_and_any_change_to_it_fails() {
    let count = std::env::var("PROGRAMS").map_or(40, |own| own.parse().unwrap());
    for seed in 0..count {
        println!("seed {seed}");
        let project = Project::of("programs::program").with("SEED", &seed.to_string());
        project.record().passes();
        project.replay().passes();
        for change in [seed, seed + 1] {
            let mut changed = project.replay();
            changed
                .env("CHANGE", change.to_string())
                .fails()
                .says("cassette miss");
        }
    }
}
