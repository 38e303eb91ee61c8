//! Running cargo, and finding what it built.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

/// A Cargo profile.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Profile {
    Dev,
    Release,
}

impl Profile {
    pub fn name(self) -> &'static str {
        if self == Profile::Dev {
            "dev"
        } else {
            "release"
        }
    }

    /// Builds this program in the profile.
    pub fn build(self) -> Result<PathBuf> {
        let target = target_dir()?;
        stdout_of(
            cargo(package_dir())
                .args(["build", "--profile", self.name(), "--target-dir"])
                .arg(&target),
        )?;
        let folder = if self == Profile::Dev {
            "debug"
        } else {
            "release"
        };
        Ok(target
            .join(folder)
            .join(env!("CARGO_BIN_NAME"))
            .with_extension(env::consts::EXE_EXTENSION))
    }
}

/// Builds `tests/NAME.rs` in the dev profile, and gives its executable.
pub fn build_test(name: &str) -> Result<PathBuf> {
    let mut build = cargo(package_dir());
    build.args(["test", "--no-run", "--message-format=json", "--test", name]);
    let messages = stdout_of(&mut build)?;
    let executable = messages.lines().find_map(|line| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        let path = message["executable"].as_str()?;
        (message["target"]["name"] == name).then(|| path.into())
    });
    executable.context("cargo built no test executable")
}

pub fn package_dir() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Where cassettes and scratch projects go: in the target folder, shared by both profiles.
pub fn data_dir() -> Result<PathBuf> {
    let dir = target_dir()?.join("bench-data");
    fs::create_dir_all(&dir)?;
    Ok(dir)
}

fn target_dir() -> Result<PathBuf> {
    Ok(env::current_exe()?
        .ancestors()
        .nth(2)
        .context("this program is not in a target folder")?
        .to_owned())
}

pub fn cargo(dir: &Path) -> Command {
    with_cargo(Path::new(env!("CARGO")), dir)
}

/// A program that is Cargo, or that runs it.
pub fn with_cargo(program: &Path, dir: &Path) -> Command {
    let mut cargo = Command::new(program);
    cargo.current_dir(dir);
    // `cargo run` sets these for this program. Build scripts that watch them would run again.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| {
            name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
        }) {
            cargo.env_remove(name);
        }
    }
    cargo
}

pub fn stdout_of(command: &mut Command) -> Result<String> {
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("can't start {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} ended with {}",
        output.status
    );
    Ok(String::from_utf8(output.stdout)?)
}
