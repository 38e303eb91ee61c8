//! Where two documents differ in structure or value.

use std::collections::BTreeMap;

use super::cursor::{Cursor, SyntaxError};
use crate::syntax::path::PathStep;

/// One value that was added, removed or changed, as each side writes it.
pub(crate) struct JsonDifference<'a> {
    pub(crate) old: Option<&'a [u8]>,
    pub(crate) new: Option<&'a [u8]>,
}

/// Compares two valid documents. Array elements are paired by index, apart from a tail that only
/// moved.
pub(crate) fn differences<'a>(old: &'a [u8], new: &'a [u8]) -> Vec<JsonDifference<'a>> {
    let mut found = Vec::new();
    compare(Some(old.trim_ascii()), Some(new.trim_ascii()), &mut found);
    found
}

fn compare<'a>(old: Option<&'a [u8]>, new: Option<&'a [u8]>, found: &mut Vec<JsonDifference<'a>>) {
    let decoded = |value: &'a [u8]| Cursor::new(value).string().ok().map(|text| text.decoded());
    match (old, new) {
        _ if old == new => {}
        (Some(old @ [b'"', ..]), Some(new @ [b'"', ..])) if decoded(old) == decoded(new) => {}
        (Some(old @ [b'{', ..]), Some(new @ [b'{', ..]))
        | (Some(old @ [b'[', ..]), Some(new @ [b'[', ..])) => {
            let mut pairs = BTreeMap::<PathStep<'a>, (Option<&[u8]>, Option<&[u8]>)>::new();
            let (is_array, mut old, mut new) = (old[0] == b'[', children(old), children(new));
            while is_array
                && old
                    .last()
                    .zip(new.last())
                    .is_some_and(|(old, new)| old.1 == new.1)
            {
                old.pop();
                new.pop();
            }
            old.into_iter()
                .for_each(|(step, value)| pairs.entry(step).or_default().0 = Some(value));
            new.into_iter()
                .for_each(|(step, value)| pairs.entry(step).or_default().1 = Some(value));
            for (old, new) in pairs.into_values() {
                compare(old, new, found);
            }
        }
        _ => found.push(JsonDifference { old, new }),
    }
}

fn children<'a>(container: &'a [u8]) -> Vec<(PathStep<'a>, &'a [u8])> {
    let (mut cursor, mut all) = (Cursor::new(container), Vec::new());
    let mut visit = |cursor: &mut Cursor<'a>, step| {
        cursor
            .value()
            .map(|span| all.push((step, &container[span])))
    };
    // The document was checked when it was found.
    let _: Result<(), SyntaxError> = match container {
        [b'{', ..] => cursor.object(|cursor, key| visit(cursor, PathStep::Key(key.decoded()))),
        _ => cursor.array(|cursor, index| visit(cursor, PathStep::Index(index))),
    };
    all
}
