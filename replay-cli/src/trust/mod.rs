//! Test builds in which clients with built-in roots trust our certificate authority.
//!
//! Those roots are a constant of webpki-roots, so they can change only while it is compiled. Cargo
//! runs this program in the place of rustc (`RUSTC_WRAPPER`), and it gives rustc an edited copy of
//! that crate's source. Cargo's `[patch]` would change Cargo.lock, and its `paths` can't tell two
//! versions of a crate apart.
//!
//! Cargo does not know of the edit, so such a build must never share a folder with another.

mod roots;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use cargo_config2::Config;
use replay_runtime::__cli::{KEY_VARIABLE, authority_root, new_authority_key};
use tempfile::NamedTempFile;

use crate::failure::{Failure, Result, Status};
use crate::output::terminal;
use crate::program;
use crate::project::workspace::Workspace;

/// The only folder in which a build gets the root.
const FOLDER: &str = "CASSETTE_TRUST_FOLDER";
/// The user's own wrapper of rustc, such as sccache. It is empty if there is none.
const NEXT_WRAPPER: &str = "CASSETTE_TRUST_NEXT_WRAPPER";

/// Whether this process runs under `cargo cassette trust`.
pub(crate) fn is_on() -> bool {
    env::var_os(FOLDER).is_some()
}

/// Makes what `command` builds trust the workspace's authority, and its tests use that authority.
pub(crate) fn turn_on(command: &mut Command) -> Result<()> {
    let workspace = Workspace::find()?;
    let workspace = workspace.ok_or_else(|| Failure::misuse("run trust inside a Cargo package"))?;
    let home = workspace.target.join("cassette-trust");
    let key_file = home.join("authority.key");
    if !key_file.exists() {
        let saved = save_key(&home, &key_file, &new_authority_key()?);
        saved.map_err(|error| Failure::io(&key_file, &error))?;
    }
    let root = authority_root(&key_file).map_err(|error| {
        Failure::misuse(format!("{error}\nremove that file, and a new key is made"))
    })?;
    // What was built for an earlier key is of no use, and Cargo would not notice.
    let folder = home.join(hex::encode(&root.public_key[root.public_key.len() - 4..]));
    let build = Config::load().map_err(Failure::misuse)?.build;
    let this = env::current_exe().map_err(Failure::finding)?;
    command
        .env("RUSTC_WRAPPER", this)
        .env(NEXT_WRAPPER, build.rustc_wrapper.unwrap_or_default())
        .env(KEY_VARIABLE, key_file)
        .env(FOLDER, &folder)
        .env("CARGO_TARGET_DIR", &folder);
    // Where this is set, Cargo compiles there, and only copies programs to the target folder.
    if build.build_dir.is_some() {
        command.env("CARGO_BUILD_BUILD_DIR", &folder);
    }
    Ok(())
}

/// Only its owner can read the file. Of two runs that make one at once, the first wins.
fn save_key(home: &Path, key_file: &Path, key: &str) -> io::Result<()> {
    fs::create_dir_all(home)?;
    fs::write(home.join(".gitignore"), "*\n")?;
    let mut file = NamedTempFile::new_in(home)?;
    file.write_all(key.as_bytes())?;
    match file.persist_noclobber(key_file) {
        Err(failure) if !key_file.exists() => Err(failure.error),
        _ => Ok(()),
    }
}

/// Runs rustc for Cargo. `words` are the compiler and its arguments.
pub(crate) fn compile(mut words: Vec<OsString>) -> Result<Status> {
    let value_of = |flag: &str| words.iter().skip_while(|word| *word != flag).nth(1);
    let name = value_of("--crate-name").and_then(|name| name.to_str());
    let list = name.and_then(roots::List::in_crate);
    let out_dir = value_of("--out-dir").map(PathBuf::from);
    let is_source = |word: &&mut OsString| Path::new(word).extension() == Some("rs".as_ref());
    if let (Some(list), Some(out_dir), Some(source)) =
        (list, out_dir, words.iter_mut().find(is_source))
    {
        if env::var_os(FOLDER).is_some_and(|folder| out_dir.starts_with(folder)) {
            *source = with_root(list, Path::new(source), &out_dir)?.into();
        } else {
            terminal::warning(
                "`cargo cassette trust` adds no root to a build in another target folder\n\
                 set CARGO_TARGET_DIR before it, in place of --target-dir",
            );
        }
    }
    let next_wrapper = env::var_os(NEXT_WRAPPER).filter(|wrapper| !wrapper.is_empty());
    words.splice(..0, next_wrapper);
    program::hand_over(program::command(&words))
}

/// The path of a source file that is like `source`, with our root in its list.
fn with_root(list: roots::List, source: &Path, out_dir: &Path) -> Result<PathBuf> {
    let text = fs::read_to_string(source).map_err(|error| Failure::io(source, &error))?;
    let root = authority_root(env::var_os(KEY_VARIABLE).unwrap_or_default().as_ref())?;
    let edited = list.add(&root, &text).ok_or_else(|| {
        Failure::finding("`cargo cassette trust` finds no list of roots here").in_file(source)
    })?;
    let package = ["CARGO_PKG_NAME", "CARGO_PKG_VERSION"].map(env::var);
    let copy = out_dir.join(package.map(Result::unwrap_or_default).join("-") + ".rs");
    let write = || {
        let mut file = NamedTempFile::new_in(out_dir)?;
        file.write_all(edited.as_bytes())?;
        // Cargo would build again if a source were newer than the start of the build.
        file.as_file()
            .set_modified(source.metadata()?.modified()?)?;
        file.persist(&copy).map_err(io::Error::from)
    };
    write().map_err(|error| Failure::io(&copy, &error))?;
    Ok(copy)
}
