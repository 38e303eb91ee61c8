//! The tests that `cargo run -- intercept` times: one call to `URL`, under `intercept` and through
//! an explicit `Proxy`.

use replay_runtime::cassette;
use replay_runtime::http::Proxy;
use reqwest::{Certificate, Client, ClientBuilder};

async fn call(builder: ClientBuilder) {
    let request = builder.build().unwrap().get(std::env::var("URL").unwrap());
    assert_eq!(request.send().await.unwrap().text().await.unwrap(), "item");
}

fn through_a_proxy() -> ClientBuilder {
    let proxy = Proxy::start().unwrap();
    let root = Certificate::from_pem(proxy.ca_pem().as_bytes()).unwrap();
    let builder = Client::builder().proxy(reqwest::Proxy::all(proxy.url()).unwrap());
    builder.tls_certs_merge([root])
}

seq_macro::seq!(N in 0..100 {
    #[cassette("item")]
    #[tokio::test]
    #[ignore = "the benchmark runs it"]
    async fn intercepted_~N() {
        call(Client::builder()).await;
    }

    #[cassette("item", intercept = false)]
    #[tokio::test]
    #[ignore = "the benchmark runs it"]
    async fn proxied_~N() {
        call(through_a_proxy()).await;
    }
});
