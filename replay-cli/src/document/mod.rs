//! JSON and YAML files as one kind of tree, whose nodes know their line.

mod json;
mod node;
mod packed;
mod yaml;

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use bytes::Bytes;

pub(crate) use self::node::{Node, NodeValue, Remark, from_base64};
use crate::failure::Failure;
use crate::limits::{BODY_LIMIT, FILE_LIMIT, MIB};

/// Reads a file of at most `limit` bytes.
pub(crate) fn read_file(path: &Path, limit: usize) -> Result<Vec<u8>, Failure> {
    let io_failure = |error| Failure::io(path, &error);
    let too_large = || {
        Failure::finding(format!(
            "larger than the limit of {} MiB; split it",
            limit / MIB
        ))
    };
    let file = File::open(path).map_err(io_failure)?;
    if file.metadata().map_err(io_failure)?.len() > limit as u64 {
        return Err(too_large().in_file(path));
    }
    // A pipe has no length to ask for.
    let mut bytes = Vec::new();
    file.take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(io_failure)?;
    if bytes.len() > limit {
        Err(too_large().in_file(path))
    } else {
        Ok(bytes)
    }
}

/// A parsed file.
pub(crate) struct Document {
    pub(crate) root: Node,
    folder: PathBuf,
    /// The other files of the zip archive that it came in.
    archived: HashMap<String, Bytes>,
}

impl Document {
    /// Playwright keeps bodies beside a HAR, each named by its SHA-1. No other name is read, and no
    /// link, so a recording can't pull a file of its choice into a cassette.
    pub(crate) fn attachment(&self, name: &str) -> Option<Bytes> {
        if let Some(archived) = self.archived.get(name) {
            return Some(archived.clone());
        }
        let (digest, extension) = name.split_once('.')?;
        let is_digest = digest.len() == 40 && digest.bytes().all(|byte| byte.is_ascii_hexdigit());
        let path = self.folder.join(name);
        let is_plain = is_digest && extension.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if !is_plain || !path.symlink_metadata().ok()?.is_file() {
            return None;
        }
        read_file(&path, BODY_LIMIT).ok().map(Bytes::from)
    }
}

pub(crate) fn open(path: &Path) -> Result<Document, Failure> {
    let unpacked = packed::unpack(read_file(path, FILE_LIMIT)?);
    let (bytes, archived) = unpacked.map_err(|cause| Failure::finding(cause).in_file(path))?;
    let root = parse(&bytes).map_err(|remark| Failure::finding(remark.in_file(path)))?;
    Ok(Document {
        root,
        folder: path.parent().unwrap_or(path).to_owned(),
        archived,
    })
}

/// `None` unless the text is one JSON object or list.
pub(crate) fn parse_json(text: &str) -> Option<Node> {
    let is_container = text.trim_start().starts_with(['{', '[']);
    is_container.then(|| json::parse(text).ok())?
}

fn parse(bytes: &[u8]) -> Result<Node, Remark> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        let line = text
            .split('\n')
            .position(|line| line.contains(char::REPLACEMENT_CHARACTER))
            .unwrap_or(0);
        return Err(Remark::new(
            line + 1,
            "this is not UTF-8 text; save the file as UTF-8",
        ));
    }
    if text.starts_with("version https://git-lfs") {
        return Err(Remark::new(
            1,
            "this is a Git LFS pointer; run `git lfs pull`",
        ));
    }
    // YAML may start with a bracket too, but then its first key has no quotes.
    let first_key = text.trim_start_matches(|character: char| {
        character.is_whitespace() || "{[".contains(character)
    });
    let is_json =
        text.trim_start().starts_with(['{', '[']) && !first_key.starts_with(char::is_alphabetic);
    let parsed = if is_json {
        json::parse(&text)
    } else {
        yaml::parse(&text)
    };
    parsed.map_err(|remark| {
        let conflict = text.lines().position(|line| line.starts_with("<<<<<<< "));
        match conflict {
            Some(line) => Remark::new(line + 1, "a merge conflict starts here; resolve it"),
            None => remark,
        }
    })
}
