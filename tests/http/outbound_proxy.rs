//! The user's own proxy is used when going live, and leaves no trace. Each run is a child with its
//! own environment.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use replay_runtime::http::Listen;
use replay_runtime::{Broker, FileStore, Mode};

use crate::answer::Fetch;
use crate::https::{root_file, secure};
use crate::rig::Rig;
use crate::support::authority::Authority;
use crate::support::child;
use crate::support::reply::{Reply, Step};
use crate::support::tape::Tape;
use crate::support::text::assert_omits;
use crate::support::tokens::{assert_hidden, opaque};
use crate::support::upstream::Upstream;

through!([middleware, server, proxy, client]: a_recording_is_the_same_with_and_without_a_proxy);
through!([server, proxy, client]:
    https_is_tunnelled_through_the_proxy,
    a_star_in_no_proxy_covers_ip_addresses,
    an_earlier_listener_of_ours_is_never_the_way_upstream,
);

const PAGE: &str = "secure /page";

/// Stands in for `api` on plain requests, and tunnels to it on `CONNECT`.
fn office_proxy(api: &Upstream) -> Upstream {
    let address = api.address();
    Upstream::start(move |seen| match &*seen.method {
        "CONNECT" => Reply::ok().unframed().then(Step::Tunnel(address)),
        _ => Reply::text(PAGE),
    })
}

fn with_password(proxy: &Upstream) -> String {
    format!("http://robot:{}@{}", opaque(1), proxy.address())
}

fn fetch_in_child(
    mode: &str,
    file: &Path,
    url: &str,
    root: Option<&Path>,
    variables: &[(&str, &str)],
) {
    child::rerun(
        &serde_json::to_string(&(mode, file, url, root)).unwrap(),
        variables,
    );
}

async fn fetch(rig: &Rig, job: &str) {
    let (mode, file, url, root): (String, String, String, Option<String>) =
        serde_json::from_str(job).unwrap();
    let broker = Broker::builder(FileStore::new(file))
        .mode(mode.parse().unwrap())
        .extra_roots(root)
        .build()
        .unwrap();
    assert_eq!(rig.adapter.connect(&broker).get(url).text().await, PAGE);
    broker.finish().unwrap();
}

#[track_caller]
fn assert_used_once_and_not_stored(proxy: &Upstream, file: &Path) {
    let [seen] = &proxy.seen()[..] else {
        panic!("the proxy saw {:?}", proxy.seen())
    };
    let credentials = format!("Basic {}", STANDARD.encode(format!("robot:{}", opaque(1))));
    assert_eq!(seen.header("proxy-authorization"), Some(&*credentials));
    let stored = std::fs::read(file).unwrap();
    assert_hidden(&stored, &opaque(1), "the file");
    assert_omits(stored, &[&proxy.address().to_string()]);
}

async fn a_recording_is_the_same_with_and_without_a_proxy(rig: Rig) {
    if let Some(job) = child::job() {
        return fetch(&rig, &job).await;
    }
    let api = Upstream::start(|_| Reply::text(PAGE));
    let folder = tempfile::tempdir().unwrap();
    let proxy = office_proxy(&api);
    let url = api.url("/page");
    let proxied = folder.path().join("proxied.json");
    let direct = folder.path().join("direct.json");
    let behind_proxy = [("HTTP_PROXY", &*with_password(&proxy))];

    fetch_in_child("record", &proxied, &url, None, &behind_proxy);
    fetch_in_child("record", &direct, &url, None, &[]);
    fetch_in_child("replay", &proxied, &url, None, &[]);
    fetch_in_child("replay", &direct, &url, None, &behind_proxy);
    assert_used_once_and_not_stored(&proxy, &proxied);
    assert_eq!(
        std::fs::read_to_string(proxied).unwrap(),
        std::fs::read_to_string(direct).unwrap()
    );
}

async fn https_is_tunnelled_through_the_proxy(rig: Rig) {
    if let Some(job) = child::job() {
        return fetch(&rig, &job).await;
    }
    let authority = Authority::new();
    let folder = tempfile::tempdir().unwrap();
    let api = secure(&authority, "127.0.0.1");
    let root = root_file(&authority);
    let file = folder.path().join("a.json");
    let proxy = office_proxy(&api);
    let address = with_password(&proxy);

    let exempt = [("HTTPS_PROXY", &*address), ("NO_PROXY", "127.0.0.1")];
    fetch_in_child(
        "record",
        &file,
        &api.url("/page"),
        Some(root.path()),
        &exempt,
    );
    assert_eq!(proxy.connections(), 0);
    fetch_in_child(
        "record",
        &file,
        &api.url("/page"),
        Some(root.path()),
        &[("HTTPS_PROXY", &address)],
    );
    assert_used_once_and_not_stored(&proxy, &file);
    assert_eq!(
        (
            &*proxy.seen()[0].method,
            api.seen()[1].header("proxy-authorization")
        ),
        ("CONNECT", None)
    );
}

async fn a_star_in_no_proxy_covers_ip_addresses(rig: Rig) {
    if let Some(job) = child::job() {
        return fetch(&rig, &job).await;
    }
    let api = Upstream::start(|_| Reply::text(PAGE));
    let proxy = office_proxy(&api);
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.json");
    let variables = [("HTTP_PROXY", &*proxy.url("")), ("NO_PROXY", "*")];
    fetch_in_child("record", &file, &api.url("/page"), None, &variables);
    assert_eq!((proxy.connections(), api.connections()), (0, 1));
}

async fn an_earlier_listener_of_ours_is_never_the_way_upstream(rig: Rig) {
    let Some(port) = child::job() else {
        // A port that no other test is given at random in the meantime.
        let port = Upstream::on_a_fixed_port().address().port();
        let proxy = format!("http://127.0.0.1:{port}");
        return child::rerun(&port.to_string(), &[("HTTP_PROXY", &proxy)]);
    };
    let earlier = Tape::new().broker(Mode::Record);
    let listen = Listen::new().with_broker(earlier.clone());
    listen.port(port.parse().unwrap()).proxy().unwrap();
    earlier.finish().unwrap();

    let api = Upstream::start(|_| Reply::text(PAGE));
    let page = rig.record(async |http| http.get(api.url("/")).text().await);
    assert_eq!(page.await, PAGE);
}
