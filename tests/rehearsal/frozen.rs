//! Recordings that are never made again. Each must replay in every later version.

use std::fs;

use rstest::rstest;

use crate::child::Expect;
use crate::project::Project;

const FOLDER: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/frozen/format3/rehearsed"
);

#[rstest]
#[cfg_attr(not(target_os = "linux"), ignore = "the clock is moved only on Linux")]
#[case("clock.created_at", &[])]
#[case("clock.expiry", &["sign", "hours", "unit"])]
#[case("clock.prompt", &["sentence"])]
#[case("clock.rate_limit", &["hour"])]
#[case("made_up.database", &["limit", "lock"])]
#[case("made_up.member", &["id", "name", "greeting"])]
#[case("made_up.tenant", &["tenant", "constant", "reused"])]
#[case("secrets.jwt", &[])]
#[case("secrets.own_key", &[])]
#[case("secrets.password", &["plain"])]
#[case("unordered.joined", &["missing", "other"])]
#[case("unordered.pairs", &["swapped"])]
fn it_replays_also_as_an_editor_saves_it_and_each_bug_is_a_miss(
    #[case] name: &str,
    #[case] bugs: &[&str],
) {
    let project = Project::of(&name.replace('.', "::"));
    let path = project.path(&format!(
        "tests/cassettes/rehearsal/subjects/{}.json",
        name.replace('.', "/")
    ));
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let text = fs::read_to_string(format!("{FOLDER}/{name}.json")).unwrap();
    for text in [format!("\u{feff}{}", text.replace('\n', "\r\n")), text] {
        fs::write(&path, text).unwrap();
        project.replay().passes();
    }
    for bug in bugs {
        project.with_bug(bug).fails().says("cassette miss");
    }
}
