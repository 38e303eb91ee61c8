//! A client sees the same without us, while recording and in replay.

use std::convert::Infallible;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::rustls::server::{NoClientAuth, WebPkiClientVerifier};
use tokio_rustls::rustls::{RootCertStore, ServerConfig, crypto::aws_lc_rs};

use crate::child::Expect;
use crate::package::{Package, RECORD, REPLAY};
use crate::support::authority::Authority;
use crate::support::reply::Reply;
use crate::support::text::assert_omits;
use crate::support::upstream::Upstream;

const VALID: [i32; 2] = [2000, 3000];

/// The lines in which steps say what they got.
fn seen(mut run: std::process::Command) -> Vec<String> {
    let log = run.passes().0;
    let lines = log
        .lines()
        .filter(|line| line.contains(" gave ") || line.contains(" failed: "));
    lines
        .map(|line| line.rsplit(" ... ").next().unwrap().to_owned())
        .collect()
}

/// Takes `steps` without us and then records them, each time with new servers from `start`, which
/// are gone in replay. Each line of what they got must hold its part of `expected`.
#[track_caller]
pub fn is_as_without_us<S>(package: &Package, start: impl Fn() -> (S, String), expected: &[&str]) {
    let (servers, steps) = start();
    let without_us = seen(package.without_cassette(&steps));
    drop(servers);
    assert_eq!(without_us.len(), expected.len(), "{without_us:#?}");
    for (line, part) in without_us.iter().zip(expected) {
        assert!(line.contains(part), "{without_us:#?}");
    }
    let (servers, steps) = start();
    assert_eq!(
        seen(package.script(RECORD, &steps)),
        without_us,
        "while recording"
    );
    drop(servers);
    assert_eq!(
        seen(package.script(REPLAY, &steps)),
        without_us,
        "{}",
        package.cassette()
    );
}

/// Does `serve` for each connection, for as long as the process lasts.
fn raw_server(serve: fn(TcpStream)) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            thread::spawn(move || serve(stream));
        }
    });
    address
}

fn read_to_end(mut stream: TcpStream) {
    let _ = stream.read_to_end(&mut Vec::new());
}

fn tls(
    issuer: &Authority,
    host: &str,
    years: [i32; 2],
    clients: Option<&Authority>,
) -> ServerConfig {
    let provider = Arc::new(aws_lc_rs::default_provider());
    let verifier = clients.map_or(Arc::new(NoClientAuth) as _, |authority| {
        let mut roots = RootCertStore::empty();
        roots.add(authority.der()).unwrap();
        WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
            .build()
            .unwrap()
    });
    let (certificate, key) = issuer.issue(host, years);
    let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    let builder =
        ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder = builder.unwrap().with_client_cert_verifier(verifier);
    builder
        .with_single_cert(vec![certificate.into()], key)
        .unwrap()
}

fn https(config: ServerConfig) -> (Upstream, String) {
    let upstream = Upstream::https(Arc::new(config).into(), |_| Reply::text("secure"));
    let url = format!("https://localhost:{}/", upstream.address().port());
    (upstream, url)
}

fn trusting(authority: &Authority) -> Package {
    let package = Package::new();
    package.write("roots.pem", &authority.pem());
    package
}

pub fn a_closed_port() {
    let start = || {
        let closed = Upstream::refusing(|_| Reply::nothing());
        let address = closed.address();
        let open = Upstream::counter();
        let steps = format!(
            "see http://{address}/, see {}, see http://localhost:1/, check {address}",
            open.url("/")
        );
        ((closed, open), steps)
    };
    let refused = "connect: ConnectionRefused";
    is_as_without_us(
        &Package::new(),
        start,
        &[refused, "HTTP/1.1 1", refused, "refused"],
    );
}

pub fn a_server_that_is_only_checked_for() {
    let start = || {
        let greeter = raw_server(|mut stream| drop(stream.write_all(b"220 ready\r\n")));
        let upstream = Upstream::counter();
        let steps = format!("check {}, check {greeter}", upstream.address());
        (upstream, steps)
    };
    is_as_without_us(&Package::new(), start, &["a connection"; 2]);
}

pub fn a_server_that_never_takes_the_connection() {
    let start = || {
        let runtime = Runtime::new().unwrap();
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let listener = runtime.block_on(async { socket.listen(1) }).unwrap();
        let address = listener.local_addr().unwrap();
        let queue = || TcpStream::connect_timeout(&address, Duration::from_millis(100)).ok();
        let queued = Vec::from_iter(std::iter::from_fn(queue));

        (
            (queued, listener, runtime),
            format!("hurry http://{address}/"),
        )
    };
    is_as_without_us(&Package::new(), start, &["connect: timeout"]);
}

pub fn a_server_that_goes_away() {
    let start = || {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            drop(listener);
            assert!(stream.read(&mut [0; 1024]).unwrap() > 0);
            stream
                .write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 3\r\n\r\nbye")
                .unwrap();
            thread::sleep(Duration::from_millis(300));
        });
        (
            (),
            format!("see http://{address}/stop, sleep 1000, see http://{address}/"),
        )
    };
    let expected = ["HTTP/1.1 bye", "slept", "connect: ConnectionRefused"];
    is_as_without_us(&Package::new(), start, &expected);
}

