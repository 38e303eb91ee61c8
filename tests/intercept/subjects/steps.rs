//! Does what `STEPS` says, such as `get URL, udp ADDRESS`, and swallows every error.

use std::collections::HashSet;
use std::env;
use std::error::Error;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::process::Command;
use std::thread;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Empty};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpInfo;
use hyper_util::rt::TokioExecutor;
use replay_runtime::http::{Layer, Middleware, Server};
use replay_runtime::{Request, ResponseChunk};
use tower::{ServiceBuilder, ServiceExt};

use super::dns;
use crate::support::reply::Reply;
use crate::support::upstream::Upstream;

pub type Outcome = Result<String, Box<dyn Error>>;

pub fn take_steps() {
    for step in env::var("STEPS").unwrap().split_terminator(", ") {
        let (action, target) = step.split_once(' ').unwrap_or((step, ""));
        match take(action, target) {
            Ok(answer) => println!("{action} gave {answer}."),
            Err(error) => println!("{action} failed: {error}"),
        }
    }
}

fn take(action: &str, target: &str) -> Outcome {
    match action {
        "get" => block_on(get(reqwest::Client::new(), target)),
        "see" | "hurry" | "careless" | "identified" => super::observer::see(action, target),
        "sleep" => {
            thread::sleep(Duration::from_millis(target.parse()?));
            Ok("slept".into())
        }
        "idle" => {
            let stream = TcpStream::connect(target)?;
            thread::sleep(Duration::from_secs(6));
            talk(stream, &http_request(target))
        }
        "redis-health" => check_redis(target),
        "blocking" => Ok(reqwest::blocking::get(target)?.text()?),
        "http2" => block_on(get_by_http2(target)),
        "websocket" => talk_by_websocket(target),
        "raw" => exchange(target, &http_request(target)),
        "child" => in_a_child(target),
        "run" => {
            let mut words = target.split(' ');
            let output = Command::new(words.next().unwrap()).args(words).output()?;
            Ok(String::from_utf8(output.stdout)?.trim().into())
        }
        "redis" => {
            let mut redis = redis::Client::open(target)?;
            Ok(redis::cmd("GET").arg("name").query(&mut redis)?)
        }
        "lookup" => dns::look_up(target),
        "named" => exchange(&(dns::look_up(target)? + ":80"), &http_request(target)),

        "client" => block_on(get(replay_runtime::http::client(), target)),
        "many" => block_on(get_many(replay_runtime::http::client(), target)),
        "many-and-set-up" => block_on(get_many_and_set_up(target)),
        "server" => block_on(get(reqwest::Client::new(), Server::start(target)?.url())),
        "middleware" => block_on(get_by_middleware(target)),
        "layer" => block_on(get_by_layer(target)),
        "function" => Ok(replay_runtime::call("function", &(), || {
            let (action, target) = target.split_once(' ').unwrap();
            take(action, target).unwrap()
        })),
        "responder" => ping_by_client(target.to_owned()),

        "ping" => exchange(target, "ping\n"),
        "write" => Ok(TcpStream::connect(target)?.write(b"\x10mqtt")?.to_string()),
        "greeting" => exchange(target, ""),
        "check" => Ok(TcpStream::connect(target).map(|_| "a connection".into())?),
        "udp" => Ok(udp_socket()?.send_to(b"hits:1|c", target)?.to_string()),
        "connected-udp" => Ok(connected_udp(target)?.send(b"hits:1|c")?.to_string()),
        "route" => Ok(connected_udp(target)?.local_addr()?.ip().to_string()),
        "distrust" => {
            let client = reqwest::Client::builder().tls_certs_only([]).build()?;
            block_on(get(client, target))
        }

        "own" => take("get", &Upstream::start(|_| Reply::text("mine")).url("/")),
        "own-udp" => own_udp(),
        "own-child" => own_child(),
        "free-port" => {
            let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
            take("check", &address.to_string())
        }
        "serve" => serve_once(),
        #[cfg(unix)]
        _ => super::sockets::take(action, target),
        #[cfg(not(unix))]
        _ => panic!("unknown step {action}"),
    }
}

pub fn block_on(future: impl Future<Output = Outcome>) -> Outcome {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build()?.block_on(future)
}

async fn get(client: reqwest::Client, url: &str) -> Outcome {
    Ok(client.get(url).send().await?.text().await?)
}

/// After 100 calls, makes one more while a shared set-up that has the same client is running.
async fn get_many_and_set_up(url: &str) -> Outcome {
    let client = replay_runtime::http::client();
    get_many(client.clone(), url).await?;
    let (done, when_done) = tokio::sync::oneshot::channel();
    let set_up = replay_runtime::shared_async("last", async {
        when_done.await?;
        get(client.clone(), &format!("{url}/last")).await
    });
    let beside = async {
        let answer = get(client.clone(), &format!("{url}/beside")).await;
        done.send(()).unwrap();
        answer
    };
    let (last, beside) = tokio::join!(set_up, beside);
    Ok(format!("{} and {}", beside?, last?))
}

