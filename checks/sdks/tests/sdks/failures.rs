//! What reqwest's errors say about each failure of a connection: the table in docs/clients.md.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener};
use std::thread;
use std::time::Duration;

use replay_runtime::http::{self, Middleware};
use replay_runtime::{Broker, MemoryStore, Mode};
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware, Error};
use reqwest_retry::RetryTransientMiddleware;
use reqwest_retry::policies::ExponentialBackoff;
use tokio::net::TcpSocket;

const TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Close,
    CutShort,
    Silence,
    Whole,
}

/// Treats each connection in the next way.
fn serve(answers: Vec<Answer>) -> crate::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}/", listener.local_addr()?);
    thread::spawn(move || {
        for (answer, mut stream) in answers.into_iter().zip(listener.incoming().flatten()) {
            stream.read_exact(&mut [0])?;
            stream.write_all(match answer {
                Answer::CutShort => b"HTTP/1.1 200 OK\r\ncontent-length: 20\r\n\r\nfour",
                Answer::Whole => b"HTTP/1.1 200 OK\r\ncontent-length: 4\r\n\r\nfour",
                Answer::Close | Answer::Silence => b"",
            })?;
            if answer != Answer::Silence {
                stream.shutdown(Shutdown::Write)?;
            }
            let _ = stream.read_to_end(&mut Vec::new());
        }
        std::io::Result::Ok(())
    });
    Ok(url)
}

/// The body, or those methods of the error that return true.
async fn outcome(client: &ClientWithMiddleware, url: &str) -> String {
    let error = match async {
        Ok(client
            .get(url)
            .timeout(TIMEOUT)
            .send()
            .await?
            .text()
            .await?)
    }
    .await
    {
        Ok(text) => return text,
        Err(Error::Middleware(_)) => return "`Error::Middleware`".to_owned(),
        Err(Error::Reqwest(error)) => error,
    };
    let methods = [
        ("`is_connect`", error.is_connect()),
        ("`is_timeout`", error.is_timeout()),
        ("`is_request`", error.is_request()),
        ("`is_decode`", error.is_decode()),
    ];
    methods
        .iter()
        .filter(|(_, holds)| *holds)
        .map(|(name, _)| *name)
        .collect::<Vec<_>>()
        .join(", ")
}

/// The outcome while recording, which must be the outcome in replay.
async fn recorded_outcome(
    client: fn() -> ClientWithMiddleware,
    url: &str,
) -> crate::Result<String> {
    let store = MemoryStore::new();
    let mut outcomes = Vec::new();
    for mode in [Mode::Record, Mode::Replay] {
        let broker = Broker::builder(store.clone()).mode(mode).build()?;
        let _entered = broker.enter();
        outcomes.push(outcome(&client(), url).await);
        broker.finish()?;
    }
    assert_eq!(outcomes[0], outcomes[1], "recorded, then replayed");
    Ok(outcomes.remove(0))
}

#[tokio::test]
async fn the_table_of_errors_is_true() -> crate::Result {
    // A port that is held and doesn't listen refuses every connection.
    let closed = TcpSocket::new_v4()?;
    closed.bind("127.0.0.1:0".parse()?)?;
    let mut rows = String::new();
    for (failure, url) in [
        ("Refused", format!("http://{}/", closed.local_addr()?)),
        ("Closed before the answer", serve(vec![Answer::Close; 3])?),
        ("Body cut short", serve(vec![Answer::CutShort; 3])?),
        ("Timed out", serve(vec![Answer::Silence; 3])?),
    ] {
        let alone = outcome(&reqwest::Client::new().into(), &url).await;
        let with_middleware = || {
            ClientBuilder::new(reqwest::Client::new())
                .with(Middleware::new())
                .build()
        };
        let middleware = recorded_outcome(with_middleware, &url).await?;
        let plain = recorded_outcome(|| http::client().into(), &url).await?;
        rows += &format!("| {failure} | {alone} | {middleware} | {plain} |\n");
    }
    assert!(
        std::fs::read_to_string("../../docs/clients.md")?.contains(&rows),
        "docs/clients.md should say:\n{rows}"
    );
    Ok(())
}

#[tokio::test]
async fn reqwest_retry_takes_the_same_path_in_replay() -> crate::Result {
    let client = || {
        let policy = ExponentialBackoff::builder()
            .retry_bounds(Duration::ZERO, Duration::ZERO)
            .build_with_max_retries(2);
        ClientBuilder::new(reqwest::Client::new())
            .with(RetryTransientMiddleware::new_with_policy(policy))
            .with(Middleware::new())
            .build()
    };
    let url = serve(vec![Answer::Close, Answer::Silence, Answer::Whole])?;
    assert_eq!(recorded_outcome(client, &url).await?, "four");
    Ok(())
}