pub fn bad_certificates() {
    let [trusted, stranger] = [Authority::new(), Authority::stranger()];
    let start = || {
        let servers = [
            tls(&trusted, "localhost", VALID, None),
            tls(&trusted, "localhost", [2000, 2001], None),
            tls(&trusted, "localhost", [2900, 3000], None),
            tls(&trusted, "other.test", VALID, None),
            tls(&stranger, "localhost", VALID, None),
        ]
        .map(https);
        let mut steps = Vec::from_iter(servers.iter().map(|(_, url)| format!("see {url}")));
        steps.push(format!(
            "see {}",
            servers[0].1.replace("localhost", "127.0.0.1")
        ));
        steps.push(format!("careless {}", servers[4].1));
        (servers, steps.join(", "))
    };
    let expected = [
        "secure",
        "Expired",
        "NotValidYet",
        "NotValidForName",
        "Unknown",
        "NotValidForName",
        "secure",
    ];
    is_as_without_us(&trusting(&trusted), start, &expected);
}

pub fn handshakes_that_fail() {
    let start = || {
        let servers: [fn(TcpStream); 3] = [
            |mut stream| {
                assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
                stream
                    .write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n")
                    .unwrap();
                read_to_end(stream);
            },
            |mut stream| {
                assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
                stream.write_all(&[21, 3, 3, 0, 2, 2, 70]).unwrap();
                read_to_end(stream);
            },
            read_to_end,
        ];
        let [plain, old, silent] = servers.map(raw_server);
        (
            (),
            format!("see https://{plain}/, see https://{old}/, hurry https://{silent}/"),
        )
    };
    let expected = ["InvalidMessage", "ProtocolVersion", "connect: timeout"];
    is_as_without_us(&Package::new(), start, &expected);
}

pub fn a_server_that_wants_a_client_certificate() {
    let authority = Authority::new();
    let package = trusting(&authority);
    let (certificate, key) = authority.issue("client.test", VALID);
    let (certificate, key) = (certificate.pem(), key.serialize_pem());
    package.write("client.pem", &format!("{certificate}{key}"));
    package.write("client.crt", &certificate);
    package.write(
        "client.key",
        &format!("\u{feff}{}", key.replace('\n', "\r\n")),
    );
    let start = |steps: &str| {
        let (upstream, url) = https(tls(&authority, "localhost", VALID, Some(&authority)));
        (upstream, steps.replace("URL", &url))
    };

    let (_upstream, steps) = start("identified URL");
    package
        .script(RECORD, &steps)
        .fails()
        .says("`client_certificates`");
    package.set("intercept = true\nclient_certificates = ['client.key', 'client.crt']");
    let expected = ["secure", "failed: request"];
    is_as_without_us(&package, || start("identified URL, see URL"), &expected);
    let lines = [&certificate, &key].map(|pem| pem.lines().nth(1).unwrap());
    assert_omits(package.cassette(), &lines);

    let (_upstream, steps) = start("client URL");
    package.script(RECORD, &steps).passes().says("gave secure.");
}

pub fn a_server_that_speaks_only_http2() {
    let authority = Authority::new();
    let start = || {
        let mut config = tls(&authority, "localhost", VALID, None);
        config.alpn_protocols = vec!["h2".into()];
        let acceptor = TlsAcceptor::from(Arc::new(config));
        let runtime = Runtime::new().unwrap();
        let listener = runtime
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let url = format!(
            "https://localhost:{}/",
            listener.local_addr().unwrap().port()
        );
        let service =
            service_fn(async |_| Ok::<_, Infallible>(http::Response::new(String::from("two"))));
        runtime.spawn(async move {
            let stream = acceptor
                .accept(listener.accept().await.unwrap().0)
                .await
                .unwrap();
            let server = http2::Builder::new(TokioExecutor::new());
            server.serve_connection(TokioIo::new(stream), service).await
        });
        (runtime, format!("see {url}, see {url}"))
    };
    is_as_without_us(&trusting(&authority), start, &["HTTP/2.0 two"; 2]);
}

pub fn the_real_server_gets_one_connection_for_each() {
    let upstream = Upstream::counter();
    let steps = format!("see {0}, see {0}, get {0}", upstream.url("/"));
    let package = Package::new();
    package.script(RECORD, &steps).passes();
    assert_eq!(upstream.connections(), 2);
    assert_eq!(package.recorded().len(), 3);
}

pub fn a_connection_may_be_idle_for_long() {
    let upstream = Upstream::counter();
    let package = Package::new();
    package.set("intercept = true\nrehearse = false");
    let steps = format!("idle {}", upstream.address());
    package.script(RECORD, &steps).passes().says("gave 1.");
    package.script(REPLAY, &steps).passes().says("gave 1.");
}
