//! HTTP content codings.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder, ZlibDecoder, ZlibEncoder};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

pub const CODINGS: [&str; 4] = ["gzip", "deflate", "br", "zstd"];

pub fn encode(coding: &str, plain: impl AsRef<[u8]>) -> Vec<u8> {
    let plain = plain.as_ref();
    match coding {
        "gzip" => read_all(GzEncoder::new(plain, Compression::fast())),
        "deflate" => read_all(ZlibEncoder::new(plain, Compression::fast())),
        "zstd" => compress_to_vec(plain, CompressionLevel::Fastest),
        "br" => {
            let mut writer = brotli::CompressorWriter::new(Vec::new(), 4096, 2, 16);
            writer.write_all(plain).unwrap();
            writer.into_inner()
        }
        other => panic!("no coding {other}"),
    }
}

pub fn decode(coding: Option<&str>, bytes: &[u8]) -> Vec<u8> {
    match coding {
        None => bytes.to_vec(),
        Some("gzip") => read_all(GzDecoder::new(bytes)),
        Some("deflate") => read_all(ZlibDecoder::new(bytes)),
        Some("zstd") => read_all(ruzstd::decoding::StreamingDecoder::new(bytes).unwrap()),
        Some("br") => read_all(brotli::Decompressor::new(bytes, 4096)),
        Some(other) => panic!("no coding {other}"),
    }
}

fn read_all(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}
