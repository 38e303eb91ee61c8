//! The user's closures.

use std::sync::Arc;

use futures_util::stream::{self, Stream, StreamExt};

use super::answer::Source;
use crate::exchange::{Request, Response, ResponseChunk, TransportError};
use crate::matching::Normalizer;

type Hook<Argument, Output> = Box<dyn Fn(&Argument) -> Output + Send + Sync>;
type Respond = Arc<dyn Fn(&Request) -> Source + Send + Sync>;
type Filter = Box<dyn Fn(&Request, Response) -> Response + Send + Sync>;

/// The closures that were given to a broker's builder.
#[derive(Default)]
pub(super) struct Hooks {
    pub(super) responders: Responders,
    pub(super) admit: Vec<Hook<Request, Result<(), String>>>,
    pub(super) checkpoint: Option<Hook<str, bool>>,
    pub(super) mutating: Option<Hook<Request, bool>>,
    pub(super) normalizers: Vec<Normalizer>,
    pub(super) filters: Vec<(String, Filter)>,
}

impl Hooks {
    /// Whether a call mutates, by the user's rule or else by its protocol's.
    pub(super) fn mutates(&self, request: &Request) -> bool {
        match &self.mutating {
            Some(mutates) => mutates(request),
            None => request.rules().mutates(request),
        }
    }
}

/// The closures that make live calls.
#[derive(Clone, Default)]
pub(crate) struct Responders {
    blocking: Option<Respond>,
    asynchronous: Option<Respond>,
}

impl Responders {
    pub(crate) fn set_blocking<F, I>(&mut self, responder: F)
    where
        F: Fn(&Request) -> Result<I, TransportError> + Send + Sync + 'static,
        I: IntoIterator<
                Item: Into<Result<ResponseChunk, TransportError>>,
                IntoIter: Send + 'static,
            >,
    {
        self.blocking = Some(Arc::new(move |request| match responder(request) {
            Ok(chunks) => {
                let mut chunks = chunks.into_iter();
                stream::iter(std::iter::from_fn(move || chunks.next().map(Into::into))).boxed()
            }
            Err(error) => stream::iter([Err(error)]).boxed(),
        }));
    }

    pub(crate) fn set_async<F, S>(&mut self, responder: F)
    where
        F: Fn(&Request) -> S + Send + Sync + 'static,
        S: Stream<Item: Into<Result<ResponseChunk, TransportError>>> + Send + 'static,
    {
        self.asynchronous = Some(Arc::new(move |request| {
            responder(request).map(Into::into).boxed()
        }));
    }

    /// The responder for a caller. One that can't wait can't use the asynchronous one.
    pub(crate) fn choose(&self, can_wait: bool) -> Option<&Respond> {
        self.asynchronous
            .as_ref()
            .filter(|_| can_wait)
            .or(self.blocking.as_ref())
    }
}
