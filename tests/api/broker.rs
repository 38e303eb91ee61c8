use std::fmt::{Debug, Display};
use std::future::Ready;
use std::hash::Hash;
use std::str::FromStr;

use futures_util::Stream;
use futures_util::stream::BoxStream;
use replay_runtime::{
    Bound, Broker, BrokerBuilder as Builder, Change, ChunkStream, Chunks, Client, Entered, Error,
    InCassette, MemoryStore, Mode, Outcome, Request, Response, ResponseChunk, Settings, Stub,
    TransportError, bind, call, call_async, secret, shared, shared_async,
};

use crate::{implements, signatures};

type Responder = fn(&Request) -> Result<Vec<ResponseChunk>, TransportError>;
type AsyncResponder = fn(&Request) -> BoxStream<'static, Result<ResponseChunk, TransportError>>;
type Setter<T> = fn(Builder, T) -> Builder;

signatures! {
    Broker::builder => fn(MemoryStore) -> Builder;
    Broker::current => fn() -> Option<Broker>;
    Broker::enter => fn(&Broker) -> Entered;
    Broker::mode => fn(&Broker) -> Mode;
    Broker::client => fn(&Broker) -> Client;
    Broker::stub => fn(&Broker, Stub);
    Broker::secret => fn(&Broker, &str) -> Result<String, Error>;
    Broker::finish => fn(&Broker) -> Result<Outcome, Error>;

    Builder::mode => Setter<Mode>;
    Builder::settings => Setter<Settings>;
    [Builder::label, Builder::rerun, Builder::version] => [Setter<String>; 3];
    [Builder::ignore, Builder::match_headers, Builder::redact, Builder::public] => [Setter<Vec<String>>; 4];
    [Builder::generated, Builder::unordered] => [Setter<Vec<String>>; 2];
    [Builder::drop, Builder::keep, Builder::volatile, Builder::keep_headers] => [Setter<Vec<String>>; 4];
    [Builder::origins, Builder::extra_roots, Builder::client_certificates]
        => [Setter<Vec<String>>; 3];
    [Builder::sealed, Builder::ordered, Builder::read_only] => [Setter<bool>; 3];
    [Builder::intercept, Builder::record_in_parallel, Builder::rehearse] => [Setter<bool>; 3];
    Builder::accept_findings => Setter<Vec<String>>;
    Builder::pass_through => Setter<Vec<String>>;
    [Builder::allow_unused, Builder::allow_repeats, Builder::allow_opaque] => [Setter<bool>; 3];
    [Builder::origin_names, Builder::secret_origins] => [Setter<Vec<(String, String)>>; 2];
    Builder::max_calls => Setter<usize>;
    Builder::responder => Setter<Responder>;
    Builder::async_responder => Setter<AsyncResponder>;
    Builder::admit => Setter<fn(&Request) -> Result<(), String>>;
    Builder::checkpoint => Setter<fn(&str) -> bool>;
    Builder::mutating => Setter<fn(&Request) -> bool>;
    Builder::normalize => Setter<fn(Request) -> Request>;
    Builder::filter => fn(Builder, &str, fn(&Request, Response) -> Response) -> Builder;
    Builder::build => fn(Builder) -> Result<Broker, Error>;

    [Mode::Replay, Mode::Record, Mode::Auto, Mode::Verify, Mode::Live] => [Mode; 5];
    Mode::from_env => fn() -> Result<Mode, Error>;
    Outcome::saved => fn(&Outcome) -> bool;
    Outcome::unused => fn(&Outcome) -> &[String];
    Outcome::changes => fn(&Outcome) -> &[Change];
    Stub::new => fn(fn(&Request) -> bool, Response) -> Stub;
    Stub::times => fn(Stub, usize) -> Stub;

    Client::new => fn(Responder) -> Client;
    Client::new_async => fn(AsyncResponder) -> Client;
    Client::with_broker => fn(Client, Broker) -> Client;
    Client::allow_live => fn(Client) -> Client;
    Client::send => fn(&Client, Request) -> Result<Response, Error>;
    Client::stream => fn(&Client, Request) -> Result<Chunks, Error>;
    Client::stream_async => fn(&Client, Request) -> Result<ChunkStream, Error>;
    |client, request| Box::new(client.send_async(request))
        => fn(&Client, Request) -> Box<dyn Future<Output = Result<Response, Error>> + Send + '_>;

    call => fn(&str, &str, fn() -> u8) -> u8;
    |name, args, real| Box::new(call_async(name, args, real)) => fn(&str, &str, Ready<u8>) -> Box<dyn Future<Output = u8> + Send>;
    secret => fn(&str) -> String;
    |closure| Box::new(bind(closure)) => fn(fn() -> u8) -> Box<dyn FnOnce() -> u8 + Send>;
    shared => fn(&str, fn() -> u8) -> u8;
    |name, set_up| Box::pin(shared_async(name, set_up))
        => fn(&str, Ready<u8>) -> futures_util::future::BoxFuture<'static, u8>;
    InCassette::in_cassette => fn(Ready<u8>) -> Bound<Ready<u8>>;
}

implements! {
    Broker, Client, Outcome => [Clone + Debug + Send + Sync];
    Builder, Stub => [Debug + Send + Sync];
    Client => [Default];
    Entered => [Debug];
    Outcome => [Display];
    Mode => [Copy + Debug + Default + Display + Eq + Hash + FromStr<Err = Error>];
    Chunks => [Iterator<Item = Result<ResponseChunk, Error>> + Debug + Send];
    ChunkStream => [Stream<Item = Result<ResponseChunk, Error>> + Debug + Send + Unpin];
    Bound<Ready<u8>> => [Future<Output = u8> + Debug + Send];
}
