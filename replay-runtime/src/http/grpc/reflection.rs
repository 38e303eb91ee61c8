//! Asking a live server for the names of a method's fields, by gRPC's reflection service.

use std::collections::BTreeSet;

use bytes::Bytes;
use futures_util::FutureExt;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderValue, Uri};

use super::descriptors::Descriptors;
use crate::broker::Broker;
use crate::broker::field_names::MethodNames;
use crate::exchange::Request;
use crate::host::durations::REFLECTION;
use crate::host::timeout;
use crate::http::body::Body;
use crate::http::received::{Sender, Transport};
use crate::syntax::protobuf::NAMES_HEADER;
use crate::syntax::protobuf::wire::{self, Value};

/// The newer one first.
const VERSIONS: [&str; 2] = ["v1", "v1alpha"];

/// The fields of a `ServerReflectionRequest` and of its response.
const FILE_BY_NAME: u64 = 3;
const FILE_WITH_SYMBOL: u64 = 4;
const FILES: u64 = 4;

/// Some servers send a file without those that it imports.
const MOST_FILES: usize = 64;

/// Has a call that goes live ask for its names too, once its own answer has begun. So the server is
/// asked only if the test has called it, and after that call.
pub(super) fn add_to(transport: &mut Transport, broker: &Broker, request: &Request) {
    let (broker, request, sender) = (
        broker.downgrade(),
        request.clone(),
        transport.sender.clone(),
    );
    transport.sender = Sender::new(move |outgoing| {
        let (broker, request, sender) = (broker.clone(), request.clone(), sender.clone());
        let service = Service {
            uri: outgoing.uri().clone(),
            headers: outgoing.headers().clone(),
            sender,
        };
        let sending = service.sender.send(outgoing);
        async move {
            let mut response = sending.await?;
            let mut names = broker
                .upgrade()
                .and_then(|own| own.reflected_names(&request));
            if names.is_none() && super::is_grpc(response.headers()) {
                names = timeout(REFLECTION, service.names()).await.flatten();
                broker
                    .upgrade()
                    .inspect(|own| own.note_reflection(&request, names.clone()));
            }
            let names = names.map(|own| own.response).filter(|own| !own.is_empty());
            if let Some(Ok(names)) = names.map(HeaderValue::try_from) {
                response.headers_mut().insert(NAMES_HEADER, names);
            }
            Ok(response)
        }
        .boxed()
    });
}

/// The server of one call, with that call's credentials.
struct Service {
    uri: Uri,
    headers: http::HeaderMap,
    sender: Sender,
}

impl Service {
    /// `None` if the server has no reflection.
    async fn names(&self) -> Option<MethodNames> {
        let (rest, method) = self.uri.path().rsplit_once('/')?;
        let (prefix, service) = rest.rsplit_once('/')?;
        for version in VERSIONS {
            let path =
                format!("{prefix}/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo");
            let Some(mut files) = self.ask(&path, FILE_WITH_SYMBOL, service).await else {
                continue;
            };
            let mut asked = BTreeSet::new();
            loop {
                let descriptors = Descriptors::read(&files);
                let mut missing = descriptors.missing_imports().into_iter();
                let next =
                    missing.find(|name| asked.len() < MOST_FILES && asked.insert(name.clone()));
                let Some(name) = next else {
                    return Some(descriptors.names_of(service, method).unwrap_or_default());
                };
                files.extend(
                    self.ask(&path, FILE_BY_NAME, &name)
                        .await
                        .into_iter()
                        .flatten(),
                );
            }
        }
        None
    }

    /// Gives the descriptors of files. There are none for a name that the server does not know.
    async fn ask(&self, path: &str, question: u64, name: &str) -> Option<Vec<Bytes>> {
        let mut message = Vec::new();
        wire::write(question, Value::Delimited(name.as_bytes()), &mut message);
        let mut uri = self.uri.clone().into_parts();
        uri.path_and_query = Some(path.parse().ok()?);
        let request =
            http::Request::post(Uri::from_parts(uri).ok()?).version(http::Version::HTTP_2);
        let mut request = request
            .body(Body::whole(wire::in_envelope(&message).into()))
            .ok()?;
        let headers = request.headers_mut();
        headers.clone_from(&self.headers);
        for name in [
            CONTENT_LENGTH.as_str(),
            "grpc-encoding",
            "grpc-accept-encoding",
            "grpc-timeout",
        ] {
            headers.remove(name);
        }
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/grpc"));

        let body = self
            .sender
            .send(request)
            .await
            .ok()?
            .into_body()
            .gather()
            .await
            .ok()?;
        let reply = wire::read(wire::out_of_envelopes(&body)?.first()?)?;
        let lists = wire::delimited(&reply, FILES).filter_map(wire::read);
        let files = |list: Vec<_>| {
            Vec::from_iter(wire::delimited(&list, 1).map(|file| body.slice_ref(file)))
        };
        Some(lists.flat_map(files).collect())
    }
}
