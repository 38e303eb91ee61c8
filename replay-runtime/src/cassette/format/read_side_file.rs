//! Reading what a cassette says of a side file.

use super::diagnose::Flaw;
use super::read_values::{Read, members, number, text};
use super::side_file::{SideFile, Split};
use crate::syntax::MAX_BODY;
use crate::syntax::json::{Cursor, JsonType};

const SPLIT: &str = "`split` is \"lines\", or the lengths of the chunks, which add up to `size`";

pub(super) fn side_file(cursor: &mut Cursor<'_>, file: &[u8]) -> Read<SideFile> {
    let start = cursor.position();
    let mut name = None;
    let mut size = None;
    let mut crc32 = None;
    let mut own_split = Split::Whole;
    members(
        cursor,
        &["name", "size", "crc32", "split"],
        &mut |cursor, key| {
            match key {
                "name" => name = Some(text(cursor)?),
                "size" => size = Some(number(cursor, file, "a size is a whole number")?),
                "crc32" => crc32 = Some(number(cursor, file, "a CRC-32 is a whole number")?),
                _ => own_split = split(cursor, file)?,
            }
            Ok(())
        },
    )?;
    let (Some(name), Some(size), Some(crc32)) = (name, size, crc32) else {
        return Err(Flaw::new(
            start,
            "a side file has `name`, `size` and `crc32`",
        ));
    };
    if !SideFile::is_name(&name) {
        return Err(Flaw::new(
            start,
            "a side file's name is 32 hex digits and `.bin`",
        ));
    }
    if size > MAX_BODY {
        return Err(Flaw::body_too_large(start));
    }
    if let Split::Lengths(lengths) = &own_split
        && lengths.iter().copied().fold(0, usize::saturating_add) != size
    {
        return Err(Flaw::new(start, SPLIT));
    }
    Ok(SideFile {
        name,
        size,
        crc32,
        split: own_split,
    })
}

fn split(cursor: &mut Cursor<'_>, file: &[u8]) -> Read<Split> {
    match cursor.peek()? {
        JsonType::String if text(cursor)? == "lines" => Ok(Split::Lines),
        JsonType::Array => {
            let mut lengths = Vec::new();
            cursor.array(|cursor, _| number(cursor, file, SPLIT).map(|one| lengths.push(one)))?;
            Ok(Split::Lengths(lengths))
        }
        _ => Err(Flaw::new(cursor.position(), SPLIT)),
    }
}
