//! What is special about `Server`, whose clients see another origin than the service's.

use replay_runtime::http::Listen;
use replay_runtime::{ErrorKind, Mode};
use reqwest::Url;

use crate::adapters::{Adapter, plain};
use crate::answer::Fetch;
use crate::rig::{Http, Rig};
use crate::support::reply::Reply;
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;
use crate::support::tokens::opaque;
use crate::support::upstream::Upstream;

#[tokio::test]
async fn a_secure_cookie_of_the_upstreams_domain_is_sent_back() {
    let tape = Tape::new();
    let api = Upstream::start(|seen| match seen.header("cookie") {
        Some(_) => Reply::text("known"),
        None => {
            let cookie = format!("sid={}; secure; Domain = api.test; Path=/", opaque(1));
            Reply::ok().header("Set-Cookie", cookie).body("new")
        }
    });
    for mode in [Mode::Record, Mode::Replay] {
        let broker = tape.broker(mode);
        let listen = Listen::new().with_broker(broker.clone());
        let server = listen.server(&api.url("")).unwrap();
        let http = Http::from(plain().no_proxy().cookie_store(true).build().unwrap());
        let login = http.get(format!("{}/login", server.url())).answer().await;
        assert!(login.header("set-cookie").unwrap().ends_with("; Path=/"));
        assert_eq!(
            http.get(format!("{}/me", server.url())).text().await,
            "known"
        );
        broker.finish().unwrap();
    }
    assert_mentions(tape.text(), &["secure; Domain = api.test"]);
}

fn signed(http: &Http, url: String) -> reqwest_middleware::RequestBuilder {
    let credential = "Credential=id/20260101/us-east-1/s3/aws4_request";
    let fields = format!(
        "{credential}, SignedHeaders=host;x-amz-date, Signature={}",
        opaque(2)
    );
    http.get(url)
        .header("authorization", format!("AWS4-HMAC-SHA256 {fields}"))
}

#[tokio::test]
async fn a_refused_signature_over_the_host_points_to_the_proxy() {
    for body in ["", "<Error><Code>SignatureDoesNotMatch</Code></Error>"] {
        let api = Upstream::start(move |_| Reply::status(403).body(body));
        let presigned = api.url("/a?X-Amz-SignedHeaders=content-type%3Bhost");
        let calls = async |http: &Http| {
            [
                signed(http, api.url("/a")).answer().await,
                http.get(&presigned).answer().await,
            ]
        };
        let rig = Rig::new(Adapter::Server);
        let (answers, report) = rig.fails(Mode::Record, ErrorKind::Settings, calls).await;
        assert_mentions(report, &["`Host`", "http::Proxy"]);
        for answer in answers {
            answer.assert_fault("settings");
        }
    }
}

#[tokio::test]
async fn a_signed_call_that_is_refused_for_another_reason_is_recorded() {
    let denied = "<Error><Code>AccessDenied</Code></Error>";
    let api = Upstream::start(move |_| Reply::status(403).body(denied));
    let call = async |http: &Http| signed(http, api.url("/a")).answer().await.status;
    assert_eq!(Rig::new(Adapter::Server).round_trip(&api, call).await, 403);
}

#[tokio::test]
async fn a_url_with_a_final_slash_added_can_be_joined() {
    let api = Upstream::start(|seen| Reply::text(&seen.target));
    let broker = Tape::new().broker(Mode::Record);
    let listen = Listen::new().with_broker(broker.clone());
    let server = listen.server(&api.url("/v1/")).unwrap();
    let base = Url::parse(&format!("{}/", server.url())).unwrap();
    let http = Http::from(plain().no_proxy().build().unwrap());
    assert_eq!(
        http.get(base.join("users").unwrap()).text().await,
        "/v1/users"
    );
}
