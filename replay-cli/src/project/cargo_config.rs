//! Where the tests keep their cassettes. Cargo gives the `[env]` of its configuration to tests, but
//! not to a subcommand such as this one.

use std::path::{Path, PathBuf};
use std::{env, fs};

use toml::de::{DeTable, DeValue};

use crate::failure::{Failure, Result};
use crate::project::paths;

const VARIABLE: &str = "CASSETTE_DIR";

/// A value that Cargo's configuration gives the variable.
struct Configured {
    folder: PathBuf,
    /// Whether it counts even if the variable is set already.
    is_forced: bool,
}

/// The cassette folder that `cargo test` would use from here. A relative one is in each package.
pub(crate) fn cassette_dir() -> Result<PathBuf> {
    let is_set = env::var_os(VARIABLE).is_some();
    for file in files()? {
        match read(&file)? {
            Some(configured) if configured.is_forced || !is_set => return Ok(configured.folder),
            Some(_) => break,
            None => {}
        }
    }
    Ok(replay_runtime::cassette_dir(""))
}

/// Cargo's configuration files, with the one that counts most first.
fn files() -> Result<Vec<PathBuf>> {
    let current = paths::absolute(Path::new("."))?;
    let home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")));
    let folders = current.ancestors().map(|folder| folder.join(".cargo"));
    let files = folders.chain(home).filter_map(|folder| {
        let names = ["config", "config.toml"];
        names
            .map(|name| folder.join(name))
            .into_iter()
            .find(|file| file.is_file())
    });
    Ok(files.collect())
}

fn read(file: &Path) -> Result<Option<Configured>> {
    let text = fs::read_to_string(file).map_err(|error| Failure::io(file, &error))?;
    let config = DeTable::parse(&text).map_err(|error| {
        Failure::misuse(format!("this is not valid TOML: {}", error.message())).in_file(file)
    })?;
    let config = DeValue::Table(config.into_inner());
    let Some(setting) = member(&config, "env").and_then(|env| member(env, VARIABLE)) else {
        return Ok(None);
    };
    let is_on = |flag| member(setting, flag).and_then(DeValue::as_bool) == Some(true);
    let value = member(setting, "value").unwrap_or(setting).as_str();
    // `relative` means to the folder that holds `.cargo`.
    let base = file.ancestors().nth(2).filter(|_| is_on("relative"));
    Ok(value
        .filter(|value| !value.is_empty())
        .map(|value| Configured {
            folder: base.unwrap_or(Path::new("")).join(value),
            is_forced: is_on("force"),
        }))
}

fn member<'a, 'i>(table: &'a DeValue<'i>, key: &str) -> Option<&'a DeValue<'i>> {
    table.get(key).map(|value| value.get_ref())
}
