//! Compressed recordings: rvcr's and Playwright's zip archives, Ruby VCR's zlib files, and gzip.

use std::collections::HashMap;
use std::io::Cursor;

use bytes::Bytes;
use zip::ZipArchive;

use crate::coding::{self, BODY_LIMIT, Undecodable};

/// The recording, and the files that were packed with it.
pub(super) fn unpack(bytes: Vec<u8>) -> Result<(Bytes, HashMap<String, Bytes>), &'static str> {
    if !bytes.starts_with(b"PK\x03\x04") {
        let coding = if bytes.starts_with(b"\x78") {
            "zlib"
        } else {
            "gzip"
        };
        let unpacked = coding::undo(coding, &bytes, BODY_LIMIT).map_err(explain)?;
        return Ok((unpacked.unwrap_or(bytes).into(), HashMap::new()));
    }
    let mut files = unzip(&bytes).map_err(explain)?;
    let names: Vec<_> = files
        .keys()
        .filter(|name| files.len() == 1 || name.ends_with(".har"))
        .cloned()
        .collect();
    let recording = if let [only] = &names[..] {
        files.remove(only)
    } else {
        None
    };
    Ok((
        recording
            .ok_or("this archive holds no single recording; unpack it and import the folder")?,
        files,
    ))
}

fn unzip(bytes: &[u8]) -> Result<HashMap<String, Bytes>, Undecodable> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| Undecodable::Damaged)?;
    let (mut files, mut room) = (HashMap::new(), BODY_LIMIT);
    for index in 0..archive.len() {
        let mut file = archive.by_index(index).map_err(|_| Undecodable::Damaged)?;
        let contents = coding::read(&mut file, room)?;
        room -= contents.len();
        if file.is_file() {
            files.insert(
                String::from_utf8_lossy(file.name_raw()).into_owned(),
                contents.into(),
            );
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
