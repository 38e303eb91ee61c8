//! The tests that `cargo run -- process` times, each written as its tool's manual has it.

#[path = "../src/api.rs"]
#[expect(dead_code, reason = "the benchmark's program uses the rest")]
mod api;

use std::path::PathBuf;

use replay_runtime::cassette;
use replay_runtime::http::{Middleware, client};
use reqwest::Client;
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware};
use reqwest_vcr::{VCRMiddleware, VCRMode};
use wiremock::matchers::{method, path};
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::api::Shape::Lists;

const HTTP: &str = "http://api.test";
/// Any high loopback port matches any other. Replay dials none.
const HTTPS: &str = "https://127.0.0.1:40000";

async fn call(client: impl Into<ClientWithMiddleware>, base_url: &str, calls: usize) {
    let client = client.into();
    let headers = api::request_headers();
    for call in 0..calls {
        let mut request = client.get(format!("{base_url}{}", Lists.path(call)));
        for (name, value) in &headers {
            request = request.header(*name, value);
        }
        let body = request.send().await.unwrap().bytes().await.unwrap();
        assert!(Lists.is_body(call, &body));
    }
}

fn with_middleware() -> ClientWithMiddleware {
    ClientBuilder::new(Client::new())
        .with(Middleware::new())
        .build()
}

fn with_vcr(calls: usize) -> ClientWithMiddleware {
    let folder = PathBuf::from(std::env::var_os("CASSETTE_DIR").unwrap());
    let cassette = folder.join(format!("reqwest-vcr-Lists-{calls}.json"));
    let vcr = VCRMiddleware::try_from(cassette).unwrap();
    ClientBuilder::new(Client::new())
        .with(vcr.with_mode(VCRMode::Replay))
        .build()
}

async fn call_a_mock() {
    let server = MockServer::start().await;
    for call in 0..5 {
        let response = ResponseTemplate::new(200).append_headers(api::response_headers(call));
        Mock::given(method("GET"))
            .and(path(format!("/v1/issues/{call}")))
            .respond_with(response.set_body_bytes(Lists.body(call)))
            .mount(&server)
            .await;
    }
    call(Client::new(), &server.uri(), 5).await;
}

#[tokio::test]
#[ignore = "the benchmark runs it"]
async fn empty() {}

mod five_calls {

    use super::*;

    #[cassette("ours-Lists-5")]
    #[tokio::test]
    #[ignore = "the benchmark runs it"]
    async fn own_client() {
        call(Client::new(), HTTP, 5).await;
    }

    #[cassette("ours-Lists-5")]
    #[tokio::test]
    #[ignore = "the benchmark runs it"]
    async fn client_http() {
        call(client(), HTTP, 5).await;
    }

    #[cassette("client-https-Lists-5")]
    #[tokio::test]
    #[ignore = "the benchmark runs it"]
    async fn client_https() {
        call(client(), HTTPS, 5).await;
    }

    #[cassette("ours-Lists-5")]
    #[tokio::test]
    #[ignore = "the benchmark runs it"]
    async fn middleware() {
        call(with_middleware(), HTTP, 5).await;
    }

    #[tokio::test]
    #[ignore = "the benchmark runs it"]
    async fn reqwest_vcr() {
        call(with_vcr(5), HTTP, 5).await;
    }

    #[tokio::test]
    #[ignore = "the benchmark runs it"]
    async fn wiremock() {
        call_a_mock().await;
    }
}

mod suite {
    use super::*;

    seq_macro::seq!(N in 0..20 {
        #[cassette("ours-Lists-5")]
        #[tokio::test]
        #[ignore = "the benchmark runs it"]
        async fn own_client_~N() {
            call(Client::new(), HTTP, 5).await;
        }

        #[cassette("ours-Lists-5")]
        #[tokio::test]
        #[ignore = "the benchmark runs it"]
        async fn client_http_~N() {
            call(client(), HTTP, 5).await;
        }

        #[cassette("client-https-Lists-5")]
        #[tokio::test]
        #[ignore = "the benchmark runs it"]
        async fn client_https_~N() {
            call(client(), HTTPS, 5).await;
        }

        #[tokio::test]
        #[ignore = "the benchmark runs it"]
        async fn wiremock_~N() {
            call_a_mock().await;
        }
    });
}

mod thousand_calls {
    use super::*;

    /// All that the other tests do beside replaying: it builds a client, requests and bodies.
    #[tokio::test]
    #[ignore = "the benchmark runs it"]
    async fn floor() {
        let client = Client::new();
        let headers = api::request_headers();
        for call in 0..1_000 {
            let mut request = client.get(format!("{HTTP}{}", Lists.path(call)));
            for (name, value) in &headers {
                request = request.header(*name, value);
            }
            request.build().unwrap();
            assert!(!Lists.is_body(call, b""));
        }
    }

    #[cassette("ours-Lists-1000")]
    #[tokio::test]
    #[ignore = "the benchmark runs it"]
    async fn own_client() {
        call(Client::new(), HTTP, 1_000).await;
    }

    #[cassette("ours-Lists-1000")]
    #[tokio::test]
    #[ignore = "the benchmark runs it"]
    async fn middleware() {
        call(with_middleware(), HTTP, 1_000).await;
    }

    #[tokio::test]
    #[ignore = "the benchmark runs it"]
    async fn reqwest_vcr() {
        call(with_vcr(1_000), HTTP, 1_000).await;
    }

    #[cassette("client-https-Lists-1000")]
    #[tokio::test]
    #[ignore = "the benchmark runs it"]
    async fn client_https() {
        call(client(), HTTPS, 1_000).await;
    }
}
