use std::fmt::Debug;

use bytes::Bytes;
use replay_runtime::http::{
    Body, Layer, Listen, Middleware, Proxy, Server, Service, blocking, client, client_builder,
};
use replay_runtime::{Broker, Error};

use crate::{implements, signatures};

signatures! {
    client => fn() -> reqwest::Client;
    client_builder => fn() -> reqwest::ClientBuilder;
    blocking::client => fn() -> reqwest::blocking::Client;
    blocking::client_builder => fn() -> reqwest::blocking::ClientBuilder;

    Middleware::new => fn() -> Middleware;
    Middleware::with_broker => fn(Middleware, Broker) -> Middleware;
    Middleware::allow_live => fn(Middleware) -> Middleware;
    Layer::new => fn() -> Layer;
    Layer::with_broker => fn(Layer, Broker) -> Layer;
    Layer::allow_live => fn(Layer) -> Layer;

    Server::start => fn(&str) -> Result<Server, Error>;
    Server::url => fn(&Server) -> &str;
    Proxy::start => fn() -> Result<Proxy, Error>;
    [Proxy::url, Proxy::ca_pem] => [fn(&Proxy) -> &str; 2];
    Proxy::env => fn(&Proxy) -> Vec<(&'static str, String)>;

    Listen::new => fn() -> Listen;
    Listen::with_broker => fn(Listen, Broker) -> Listen;
    Listen::port => fn(Listen, u16) -> Listen;
    Listen::extra_root => fn(Listen, String) -> Listen;
    Listen::on_exchange => fn(Listen, fn(&str)) -> Listen;
    Listen::server => fn(Listen, &str) -> Result<Server, Error>;
    Listen::proxy => fn(Listen) -> Result<Proxy, Error>;
}

implements! {
    Server, Proxy, Listen => [Debug + Send + Sync];
    Middleware => [reqwest_middleware::Middleware + Clone + Debug + Default];
    Layer => [tower::Layer<(), Service = Service<()>> + Clone + Debug + Default + Send + Sync];
    Body => [hyper::body::Body<Data = Bytes> + Debug + Send];
}
