//! Protobuf as JSON, with or without a schema, and back to the same bytes.
//!
//! | In the message | In the JSON |
//! |---|---|
//! | A field | `"2"`, or `"2 password"` if its name is known |
//! | A field that is repeated | A list |
//! | A varint | A number. One with its top bit set is negative |
//! | Four or eight bytes | `{"float": 1.5}`, `{"fixed32": 7}`, `{"double": …}` or `{"fixed64": …}` |
//! | Text | A string |
//! | Other bytes | `"\\x00ff"` |
//!
//! Only a schema tells a message from bytes that look like one. A wrong guess costs nothing but
//! looks, since a message is taken for one only if it is written back as it was.

mod from_json;
mod names;
mod to_json;
pub(crate) mod wire;

pub(crate) use self::from_json::{from_json, from_json_with_names};
#[cfg(feature = "_grpc")]
pub(crate) use self::names::FieldName;
pub(crate) use self::names::{NAMES_HEADER, Names};
pub(crate) use self::to_json::to_json;

/// A field's number, and its name if the key has one.
pub(crate) fn split_key(key: &[u8]) -> Option<(u64, &[u8])> {
    let length = key.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let number = str::from_utf8(&key[..length]).ok()?.parse().ok()?;
    match key[length..] {
        [] => Some((number, &[])),
        [b' ', ref name @ ..] => Some((number, name)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::wire::{self, Value};
    use super::{Names, from_json, from_json_with_names, to_json};

    fn message(random: &mut fastrand::Rng, depth: usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        for _ in 0..random.usize(..5) {
            let content = match random.u8(..4) {
                0 if depth > 0 => message(random, depth - 1),
                1 => Vec::from_iter((0..random.usize(..20)).map(|_| random.u8(..))),
                2 => random
                    .choice(["\\x00", "\\x", "\n\u{2}ab", "é\"\n"])
                    .unwrap()
                    .into(),
                _ => Vec::from_iter((0..random.usize(..40)).map(|_| random.u8(32..127))),
            };
            let value = match random.u8(..6) {
                0 => Value::Varint(random.u64(..) >> random.u8(..64)),
                1 => Value::Fixed32(random.u32(..)),
                2 => Value::Fixed64(random.u64(..)),
                3 => Value::Fixed64((random.f64() * 1e6).to_bits()),
                _ => Value::Delimited(&content),
            };
            wire::write(random.u64(1..5), value, &mut bytes);
        }
        bytes
    }

    #[test]
    fn any_message_gives_its_bytes_back_and_a_damaged_one_does_or_is_refused() {
        let mut random = fastrand::Rng::with_seed(23);
        for names in ["", "1=a>0,2=b*,3=c*>1;1=d"].map(Names::parse) {
            for _ in 0..1500 {
                let mut bytes = message(&mut random, 3);
                assert_eq!(from_json(&to_json(&bytes, &names).unwrap()).unwrap(), bytes);
                if !bytes.is_empty() {
                    let at = random.usize(..bytes.len());
                    bytes[at] = random.u8(..);
                }
                let again = to_json(&bytes, &names).map(|json| from_json(&json).unwrap());
                assert!(again.is_none_or(|again| again == bytes));
            }
        }
    }

    #[test]
    fn the_json_of_a_message_has_the_names_that_give_it_again() {
        let json =
            r#"{"1 user":{"2 name":"ada"},"3 tags":["a"],"4":-1,"5":{"double":0.5},"6":"\\xff00"}"#;
        let (bytes, names) = from_json_with_names(json.as_bytes()).unwrap();
        assert_eq!(names.to_string(), "1=user>1,3=tags*;2=name");
        assert_eq!(
            to_json(&bytes, &Names::parse(&names.to_string())).unwrap(),
            json.as_bytes()
        );
    }

    #[test]
    fn nesting_without_end_is_read_only_so_far() {
        let mut bytes = Vec::new();
        for _ in 0..2000 {
            let inner = std::mem::take(&mut bytes);
            wire::write(1, Value::Delimited(&inner), &mut bytes);
        }
        let json = to_json(&bytes, &Names::parse("1=next>0")).unwrap();
        assert_eq!(from_json(&json).unwrap(), bytes);
    }
}
