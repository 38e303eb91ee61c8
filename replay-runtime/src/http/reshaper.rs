//! Decoding a body and cutting it into events, as it arrives.

use crate::body::coding::{DecodeError, Decoder};
use crate::body::events::Splitter;
use crate::body::{MAX_BODY, too_large};
use crate::exchange::{Error, Request, Response, ResponseChunk, TransportError, TransportErrorKind};
use crate::policy::{body_changed, reply};

pub(super) struct Reshaper {
    decoder: Option<Decoder>,
    splitter: Option<Splitter>,
}

impl Reshaper {
    /// Takes the head of the response, and makes it describe the body that will be given.
    pub(super) fn new(request: &Request, head: &mut Response) -> Self {
        let coding = reply::requested_coding(request, head.status, &head.headers);
        if coding.is_some() {
            head.headers.remove("content-encoding");
            head.headers.remove("content-length");
            body_changed(head);
        }
        Self { decoder: coding.map(Decoder::new), splitter: reply::framing(&head.headers).map(Splitter::new) }
    }

    /// What can be given once this item, or the end, has arrived.
    pub(super) fn push(
        &mut self,
        item: Option<Result<ResponseChunk, TransportError>>,
    ) -> Vec<Result<ResponseChunk, Error>> {
        let (mut bytes, mut last) = match item {
            Some(Ok(head @ ResponseChunk::Head { .. })) => return vec![Ok(head)],
            Some(Ok(ResponseChunk::Data(bytes))) => (Some(bytes), None),
            ending => (None, ending.map(|item| item.map_err(Error::from))),
        };
        let is_end = bytes.is_none();
        if let Some(mut decoder) = self.decoder.take() {
            match if let Some(bytes) = &bytes { decoder.write(bytes) } else { decoder.finish() } {
                Err(DecodeError::TooLarge) => return vec![Err(too_large())],
                Err(DecodeError::Corrupt) if !matches!(last, Some(Err(_))) => {
                    let message = "the body is not in the coding that its content-encoding names";
                    last = Some(Err(TransportError::new(TransportErrorKind::Other, message).into()));
                }
                _ => {}
            }
            bytes = Some(decoder.take().into());
            self.decoder = (!is_end).then_some(decoder);
        }
        let mut pieces = Vec::new();
        match &mut self.splitter {
            Some(splitter) => {
                splitter.feed(&bytes.unwrap_or_default());
                pieces.extend(std::iter::from_fn(|| splitter.next_event()));
                if splitter.pending() > MAX_BODY {
                    return vec![Err(too_large())];
                }
                pieces.extend((is_end || last.is_some()).then(|| splitter.remainder()).flatten());
            }
            None => pieces.extend(bytes.filter(|bytes| !bytes.is_empty())),
        }
        pieces.into_iter().map(|bytes| Ok(ResponseChunk::Data(bytes))).chain(last).collect()
    }
}
