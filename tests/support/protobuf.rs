//! Protobuf messages, written by hand.

fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

pub fn number(field: u64, value: u64) -> Vec<u8> {
    [varint(field << 3), varint(value)].concat()
}

/// A field that holds text, bytes or a message.
pub fn bytes(field: u64, content: impl AsRef<[u8]>) -> Vec<u8> {
    let content = content.as_ref();
    [
        &varint(field << 3 | 2),
        &varint(content.len() as u64),
        content,
    ]
    .concat()
}

/// A field that holds a message of these fields.
pub fn message(field: u64, fields: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    bytes(field, Vec::from_iter(fields).concat())
}

/// A message of these fields, as gRPC sends it.
pub fn framed(fields: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let message = Vec::from_iter(fields).concat();
    [&[0][..], &(message.len() as u32).to_be_bytes(), &message].concat()
}
