//! A session's notifications. They are the chunks of one entry, which its first LISTEN opens.

use std::future::pending;
use std::pin::pin;

use futures_util::future::{Either, select};
use futures_util::stream::{self, StreamExt};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use crate::broker::{Answer, Broker};
use crate::exchange::{
    Error, Request, Response, ResponseChunk, TransportError, TransportErrorKind,
};
use crate::wire::call;
use crate::wire::postgres::entry::{Formats, Recorder};
use crate::wire::postgres::messages::Status;
use crate::wire::postgres::upstream::Upstream;

type Pushed = Result<ResponseChunk, TransportError>;

/// The way of notifications from the real server through the broker.
pub(super) struct Notifications {
    pub(super) sender: UnboundedSender<Pushed>,
    /// Here until the entry is opened.
    receiver: Option<UnboundedReceiver<Pushed>>,
    /// Set from then until the entry ends.
    answer: Option<Answer>,
    /// The request of the entry, if a function or a block may have run a LISTEN.
    suspected: Option<Request>,
}

impl Notifications {
    pub(super) fn new() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self {
            sender,
            receiver: Some(receiver),
            answer: None,
            suspected: None,
        }
    }

    /// Does nothing the second time.
    pub(super) fn open(&mut self, broker: &Broker, request: &Request) -> Result<(), Error> {
        let Some(mut receiver) = self.receiver.take() else {
            return Ok(());
        };
        let live = stream::poll_fn(move |context| receiver.poll_recv(context));
        self.answer = Some(call::follow_stream(broker.route(request)?, live.boxed()));
        Ok(())
    }

    /// Notes a statement that may have run a LISTEN. Only a notification shows that it has.
    pub(super) fn suspect(&mut self, broker: &Broker, request: Request) -> Result<(), Error> {
        match self.receiver {
            Some(_) if !broker.mode().replays() => self.suspected = Some(request),
            Some(_) if broker.peek(&request).is_some() => self.open(broker, &request)?,
            _ => {}
        }
        Ok(())
    }

    /// Waits for a notification that shows a suspicion to be right, and gives the entry's request.
    pub(super) async fn confirmed(&mut self, upstream: Option<&mut Upstream>) -> Option<Request> {
        let (receiver, _) = self.receiver.as_ref().zip(self.suspected.as_ref())?;
        let has_come = !receiver.is_empty() || upstream?.notifies_next().await;
        self.suspected.take().filter(|_| has_come)
    }

    /// Waits for a notification, or for the server to end the session. It may be dropped.
    pub(super) async fn next(&mut self, mut upstream: Option<&mut Upstream>) -> Response {
        while let Some(answer) = &mut self.answer {
            let item = match upstream.as_deref_mut() {
                Some(live) => match select(answer.next(), pin!(live.listen())).await {
                    Either::Left((item, _)) => Some(item),
                    Either::Right((last, _)) => {
                        let recorder = Recorder::new("", Formats::Stored, Status::Idle);
                        let chunks = recorder.record(last.messages).into_chunks();
                        for item in chunks.into_iter().map(Ok).chain(last.failure.map(Err)) {
                            // The entry has ended if nobody takes it.
                            let _ = self.sender.send(item);
                        }
                        None
                    }
                },
                None => Some(answer.next().await),
            };
            match item {
                None => upstream = None,
                Some(Some(Ok(chunk))) => return Response::new().with(chunk),
                Some(end) => {
                    self.answer = None;
                    let failure = end.and_then(|item| item.err()?.transport().cloned());
                    let is_real = |it: &TransportError| it.kind() != TransportErrorKind::Cancelled;
                    if let Some(failure) = failure.filter(is_real) {
                        return Response::new().with_error(failure);
                    }
                }
            }
        }
        pending().await
    }
}
