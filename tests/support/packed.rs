//! A small document with one string, in the binary formats that stores are given.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

/// The formats that can be edited.
#[derive(Clone, Copy, Debug)]
pub enum Packed {
    MessagePack,
    GzippedJson,
}

impl Packed {
    /// `{name: value, "n": 7}`
    pub fn write(self, name: &str, value: &str) -> Vec<u8> {
        let string = |text: &str| [&[0xd9, text.len() as u8], text.as_bytes()].concat();
        match self {
            Self::MessagePack => {
                [&b"\x82"[..], &string(name), &string(value), b"\xa1n\x07"].concat()
            }
            Self::GzippedJson => {
                let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
                write!(encoder, r#"{{"{name}":"{value}","n":7}}"#).unwrap();
                encoder.finish().unwrap()
            }
        }
    }

    /// The value of such a document. It panics if a length or a checksum is wrong.
    pub fn read(self, name: &str, bytes: &[u8]) -> String {
        match self {
            Self::MessagePack => {
                let field = bytes[3 + name.len()..].strip_suffix(b"\xa1n\x07").unwrap();
                let (length, value) = match field {
                    [0xd9, length, value @ ..] => (*length, value),
                    [first, value @ ..] => (first - 0xa0, value),
                    [] => panic!("no value"),
                };
                assert_eq!(usize::from(length), value.len());
                String::from_utf8(value.to_vec()).unwrap()
            }
            Self::GzippedJson => {
                let mut text = String::new();
                GzDecoder::new(bytes).read_to_string(&mut text).unwrap();
                let document: serde_json::Value = serde_json::from_str(&text).unwrap();
                document[name].as_str().unwrap().to_owned()
            }
        }
    }
}

/// `{name: value}`, as Python's pickle writes it.
pub fn pickle(name: &str, value: &str) -> Vec<u8> {
    let string = |text: &str| [&[0x8c, text.len() as u8], text.as_bytes(), b"\x94"].concat();
    let frame = [&b"}\x94"[..], &string(name), &string(value), b"s."].concat();
    [
        &b"\x80\x04\x95"[..],
        &(frame.len() as u64).to_le_bytes(),
        &frame,
    ]
    .concat()
}
