//! Decoding a body and cutting it into events, as it arrives.

use bytes::Bytes;

use crate::exchange::{
    Error, Request, Response, ResponseChunk, TransportError, TransportErrorKind,
};
use crate::protocol::http::reply;
use crate::protocol::names::remove_checksums;
use crate::syntax::coding::{DecodeError, Decoder};
use crate::syntax::events::Splitter;
use crate::syntax::{MAX_BODY, too_large};

pub(super) struct Reshaper {
    /// Outermost first.
    decoders: Vec<Decoder>,
    splitter: Option<Splitter>,
}

impl Reshaper {
    /// Takes the head of the response, and makes it describe the body that will be given.
    pub(super) fn new(request: &Request, head: &mut Response) -> Self {
        let codings = reply::requested_codings(request, head.status, &head.headers);
        if !codings.is_empty() {
            head.headers.remove("content-encoding");
            head.headers.remove("content-length");
            remove_checksums(head);
        }
        Self {
            decoders: codings.into_iter().map(Decoder::new).collect(),
            splitter: reply::framing(&head.headers).map(Splitter::new),
        }
    }

    /// What can be given once this item, or the end, has arrived.
    pub(super) fn push(
        &mut self,
        item: Option<Result<ResponseChunk, TransportError>>,
    ) -> Vec<Result<ResponseChunk, Error>> {
        let is_end = !matches!(item, Some(Ok(ResponseChunk::Data(_))));
        let (mut bytes, mut last) = match item {
            Some(Ok(head @ ResponseChunk::Head { .. })) => return vec![Ok(head)],
            Some(Ok(ResponseChunk::Data(bytes))) => (bytes, None),
            ending => (Bytes::new(), ending.map(|item| item.map_err(Error::from))),
        };
        for decoder in &mut self.decoders {
            match decoder
                .write(&bytes)
                .and_then(|()| if is_end { decoder.finish() } else { Ok(()) })
            {
                Err(DecodeError::TooLarge) => return vec![Err(too_large())],
                Err(DecodeError::Corrupt) if !matches!(last, Some(Err(_))) => {
                    let message = "the body is not in the coding that its content-encoding names";
                    last = Some(Err(
                        TransportError::new(TransportErrorKind::Other, message).into()
                    ));
                }
                _ => {}
            }
            bytes = decoder.take().into();
        }
        if is_end {
            self.decoders.clear();
        }
        let mut pieces = Vec::new();
        match &mut self.splitter {
            Some(splitter) => {
                splitter.feed(&bytes);
                pieces.extend(std::iter::from_fn(|| splitter.next_event()));
                if splitter.pending() > MAX_BODY {
                    return vec![Err(too_large())];
                }
                pieces.extend(
                    (is_end || last.is_some())
                        .then(|| splitter.remainder())
                        .flatten(),
                );
            }
            None => pieces.extend(Some(bytes).filter(|bytes| !bytes.is_empty())),
        }
        pieces
            .into_iter()
            .map(|bytes| Ok(ResponseChunk::Data(bytes)))
            .chain(last)
            .collect()
    }
}
