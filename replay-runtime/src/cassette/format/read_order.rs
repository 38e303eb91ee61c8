//! Reading when the parts of an entry's answer arrived.

use super::diagnose::Flaw;
use super::read_values::{Read, members, number};
use crate::order::placement::{AnswerPart, Mark};
use crate::syntax::json::{Cursor, JsonType};

const NOT_A_PART: &str = "`from` is \"start\", \"end\", or a chunk's number, counted from 0";
const NOT_A_COUNT: &str = "a count is a whole number, 0 or more";

pub(super) fn order(cursor: &mut Cursor<'_>, file: &[u8]) -> Read<Vec<Mark>> {
    let mut marks: Vec<Mark> = Vec::new();
    cursor.array(|cursor, _| {
        let mark = mark(cursor, file)?;
        if marks.last().is_some_and(|last| last.part >= mark.part) {
            let problem = "each item of `order` must be `from` a later part than the one before";
            return Err(Flaw::new(cursor.position(), problem));
        }
        marks.push(mark);
        Ok(())
    })?;
    Ok(marks)
}

fn mark(cursor: &mut Cursor<'_>, file: &[u8]) -> Read<Mark> {
    const KEYS: &[&str] = &["from", "after_calls", "after_answers"];
    let mut mark = Mark::AT_ONCE;
    members(cursor, KEYS, &mut |cursor, key| {
        match key {
            "from" => mark.part = part(cursor, file)?,
            "after_calls" => mark.later_calls = number(cursor, file, NOT_A_COUNT)?,
            _ => mark.earlier_answers = number(cursor, file, NOT_A_COUNT)?,
        }
        Ok(())
    })?;
    Ok(mark)
}

fn part(cursor: &mut Cursor<'_>, file: &[u8]) -> Read<AnswerPart> {
    if cursor.peek()? != JsonType::String {
        return number(cursor, file, NOT_A_PART).map(AnswerPart::Chunk);
    }
    match &cursor.string()?.decoded()[..] {
        b"start" => Ok(AnswerPart::Start),
        b"end" => Ok(AnswerPart::End),
        _ => Err(Flaw::new(cursor.position(), NOT_A_PART)),
    }
}