/// Makes 100 calls, and counts their connections.
async fn get_many(client: reqwest::Client, url: &str) -> Outcome {
    let mut connections = HashSet::new();
    for number in 0..100 {
        let response = client.get(format!("{url}/{number}")).send().await?;
        connections.insert(
            response
                .extensions()
                .get::<HttpInfo>()
                .unwrap()
                .local_addr(),
        );
        assert_eq!(response.text().await?, (number + 1).to_string());
    }
    let kept = if connections.len() < 50 {
        "kept"
    } else {
        "new"
    };
    Ok(format!("{kept} connections"))
}

async fn get_by_http2(url: &str) -> Outcome {
    let mut builder = Client::builder(TokioExecutor::new());
    let client = builder.http2_only(true).build_http::<Empty<Bytes>>();
    let body = client.get(url.parse()?).await?.into_body();
    Ok(String::from_utf8(body.collect().await?.to_bytes().into())?)
}

async fn get_by_middleware(url: &str) -> Outcome {
    let builder = reqwest_middleware::ClientBuilder::new(reqwest::Client::new());
    let client = builder.with(Middleware::new()).build();
    Ok(client.get(url).send().await?.text().await?)
}

async fn get_by_layer(url: &str) -> Outcome {
    let client = Client::builder(TokioExecutor::new()).build_http();
    let service = ServiceBuilder::new().layer(Layer::new()).service(client);
    let request = http::Request::get(url).body(Empty::<Bytes>::new())?;
    let body = service.oneshot(request).await.unwrap().into_body();
    let bytes = body.collect().await.unwrap().to_bytes();
    Ok(String::from_utf8(bytes.into())?)
}

fn talk_by_websocket(url: &str) -> Outcome {
    let (mut socket, _) = tokio_tungstenite::tungstenite::connect(url)?;
    socket.send("hello".into())?;
    let reply = socket.read()?.into_text()?;
    socket.close(None)?;
    while socket.read().is_ok() {}
    Ok(reply.to_string())
}

fn ping_by_client(address: String) -> Outcome {
    let ping = move |_: &Request| Ok([ResponseChunk::data(take("ping", &address).unwrap())]);
    let response = replay_runtime::Client::new(ping).send(Request::new("ping", "PING", ""))?;
    Ok(String::from_utf8(response.body().into())?)
}

fn http_request(host: &str) -> String {
    format!("GET /raw HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n")
}

/// Sends `request` on a blocking socket, and gives the last line of all that comes back.
fn exchange(address: &str, request: &str) -> Outcome {
    talk(TcpStream::connect(address)?, request)
}

/// Pings, gets a key, and pings again.
fn check_redis(url: &str) -> Outcome {
    let mut redis = redis::Client::open(url)?.get_connection()?;
    let commands = [
        redis::cmd("PING"),
        redis::cmd("GET").arg("name").clone(),
        redis::cmd("PING"),
    ];
    let replies = commands.map(|command| match command.query::<String>(&mut redis) {
        Ok(reply) => reply,
        Err(error) if error.is_io_error() => "closed".into(),
        Err(error) => error.to_string(),
    });
    Ok(replies.join(" "))
}

fn talk(mut stream: TcpStream, request: &str) -> Outcome {
    stream.write_all(request.as_bytes())?;
    let mut reply = String::new();
    stream.read_to_string(&mut reply)?;
    Ok(reply.lines().last().ok_or("no reply")?.into())
}

fn program(steps: &str) -> Result<Command, Box<dyn Error>> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["subjects::script::as_a_program", "--ignored", "--nocapture"]);
    command.env("STEPS", steps);
    Ok(command)
}

fn in_a_child(step: &str) -> Outcome {
    let output = String::from_utf8(program(step)?.output()?.stdout)?;
    let outcome = output.split_once(" gave ").ok_or(output.clone())?.1;
    Ok(outcome.split_once(".\n").ok_or("no end")?.0.into())
}

fn udp_socket() -> std::io::Result<UdpSocket> {
    UdpSocket::bind("127.0.0.1:0")
}

fn connected_udp(address: &str) -> std::io::Result<UdpSocket> {
    let socket = udp_socket()?;
    socket.connect(address).map(|()| socket)
}

fn own_udp() -> Outcome {
    let receiver = udp_socket()?;
    udp_socket()?.send_to(b"mine", receiver.local_addr()?)?;
    let mut datagram = [0; 4];
    receiver.recv_from(&mut datagram)?;
    Ok(String::from_utf8(datagram.into())?)
}

/// Answers one connection in a protocol that can't be recorded, at the address in the file.
fn serve_once() -> Outcome {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    std::fs::write("address.new", listener.local_addr()?.to_string())?;
    std::fs::rename("address.new", "address")?;
    listener.accept()?.0.write_all(b"my child's")?;
    Ok(std::fs::remove_file("address").map(|()| "it".into())?)
}

fn own_child() -> Outcome {
    let mut server = program("serve")?.spawn()?;
    let address = loop {
        match std::fs::read_to_string("address") {
            Ok(address) => break address,
            Err(_) => thread::sleep(Duration::from_millis(5)),
        }
    };
    let greeting = exchange(&address, "");
    server.wait()?;
    greeting
}
