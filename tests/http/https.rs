//! HTTPS upstreams, through the adapters that make the connection themselves.

use replay_runtime::http::Listen;
use replay_runtime::{Mode, TransportErrorKind};
use tempfile::NamedTempFile;

use crate::adapters::plain;
use crate::answer::Fetch;
use crate::rig::{Http, Rig};
use crate::support::authority::Authority;
use crate::support::reply::{Reply, Step};
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::upstream::Upstream;

through!([server, proxy, client]:
    an_upstream_under_an_extra_root_records_and_replays,
    an_untrusted_or_misnamed_certificate_gets_no_request,
    a_server_may_present_an_extra_root_that_is_valid_for_its_name,
    a_body_may_end_with_the_connection_and_no_close_notify,
);

pub fn secure(authority: &Authority, certified_host: &str) -> Upstream {
    Upstream::https(authority.certify(certified_host), |seen| {
        Reply::text(format!("secure {}", seen.target))
    })
}

pub fn root_file(authority: &Authority) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, authority.pem()).unwrap();
    file
}

pub fn trusting(rig: &Rig, authority: &Authority) -> Rig {
    let root = root_file(authority);
    rig.with(move |builder| builder.extra_roots([root.path().to_str().unwrap()]))
}

async fn an_upstream_under_an_extra_root_records_and_replays(rig: Rig) {
    let authority = Authority::new();
    let api = secure(&authority, "127.0.0.1");
    let both = async |http: &Http| {
        [
            http.get(api.url("/a?b")).text().await,
            http.post(api.url("/c")).text().await,
        ]
    };
    assert_eq!(
        trusting(&rig, &authority).round_trip(&api, both).await,
        ["secure /a?b", "secure /c"]
    );
    assert_mentions(rig.tape.text(), &["https://"]);
    assert_eq!(
        rig.replay(both).await,
        ["secure /a?b", "secure /c"],
        "a replay needs no root"
    );
}

async fn an_untrusted_or_misnamed_certificate_gets_no_request(rig: Rig) {
    let authority = Authority::new();
    let rig = trusting(&rig, &authority);
    for api in [
        secure(&Authority::new(), "127.0.0.1"),
        secure(&authority, "other.invalid"),
    ] {
        assert!(
            rig.record(async |http| http.get(api.url("/")).send().await.is_err())
                .await
        );
        assert!(api.connections() > 0 && api.seen().is_empty());
        let cassette = rig.tape.cassette();
        let failure = cassette.entries()[0].response().error().unwrap();
        assert_eq!(failure.kind(), TransportErrorKind::Refused);
        assert_mentions(failure.message(), &["certificate"]);
    }
}

async fn a_server_may_present_an_extra_root_that_is_valid_for_its_name(rig: Rig) {
    for (host, last_year, is_listed, is_trusted) in [
        ("127.0.0.1", 2200, true, true),
        ("127.0.0.1", 2200, false, false),
        ("other.invalid", 2200, true, false),
        ("127.0.0.1", 2001, true, false),
    ] {
        let own = Authority::serving(host, last_year);
        let api = Upstream::https(own.present_itself(), |_| Reply::text("own"));
        let listed = if is_listed { own } else { Authority::new() };
        let call = async |http: &Http| http.get(api.url("/")).send().await.is_ok();
        let reached = trusting(&rig, &listed).record(call).await;
        assert_eq!(reached, is_trusted, "{host} {last_year} {is_listed}");
    }
}

async fn a_body_may_end_with_the_connection_and_no_close_notify(rig: Rig) {
    let authority = Authority::new();
    let api = Upstream::https(authority.certify("127.0.0.1"), |seen| {
        let head = match &*seen.target {
            "/cut" => Reply::ok().header("Content-Length", 99),
            _ => Reply::ok(),
        };
        head.unframed().write("all of it").then(Step::Close)
    });
    let both = async |http: &Http| {
        let cut = http.get(api.url("/cut")).send().await.unwrap();
        assert!(cut.bytes().await.is_err());
        http.get(api.url("/")).text().await
    };
    let rig = trusting(&rig, &authority);
    assert_eq!(rig.round_trip(&api, both).await, "all of it");
}

#[tokio::test]
async fn a_listener_takes_a_root_of_its_own() {
    let authority = Authority::new();
    let broker = Tape::new().broker(Mode::Record);
    let api = secure(&authority, "127.0.0.1");
    let server = Listen::new()
        .with_broker(broker.clone())
        .extra_root(authority.pem())
        .server(&api.url(""))
        .unwrap();
    let http = Http::from(plain().no_proxy().build().unwrap());
    assert_eq!(
        http.get(format!("{}/a", server.url())).text().await,
        "secure /a"
    );
    broker.finish().unwrap();
}

#[test]
fn the_proxys_environment_points_children_at_it_and_at_its_certificate() {
    let broker = Tape::new().broker(Mode::Record);
    let proxy = Listen::new().with_broker(broker.clone()).proxy().unwrap();
    let variables: std::collections::HashMap<_, _> = proxy.env().into_iter().collect();
    for name in ["http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY"] {
        assert_eq!(variables[name], proxy.url());
    }
    for name in [
        "SSL_CERT_FILE",
        "CURL_CA_BUNDLE",
        "REQUESTS_CA_BUNDLE",
        "GIT_SSL_CAINFO",
        "NODE_EXTRA_CA_CERTS",
        "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
        "HTTPLIB2_CA_CERTS",
    ] {
        assert_eq!(
            std::fs::read_to_string(&variables[name]).unwrap(),
            proxy.ca_pem()
        );
    }
    assert_eq!(
        [
            &variables["NO_PROXY"],
            &variables["no_proxy"],
            &variables["NODE_USE_ENV_PROXY"]
        ],
        ["", "", "1"]
    );
    let wgetrc = std::fs::read_to_string(&variables["WGETRC"]).unwrap();
    assert_mentions(wgetrc, &["ca_certificate", &variables["SSL_CERT_FILE"]]);
    assert_omits(proxy.ca_pem(), &["PRIVATE"]);
}
