//! Unusual but valid things on the wire, which curl accepts too.

use replay_runtime::Mode;
use replay_runtime::http::Listen;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::answer::Fetch;
use crate::rig::{Http, Rig};
use crate::support::reply::Reply;
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;
use crate::support::upstream::Upstream;

through!(every_adapter: a_header_named_in_connection_is_passed_on, a_reason_phrase_is_kept);

async fn a_reason_phrase_is_kept(rig: Rig) {
    let api = Upstream::start(|_| {
        Reply::nothing().write("HTTP/1.1 400 Quota Used Up\r\nContent-Length: 0\r\n\r\n")
    });
    let call = async |http: &Http| {
        let response = http.get(api.url("/")).send().await.unwrap();
        assert_eq!(response.headers().len(), 1, "{response:?}");
        response.error_for_status().unwrap_err().to_string()
    };
    assert_mentions(rig.record(call).await, &["400 Quota Used Up"]);
    assert_mentions(rig.replay(call).await, &["400 Quota Used Up"]);
}

async fn a_header_named_in_connection_is_passed_on(rig: Rig) {
    let api = Upstream::start(|seen| {
        let head = Reply::ok().header("Connection", "x-hop");
        head.header("X-Hop", seen.header("x-hop").unwrap()).body("")
    });
    let call = async |http: &Http| {
        let request = http.get(api.url("/")).header("connection", "x-hop");
        request.header("x-hop", "one").answer().await
    };
    assert_eq!(
        rig.round_trip(&api, call).await.header("x-hop"),
        Some("one")
    );
}

/// reqwest has a limit of 100 of its own, so the client is a bare socket.
#[tokio::test]
async fn a_response_may_have_150_headers() {
    let tape = Tape::new();
    let api = Upstream::start(|_| {
        let add = |head: crate::support::reply::Head, n| head.header(&format!("x-{n}"), n);
        (1..=150).fold(Reply::ok(), add).body("many")
    });
    for mode in [Mode::Record, Mode::Replay] {
        let broker = tape.broker(mode);
        let listen = Listen::new().with_broker(broker.clone());
        let server = listen.server(&api.url("")).unwrap();
        let address = server.url().trim_start_matches("http://");
        let mut socket = TcpStream::connect(address).await.unwrap();
        socket.write_all(b"GET / HTTP/1.0\r\n\r\n").await.unwrap();
        let mut response = String::new();
        socket.read_to_string(&mut response).await.unwrap();
        assert_mentions(response, &["x-1: 1\r\n", "x-150: 150\r\n", "many"]);
        broker.finish().unwrap();
    }
}
