//! Compressed recordings: rvcr's and Playwright's zip archives, Ruby VCR's zlib files, and gzip.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use bytes::Bytes;
use replay_runtime::__cli::Coding;
use zip::ZipArchive;

use crate::limits::BODY_LIMIT;
use crate::stored_body::{self, Undecodable};

const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";
/// The first byte of a zlib stream with the usual window.
const ZLIB_HEADER: &[u8] = b"\x78";

/// The recording, and the files that were packed with it.
pub(super) fn unpack(bytes: Vec<u8>) -> Result<(Bytes, HashMap<String, Bytes>), &'static str> {
    if bytes.starts_with(ZIP_SIGNATURE) {
        let mut files = unzip(&bytes).map_err(explain)?;
        let recording = take_recording(&mut files)
            .ok_or("this archive holds no single recording; unpack it and import the folder")?;
        return Ok((recording, files));
    }
    let coding = if bytes.starts_with(ZLIB_HEADER) {
        Coding::Deflate
    } else {
        Coding::Gzip
    };
    let unpacked = stored_body::undo(coding, &bytes).map_err(explain)?;
    Ok((unpacked.unwrap_or(bytes).into(), HashMap::new()))
}

/// An archive's only file, or its only HAR.
fn take_recording(files: &mut HashMap<String, Bytes>) -> Option<Bytes> {
    let is_recording = |name: &&String| files.len() == 1 || name.ends_with(".har");
    let names: Vec<_> = files.keys().filter(is_recording).cloned().collect();
    match &names[..] {
        [only] => files.remove(only),
        _ => None,
    }
}

fn unzip(bytes: &[u8]) -> Result<HashMap<String, Bytes>, Undecodable> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| Undecodable::Damaged)?;
    let mut files = HashMap::new();
    let mut room = BODY_LIMIT;
    for index in 0..archive.len() {
        let mut file = archive.by_index(index).map_err(|_| Undecodable::Damaged)?;
        let mut contents = Vec::new();
        let read = file
            .by_ref()
            .take(room as u64 + 1)
            .read_to_end(&mut contents);
        let length = read.map_err(|_| Undecodable::Damaged)?;
        room = room.checked_sub(length).ok_or(Undecodable::TooLarge)?;
        if file.is_file() {
            let name = String::from_utf8_lossy(file.name_raw()).into_owned();
            files.insert(name, contents.into());
        }
    }
    Ok(files)
}

fn explain(cause: Undecodable) -> &'static str {
    match cause {
        Undecodable::TooLarge => "unpacks to more than the limit of 128 MiB; unpack it first",
        _ => "this compressed file is damaged or cut short",
    }
}
