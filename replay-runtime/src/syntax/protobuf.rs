//! Reading protobuf with no schema, for reports.
//!
//! Only a schema tells a string from a nested message. A guess is good enough to show a change, but
//! not to edit one, so these fields are not in the tree.

use std::collections::BTreeMap;
use std::fmt;

/// A message that is nested deeper is shown as bytes.
const MAX_DEPTH: usize = 16;

/// The way to a field: each number, and how many fields with it came before.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FieldPath(Vec<(u64, usize)>);

/// A field's value, by its wire type.
enum Value<'a> {
    Number(u64),
    Delimited(&'a [u8]),
}

/// The innermost fields of a message, with numbers as text. Nothing if it is no message.
pub(crate) fn leaves(message: &[u8]) -> Option<BTreeMap<FieldPath, Vec<u8>>> {
    let mut leaves = BTreeMap::new();
    add_leaves(fields(message)?, &FieldPath::default(), &mut leaves);
    Some(leaves)
}

fn add_leaves(
    members: Vec<(u64, Value<'_>)>,
    parent: &FieldPath,
    leaves: &mut BTreeMap<FieldPath, Vec<u8>>,
) {
    let mut counts = BTreeMap::<u64, usize>::new();
    for (number, value) in members {
        let count = counts.entry(number).or_default();
        let mut path = parent.clone();
        path.0.push((number, *count));
        *count += 1;
        let shown = match value {
            Value::Number(value) => value.to_string().into_bytes(),
            Value::Delimited(bytes) => {
                let may_nest = path.0.len() < MAX_DEPTH && !is_one_line(bytes);
                if may_nest && let Some(inner) = fields(bytes) {
                    add_leaves(inner, &path, leaves);
                    continue;
                }
                bytes.to_vec()
            }
        };
        leaves.insert(path, shown);
    }
}

fn is_one_line(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_ok_and(|text| !text.contains(char::is_control))
}

fn fields(mut rest: &[u8]) -> Option<Vec<(u64, Value<'_>)>> {
    let mut fields = Vec::new();
    while !rest.is_empty() {
        let tag = varint(&mut rest)?;
        let number = Some(tag >> 3).filter(|number| *number > 0)?;
        let value = match tag & 7 {
            0 => Value::Number(varint(&mut rest)?),
            1 => Value::Number(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?)),
            2 => {
                let length = usize::try_from(varint(&mut rest)?).ok()?;
                Value::Delimited(rest.split_off(..length)?)
            }
            5 => Value::Number(u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?).into()),
            _ => return None,
        };
        fields.push((number, value));
    }
    Some(fields)
}

fn varint(rest: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = rest.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Some(number);
        }
    }
    None
}

/// `2[1].3` is field 3 of the second field 2.
impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (depth, (number, index)) in self.0.iter().enumerate() {
            let separator = if depth == 0 { "" } else { "." };
            write!(f, "{separator}{number}")?;
            if *index > 0 {
                write!(f, "[{index}]")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(message: &[u8]) -> Option<Vec<String>> {
        let line = |(path, value): (_, Vec<u8>)| format!("{path}={}", value.escape_ascii());
        Some(leaves(message)?.into_iter().map(line).collect())
    }

    #[test]
    fn every_wire_type_is_read_at_any_depth() {
        let message = b"\x08\x96\x01\x12\x02(a\x12\x05\x1d\x01\x01\0\0\x21\x02\0\0\0\0\0\0\0";
        assert_eq!(
            shown(message).unwrap(),
            ["1=150", "2=(a", "2[1].3=257", "4=2"]
        );
    }

    #[test]
    fn a_message_that_is_cut_short_has_no_fields() {
        assert_eq!(shown(b"\x12\x05abc"), None);
        assert_eq!(shown(b"\x08\xff"), None);
    }

    #[test]
    fn random_bytes_never_give_more_fields_than_they_can_hold() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let length = random.usize(..24);
            let bytes: Vec<u8> = (0..length).map(|_| random.u8(..24)).collect();
            assert!(leaves(&bytes).is_none_or(|leaves| leaves.len() <= length / 2));
        }
    }
}
