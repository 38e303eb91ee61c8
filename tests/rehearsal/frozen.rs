//! Recordings that are never made again. Each must replay in every later version.

use std::fs;

use crate::child::Expect;
use crate::project::Project;

#[test]
fn each_frozen_recording_replays_as_it_is_and_as_an_editor_saves_it() {
    let folder = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/frozen/format3/rehearsed"
    );
    let files = Vec::from_iter(fs::read_dir(folder).unwrap().map(|own| own.unwrap().path()));
    assert_eq!(files.len(), 12);
    for file in files {
        let name = file.file_stem().unwrap().to_str().unwrap();
        if name == "clock.created_at" && !cfg!(target_os = "linux") {
            continue;
        }
        let project = Project::of(&name.replace('.', "::"));
        let path = format!(
            "tests/cassettes/rehearsal/subjects/{}.json",
            name.replace('.', "/")
        );
        fs::create_dir_all(project.path(&path).parent().unwrap()).unwrap();
        let text = fs::read_to_string(&file).unwrap();
        for text in [format!("\u{feff}{}", text.replace('\n', "\r\n")), text] {
            fs::write(project.path(&path), text).unwrap();
            project.replay().passes();
        }
    }
}
