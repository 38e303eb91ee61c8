//! The heads of CBOR's items (RFC 8949) and MessagePack's. A head gives an item's type, and its
//! value or its length.

/// A binary format with the shapes of JSON.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Cbor,
    MessagePack,
}

/// What the first bytes of an item say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Head {
    Integer(i128),
    Float(f64),
    Boolean(bool),
    Null,
    /// This many bytes follow.
    Text(usize),
    Bytes(usize),
    Extension(usize),
    /// This many items follow. With no count, a `Break` ends them.
    Array(Option<usize>),
    Map(Option<usize>),
    /// CBOR's note on the meaning of the next item.
    Tag,
    Break,
}

impl Dialect {
    /// The head that `text` starts with, and its length.
    pub(super) fn read(self, text: &[u8]) -> Option<(Head, usize)> {
        let (first, rest) = text.split_first()?;
        let (head, width) = match self {
            Self::Cbor => read_cbor(*first, rest)?,
            Self::MessagePack => read_message_pack(*first, rest)?,
        };
        Some((head, 1 + width))
    }

    /// Writes the head of an integer, a string or a container with a count. Any other is null.
    pub(super) fn write(self, head: Head) -> Vec<u8> {
        match self {
            Self::Cbor => write_cbor(head),
            Self::MessagePack => write_message_pack(head),
        }
    }

    /// Writes a whole text item.
    pub(super) fn string(self, text: &[u8]) -> Vec<u8> {
        [&self.write(Head::Text(text.len())), text].concat()
    }

    /// A number or a literal, as JSON would write it.
    pub(super) fn scalar_text(self, item: &[u8]) -> String {
        match self.read(item) {
            Some((Head::Integer(number), _)) => number.to_string(),
            Some((Head::Float(number), _)) => number.to_string(),
            Some((Head::Boolean(flag), _)) => flag.to_string(),
            _ => "null".to_owned(),
        }
    }
}

fn big_endian(text: &[u8], width: usize) -> Option<u64> {
    let bytes = text.get(..width)?.iter();
    Some(bytes.fold(0, |number, byte| number << 8 | u64::from(*byte)))
}

/// `first`, and then the last `width` bytes of `number`.
fn with_argument(first: u8, number: u64, width: usize) -> Vec<u8> {
    [&[first], &number.to_be_bytes()[8 - width..]].concat()
}

/// Gives the head, and how many bytes of `rest` it takes.
fn read_cbor(first: u8, rest: &[u8]) -> Option<(Head, usize)> {
    let (argument, width) = match (first, first & 0x1f) {
        (0x9f, _) => return Some((Head::Array(None), 0)),
        (0xbf, _) => return Some((Head::Map(None), 0)),
        (0xff, _) => return Some((Head::Break, 0)),
        (_, small @ ..24) => (u64::from(small), 0),
        (_, size @ 24..28) => (big_endian(rest, 1 << (size - 24))?, 1 << (size - 24)),
        _ => return None,
    };
    let length = || usize::try_from(argument).ok();
    let head = match (first >> 5, first) {
        (0, _) => Head::Integer(argument.into()),
        (1, _) => Head::Integer(-1 - i128::from(argument)),
        (2, _) => Head::Bytes(length()?),
        (3, _) => Head::Text(length()?),
        (4, _) => Head::Array(Some(length()?)),
        (5, _) => Head::Map(Some(length()?)),
        (6, _) => Head::Tag,
        (_, 0xf4 | 0xf5) => Head::Boolean(first == 0xf5),
        (_, 0xf9) => Head::Float(half_float(argument as u16)),
        (_, 0xfa) => Head::Float(f32::from_bits(argument as u32).into()),
        (_, 0xfb) => Head::Float(f64::from_bits(argument)),
        _ => Head::Null,
    };
    Some((head, width))
}

fn half_float(bits: u16) -> f64 {
    let fraction = f64::from(bits & 0x3ff);
    let size = match i32::from(bits >> 10 & 0x1f) {
        0 => fraction * 2_f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        exponent => (1024.0 + fraction) * 2_f64.powi(exponent - 25),
    };
    if bits >> 15 == 0 { size } else { -size }
}

fn write_cbor(head: Head) -> Vec<u8> {
    let (major, argument) = match head {
        Head::Integer(number @ 0..) => (0, number as u64),
        Head::Integer(number) => (1, (-1 - number) as u64),
        Head::Bytes(length) => (2, length as u64),
        Head::Text(length) => (3, length as u64),
        Head::Array(Some(count)) => (4, count as u64),
        Head::Map(Some(count)) => (5, count as u64),
        _ => return vec![0xf6],
    };
    let (size, width) = match argument {
        ..24 => (argument as u8, 0),
        24..0x100 => (24, 1),
        0x100..0x1_0000 => (25, 2),
        0x1_0000..0x1_0000_0000 => (26, 4),
        _ => (27, 8),
    };
    with_argument(major << 5 | size, argument, width)
}

