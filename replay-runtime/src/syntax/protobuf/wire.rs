//! Protobuf's wire format: the fields of one message.

/// The highest number that a field may have.
const LAST_NUMBER: u64 = (1 << 29) - 1;

/// A field's value, by its wire type. Groups are obsolete, and are not read.
#[derive(Clone, Copy)]
pub(crate) enum Value<'a> {
    Varint(u64),
    Fixed64(u64),
    Delimited(&'a [u8]),
    Fixed32(u32),
}

/// Each field with its number. Nothing unless [`write`] gives the same bytes back.
pub(crate) fn read(mut rest: &[u8]) -> Option<Vec<(u64, Value<'_>)>> {
    let mut fields = Vec::new();
    while !rest.is_empty() {
        let tag = read_varint(&mut rest)?;
        let number = Some(tag >> 3).filter(|number| (1..=LAST_NUMBER).contains(number))?;
        let value = match tag & 7 {
            0 => Value::Varint(read_varint(&mut rest)?),
            1 => Value::Fixed64(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?)),
            2 => {
                let length = usize::try_from(read_varint(&mut rest)?).ok()?;
                Value::Delimited(rest.split_off(..length)?)
            }
            5 => Value::Fixed32(u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?)),
            _ => return None,
        };
        fields.push((number, value));
    }
    Some(fields)
}

/// The values of one field that has a length.
#[cfg(feature = "_grpc")]
pub(crate) fn delimited<'a>(
    fields: &[(u64, Value<'a>)],
    wanted: u64,
) -> impl Iterator<Item = &'a [u8]> {
    fields.iter().filter_map(move |field| match field {
        (number, Value::Delimited(bytes)) if *number == wanted => Some(*bytes),
        _ => None,
    })
}

pub(crate) fn write(number: u64, value: Value<'_>, out: &mut Vec<u8>) {
    let mut start = |wire_type: u64| write_varint(number << 3 | wire_type, out);
    match value {
        Value::Varint(value) => {
            start(0);
            write_varint(value, out);
        }
        Value::Fixed64(value) => {
            start(1);
            out.extend(value.to_le_bytes());
        }
        Value::Delimited(bytes) => {
            start(2);
            write_varint(bytes.len() as u64, out);
            out.extend_from_slice(bytes);
        }
        Value::Fixed32(value) => {
            start(5);
            out.extend(value.to_le_bytes());
        }
    }
}

/// A message in the envelope of gRPC and Connect, not compressed.
pub(crate) fn in_envelope(message: &[u8]) -> Vec<u8> {
    [&[0][..], &(message.len() as u32).to_be_bytes(), message].concat()
}

/// The messages of a body that is only such envelopes.
pub(crate) fn out_of_envelopes(mut body: &[u8]) -> Option<Vec<&[u8]>> {
    let mut messages = Vec::new();
    while let [0, a, b, c, d, rest @ ..] = body {
        let (message, others) =
            rest.split_at_checked(u32::from_be_bytes([*a, *b, *c, *d]) as usize)?;
        messages.push(message);
        body = others;
    }
    body.is_empty().then_some(messages)
}

/// One that is longer than it needs to be is refused.
fn read_varint(rest: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = *rest.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            let is_shortest = shift == 0 || (byte != 0 && number >> shift == u64::from(byte));
            return is_shortest.then_some(number);
        }
    }
    None
}

fn write_varint(mut number: u64, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}
