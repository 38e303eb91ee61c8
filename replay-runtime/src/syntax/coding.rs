//! Content codings. Output is counted as it is made, so decoding stops at the body limit.

use std::io::{self, Write};

use brotli_decompressor::DecompressorWriter;
use flate2::Compression;
use flate2::write::{DeflateDecoder, GzEncoder, MultiGzDecoder, ZlibDecoder, ZlibEncoder};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use super::limits::MAX_BODY;
use super::search::{find, run_end};
use super::zstd::ZstdDecoder;
use crate::exchange::Headers;

/// More layers of compression than this are not opened.
pub const MAX_CODINGS: usize = 4;

/// A way to encode a body for transport.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coding {
    /// One gzip member or several.
    Gzip,
    /// zlib, or the bare deflate that some servers send.
    Deflate,
    /// Brotli.
    Brotli,
    /// One Zstandard frame or several.
    Zstd,
    /// S3's upload framing, which carries a signature for each chunk.
    AwsChunked,
}

/// Why decoding stopped early.
#[derive(Debug, PartialEq, Eq)]
pub enum DecodeError {
    /// The bytes are damaged, cut short, or not in this coding.
    Corrupt,
    /// They decode to more than a body may hold.
    TooLarge,
}

impl Coding {
    pub(crate) fn named(name: &str) -> Option<Self> {
        let all = [
            Self::Gzip,
            Self::Deflate,
            Self::Brotli,
            Self::Zstd,
            Self::AwsChunked,
        ];
        all.into_iter().find(|coding| {
            coding
                .name()
                .eq_ignore_ascii_case(name.trim().trim_start_matches("x-"))
        })
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Deflate => "deflate",
            Self::Brotli => "br",
            Self::Zstd => "zstd",
            Self::AwsChunked => "aws-chunked",
        }
    }

    /// The codings that `content-encoding` lists, in the order they were applied, or the name of
    /// an unknown one.
    pub fn declared(headers: &Headers) -> Result<Vec<Self>, String> {
        let mut codings = Vec::new();
        for (_, value) in headers
            .0
            .iter()
            .filter(|(name, _)| name == "content-encoding")
        {
            for name in String::from_utf8_lossy(value).split(',').map(str::trim) {
                // Some servers put a character set here.
                if !["", "identity", "none", "utf-8", "utf8", "binary"]
                    .iter()
                    .any(|own| own.eq_ignore_ascii_case(name))
                {
                    codings.push(Self::named(name).ok_or(name)?);
                }
            }
        }
        Ok(codings)
    }

    /// The coding of a compressed file, by its first bytes.
    pub fn sniff(body: &[u8]) -> Option<Self> {
        match body {
            [0x1f, 0x8b, 0x08, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Self::Zstd),
            // A skippable frame, with which pzstd starts a file.
            [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    /// As much as can be decoded, and whether that is all.
    pub fn decode(self, body: &[u8]) -> (Vec<u8>, Result<(), DecodeError>) {
        let mut decoder = Decoder::new(self);
        let result = decoder.write(body).and_then(|()| decoder.finish());
        (decoder.take(), result)
    }

    /// Whether `body` has no damage, although it may stop short.
    pub(crate) fn is_start(self, body: &[u8]) -> bool {
        Decoder::new(self).write(body).is_ok()
    }

    pub(crate) fn has_encoder(self) -> bool {
        matches!(self, Self::Gzip | Self::Deflate | Self::Zstd)
    }

    /// Encodes again, if this coding has an encoder here.
    pub(crate) fn encode(self, body: &[u8]) -> Option<Vec<u8>> {
        match self {
            Self::Gzip => {
                let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
                encoder.write_all(body).and_then(|()| encoder.finish()).ok()
            }
            Self::Deflate => {
                let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
                encoder.write_all(body).and_then(|()| encoder.finish()).ok()
            }
            Self::Zstd => Some(compress_to_vec(body, CompressionLevel::Fastest)),
            Self::Brotli | Self::AwsChunked => None,
        }
    }
}

/// Decodes a body as it arrives.
pub(crate) enum Decoder {
    Gzip(MultiGzDecoder<Sink>),
    /// `deflate` means zlib, but some servers send it bare. The first byte tells.
    DeflateUnseen(Sink),
    Zlib(ZlibDecoder<Sink>),
    BareDeflate(DeflateDecoder<Sink>),
    Brotli(Box<DecompressorWriter<Sink>>),
    Zstd(ZstdDecoder<Sink>),
    /// Decoded only when all of it is here.
    AwsChunked(Vec<u8>, Sink),
}

impl Decoder {
    pub(crate) fn new(coding: Coding) -> Self {
        let sink = Sink::default();
        match coding {
            Coding::Gzip => Self::Gzip(MultiGzDecoder::new(sink)),
            Coding::Deflate => Self::DeflateUnseen(sink),
            Coding::Brotli => Self::Brotli(Box::new(DecompressorWriter::new(sink, 1 << 16))),
            Coding::Zstd => Self::Zstd(ZstdDecoder::new(sink)),
            Coding::AwsChunked => Self::AwsChunked(Vec::new(), sink),
        }
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<(), DecodeError> {
        if let (Self::DeflateUnseen(_), [first, ..]) = (&*self, bytes) {
            *self = match first & 0x8f {
                0x08 => Self::Zlib(ZlibDecoder::new(Sink::default())),
                _ => Self::BareDeflate(DeflateDecoder::new(Sink::default())),
            };
        }
        let writer: &mut dyn Write = match self {
            Self::Gzip(decoder) => decoder,
            Self::Zlib(decoder) => decoder,
            Self::BareDeflate(decoder) => decoder,
            Self::Brotli(decoder) => decoder,
            Self::DeflateUnseen(_) => return Ok(()),
            Self::Zstd(decoder) if decoder.pending() > MAX_BODY => {
                return Err(DecodeError::TooLarge);
            }
            Self::Zstd(decoder) => decoder,
            Self::AwsChunked(input, _) if input.len() > MAX_BODY => {
                return Err(DecodeError::TooLarge);
            }
            Self::AwsChunked(input, _) => input,
        };
        let result = writer.write_all(bytes).and_then(|()| writer.flush());
        self.explain(result)
    }

    pub(crate) fn finish(&mut self) -> Result<(), DecodeError> {
        let result = match self {
            Self::Gzip(decoder) => decoder.try_finish(),
            Self::Zlib(decoder) => decoder.try_finish(),
            Self::BareDeflate(decoder) => decoder.try_finish(),
            Self::Brotli(decoder) => decoder.close(),
            Self::DeflateUnseen(_) => Ok(()),
            Self::Zstd(decoder) => decoder.finish(),
            Self::AwsChunked(input, sink) => decode_aws_chunked(input, sink),
        };
        self.explain(result)
    }

    /// What has been decoded since the last call.
    pub(crate) fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.sink().bytes)
    }

    fn sink(&mut self) -> &mut Sink {
        match self {
            Self::Gzip(decoder) => decoder.get_mut(),
            Self::Zlib(decoder) => decoder.get_mut(),
            Self::BareDeflate(decoder) => decoder.get_mut(),
            Self::Brotli(decoder) => decoder.get_mut(),
            Self::Zstd(decoder) => &mut decoder.output,
            Self::DeflateUnseen(sink) | Self::AwsChunked(_, sink) => sink,
        }
    }

    fn explain(&mut self, result: io::Result<()>) -> Result<(), DecodeError> {
        result.map_err(|_| {
            if self.sink().total > MAX_BODY {
                DecodeError::TooLarge
            } else {
                DecodeError::Corrupt
            }
        })
    }
}

/// Collects decoded bytes, and fails once there have been too many.
#[derive(Default)]
pub(crate) struct Sink {
    bytes: Vec<u8>,
    total: usize,
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.total += bytes.len();
        if self.total > MAX_BODY {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn decode_aws_chunked(mut input: &[u8], sink: &mut Sink) -> io::Result<()> {
    loop {
        let digits = &input[..run_end(input, 0, |byte| byte.is_ascii_hexdigit())];
        let size = usize::from_str_radix(&String::from_utf8_lossy(digits), 16)
            .map_err(io::Error::other)?;
        if size == 0 {
            return Ok(());
        }
        let content =
            find(input, b"\r\n").and_then(|line_end| input[line_end + 2..].split_at_checked(size));
        let (data, rest) = content.ok_or(io::ErrorKind::UnexpectedEof)?;
        sink.write_all(data)?;
        input = rest
            .strip_prefix(b"\r\n")
            .ok_or(io::ErrorKind::InvalidData)?;
    }
}