/// Gives the head, and how many bytes of `rest` it takes.
fn read_message_pack(first: u8, rest: &[u8]) -> Option<(Head, usize)> {
    let width = match first {
        0xc4 | 0xc7 | 0xcc | 0xd0 | 0xd9 => 1,
        0xc5 | 0xc8 | 0xcd | 0xd1 | 0xda | 0xdc | 0xde => 2,
        0xc6 | 0xc9 | 0xca | 0xce | 0xd2 | 0xdb | 0xdd | 0xdf => 4,
        0xcb | 0xcf | 0xd3 => 8,
        _ => 0,
    };
    let argument = big_endian(rest, width)?;
    let length = argument as usize;
    let head = match first {
        0x00..0x80 | 0xe0.. => Head::Integer((first as i8).into()),
        0x80..0x90 => Head::Map(Some(usize::from(first & 0x0f))),
        0x90..0xa0 => Head::Array(Some(usize::from(first & 0x0f))),
        0xa0..0xc0 => Head::Text(usize::from(first & 0x1f)),
        0xc0 => Head::Null,
        0xc1 => return None,
        0xc2 | 0xc3 => Head::Boolean(first == 0xc3),
        0xc4..=0xc6 => Head::Bytes(length),
        // An extension's content starts with a byte for its type.
        0xc7..=0xc9 => Head::Extension(length.checked_add(1)?),
        0xca => Head::Float(f32::from_bits(argument as u32).into()),
        0xcb => Head::Float(f64::from_bits(argument)),
        0xcc..=0xcf => Head::Integer(argument.into()),
        0xd0..=0xd3 => {
            let unused_bits = 64 - 8 * width;
            Head::Integer(((argument as i64) << unused_bits >> unused_bits).into())
        }
        0xd4..=0xd8 => Head::Extension(1 + (1 << (first - 0xd4))),
        0xd9..=0xdb => Head::Text(length),
        0xdc | 0xdd => Head::Array(Some(length)),
        0xde | 0xdf => Head::Map(Some(length)),
    };
    Some((head, width))
}

fn write_message_pack(head: Head) -> Vec<u8> {
    match head {
        Head::Integer(number @ -32..0x80) => vec![number as u8],
        Head::Integer(number @ 0..) => with_argument(0xcf, number as u64, 8),
        Head::Integer(number) => with_argument(0xd3, number as u64, 8),
        Head::Text(length @ ..32) => vec![0xa0 | length as u8],
        Head::Text(length @ ..0x100) => with_argument(0xd9, length as u64, 1),
        Head::Text(length) => with_argument(0xdb, length as u64, 4),
        Head::Bytes(length @ ..0x100) => with_argument(0xc4, length as u64, 1),
        Head::Bytes(length) => with_argument(0xc6, length as u64, 4),
        Head::Array(Some(count @ ..16)) => vec![0x90 | count as u8],
        Head::Array(Some(count)) => with_argument(0xdd, count as u64, 4),
        Head::Map(Some(count @ ..16)) => vec![0x80 | count as u8],
        Head::Map(Some(count)) => with_argument(0xdf, count as u64, 4),
        _ => vec![0xc0],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_written_head_reads_back() {
        for dialect in [Dialect::Cbor, Dialect::MessagePack] {
            for size in [
                0, 15, 16, 23, 24, 31, 32, 33, 127, 128, 255, 256, 65_535, 65_536,
            ] {
                for head in [
                    Head::Integer(size as i128),
                    Head::Integer(-(size as i128)),
                    Head::Text(size),
                    Head::Bytes(size),
                    Head::Array(Some(size)),
                    Head::Map(Some(size)),
                ] {
                    let written = dialect.write(head);
                    assert_eq!(dialect.read(&written), Some((head, written.len())));
                }
            }
        }
    }

    #[test]
    fn numbers_are_read_in_every_width() {
        assert_eq!(Dialect::Cbor.scalar_text(&[0x39, 0x03, 0xe7]), "-1000");
        assert_eq!(Dialect::Cbor.scalar_text(&[0xf9, 0x3e, 0x00]), "1.5");
        assert_eq!(
            Dialect::MessagePack.scalar_text(&[0xd1, 0xfc, 0x18]),
            "-1000"
        );
        assert_eq!(
            Dialect::MessagePack.scalar_text(&[0xca, 0x3f, 0xc0, 0, 0]),
            "1.5"
        );
    }
}
