//! Hand-framed gRPC messages, in and out of an HTTP body.

use bytes::{Bytes, BytesMut};
use http::HeaderMap;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tower::BoxError;

pub type Body = UnsyncBoxBody<Bytes, BoxError>;

pub struct Outbox(UnboundedSender<Result<Frame<Bytes>, BoxError>>);

impl Outbox {
    pub fn open() -> (Self, Body) {
        let (sender, mut receiver) = unbounded_channel();
        let frames = futures_util::stream::poll_fn(move |context| receiver.poll_recv(context));
        (Self(sender), StreamBody::new(frames).boxed_unsync())
    }

    /// Sends a message in two frames, so that only its length prefix says where it ends.
    pub fn send(&self, message: &str) {
        let mut framed = Bytes::from(
            [
                &[0],
                &(message.len() as u32).to_be_bytes()[..],
                message.as_bytes(),
            ]
            .concat(),
        );
        for piece in [framed.split_to(3), framed] {
            self.0.send(Ok(Frame::data(piece))).ok();
        }
    }

    pub fn finish(self, status: &str) {
        let trailers =
            HeaderMap::from_iter([("grpc-status".parse().unwrap(), status.parse().unwrap())]);
        self.0.send(Ok(Frame::trailers(trailers))).ok();
    }

    pub fn fail(self) {
        self.0.send(Err("the message can't be encoded".into())).ok();
    }
}

pub struct Inbox {
    body: Body,
    pending: BytesMut,
    /// The headers, and the trailers once they have come.
    pub metadata: HeaderMap,
}

impl Inbox {
    pub fn new(body: Body, metadata: HeaderMap) -> Self {
        Self {
            body,
            pending: BytesMut::new(),
            metadata,
        }
    }

    pub async fn next(&mut self) -> Option<String> {
        loop {
            let end = self
                .pending
                .get(1..5)
                .map(|length| 5 + u32::from_be_bytes(length.try_into().unwrap()) as usize);
            if let Some(end) = end.filter(|end| *end <= self.pending.len()) {
                return Some(String::from_utf8(self.pending.split_to(end)[5..].to_vec()).unwrap());
            }
            match self.body.frame().await?.ok()?.into_data() {
                Ok(data) => self.pending.extend_from_slice(&data),
                Err(frame) => self.metadata.extend(frame.into_trailers().unwrap()),
            }
        }
    }

    pub async fn rest(&mut self) -> Vec<String> {
        let mut messages = Vec::new();
        while let Some(message) = self.next().await {
            messages.push(message);
        }
        messages
    }

    pub fn has_ended(&self) -> bool {
        hyper::body::Body::is_end_stream(&self.body)
    }

    pub fn status(&self) -> Option<&str> {
        self.metadata
            .get("grpc-status")
            .map(|status| status.to_str().unwrap())
    }
}
