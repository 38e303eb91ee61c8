//! What Cargo's build and run of the tests tell about owners.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use replay_runtime::__cli::{Marker, cassette_file};

use crate::failure::{Failure, Result};
use crate::project::workspace::{built_executables, cargo, cargo_missing};

/// The cassette of each `#[cassette]` test that is compiled, ignored or not.
pub(super) fn compiled_in(cassette_dir: &Path, cargo_arguments: &[String]) -> Result<Vec<PathBuf>> {
    let mut build = cargo_test(cassette_dir, cargo_arguments);
    build
        .args(["--no-run", "--message-format=json-render-diagnostics"])
        .stderr(Stdio::inherit());
    let output = build.output().map_err(cargo_missing)?;
    if !output.status.success() {
        return Err(Failure::finding(
            "nothing was removed: the tests do not compile",
        ));
    }
    let mut cassettes = Vec::new();
    for (executable, artifact) in built_executables(&output.stdout) {
        let folder = artifact
            .manifest_path
            .as_std_path()
            .with_file_name(cassette_dir);
        for name in Marker::Cassette.find_in(&read(&executable)?) {
            cassettes.push(cassette_file(&folder, name));
        }
    }
    Ok(cassettes)
}

/// Runs the suite, and gives each cassette that it opened, with or without the macro.
pub(super) fn opened_by_run(
    cassette_dir: &Path,
    cargo_arguments: &[String],
) -> Result<Vec<PathBuf>> {
    let log = tempfile::NamedTempFile::new()
        .map_err(Failure::finding)?
        .into_temp_path();
    let status = cargo_test(cassette_dir, cargo_arguments)
        .env("CASSETTE_USAGE_LOG", &log)
        .stdout(io::stderr())
        .status();
    if !status.map_err(cargo_missing)?.success() {
        return Err(Failure::finding("nothing was removed: the tests failed"));
    }
    Ok(String::from_utf8_lossy(&read(&log)?)
        .lines()
        .map(PathBuf::from)
        .collect())
}

fn cargo_test(cassette_dir: &Path, arguments: &[String]) -> Command {
    let mut command = cargo();
    command.args(["test", "--workspace"]).args(arguments);
    // Set outright, so that Cargo's own `[env]` can't make the tests go live, or look elsewhere
    // than prune does.
    command
        .env("RECORD", "replay")
        .env("CASSETTE_DIR", cassette_dir);
    command
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|error| Failure::io(path, &error))
}
