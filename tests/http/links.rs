//! Redirects, and URLs that a response hands to the client.

use replay_runtime::Mode;
use replay_runtime::http::Listen;
use reqwest_middleware::ClientWithMiddleware;

use crate::adapters::{Adapter, plain};
use crate::answer::Fetch;
use crate::rig::{Http, Rig};
use crate::support::reply::Reply;
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::upstream::Upstream;

through!([middleware, server, proxy, client]: a_redirected_response_knows_its_final_url);
through!([layer]: a_redirect_is_left_to_a_client_that_does_not_follow_it);
through!(every_adapter: a_link_to_a_random_port_can_be_followed_in_replay);

fn moved() -> Upstream {
    Upstream::start(|seen| match &*seen.target {
        "/old" => Reply::status(303)
            .header("Location", "/new?ticket=9")
            .body(""),
        _ => Reply::text(&seen.method),
    })
}

/// Names its second page in a `Link`, a `Location` and the body.
fn paginated() -> Upstream {
    Upstream::start(|seen| {
        let next = format!("http://{}/items?p=2", seen.header("host").unwrap());
        let links = Reply::ok()
            .header("Link", format!("<{next}>; rel=\"next\""))
            .header("Location", &next);
        if seen.target == "/items" {
            links.json(format!(r#"{{"next":"{next}"}}"#))
        } else {
            Reply::text("page 2")
        }
    })
}

/// Checks that all three places give one URL, follows it, and returns it.
async fn follow(http: &Http, base: &str) -> String {
    let first = http.get(format!("{base}/items")).answer().await;
    let next = first.json()["next"].as_str().unwrap().to_owned();
    first.assert_length_fits();
    assert_eq!(first.header("location"), Some(&*next));
    assert_eq!(
        first.header("link"),
        Some(&*format!("<{next}>; rel=\"next\""))
    );
    assert!(next.starts_with("http://127.0.0.1:"), "{next}");
    assert_eq!(http.get(&next).text().await, "page 2");
    next
}

async fn a_redirected_response_knows_its_final_url(rig: Rig) {
    let rig = rig.with(|builder| builder.keep(["header:etag", "header:location"]));
    for (mode, api) in [(Mode::Record, moved()), (Mode::Replay, moved())] {
        rig.passes(mode, async |http| {
            let response = http.post(api.url("/old")).body("x").send().await.unwrap();
            assert_eq!(
                (response.url().path(), response.url().query()),
                ("/new", Some("ticket=9"))
            );
            if rig.adapter != Adapter::Server {
                assert_eq!(response.url().as_str(), api.url("/new?ticket=9"));
            }
            assert_eq!(response.text().await.unwrap(), "GET");
        })
        .await;
    }
}

async fn a_redirect_is_left_to_a_client_that_does_not_follow_it(rig: Rig) {
    let api = moved();
    let answer = rig
        .round_trip(&api, async |http| http.post(api.url("/old")).answer().await)
        .await;
    assert_eq!(
        (answer.status, answer.header("location")),
        (303, Some("/new?ticket=9"))
    );
}

async fn a_link_to_a_random_port_can_be_followed_in_replay(rig: Rig) {
    let recorded = paginated();
    let replayed = paginated();
    for (mode, api) in [(Mode::Record, &recorded), (Mode::Replay, &replayed)] {
        let broker = rig.tape.broker(mode);
        if rig.adapter == Adapter::Server {
            let server = Listen::new()
                .with_broker(broker.clone())
                .server(&api.url(""))
                .unwrap();
            assert_eq!(
                follow(&direct(), server.url()).await,
                format!("{}/items?p=2", server.url())
            );
        } else {
            assert_eq!(
                follow(&rig.adapter.connect(&broker), &api.url("")).await,
                api.url("/items?p=2")
            );
        }
        broker.finish().unwrap();
    }
    assert_eq!((recorded.seen().len(), replayed.connections()), (2, 0));
    assert_omits(rig.tape.text(), &["127.0.0.1"]);
}

fn direct() -> ClientWithMiddleware {
    plain().no_proxy().build().unwrap().into()
}

#[tokio::test]
async fn the_file_holds_the_upstreams_url_and_not_the_servers() {
    let tape = Tape::new();
    let api = Upstream::on_a_fixed_port();
    let broker = tape.broker(Mode::Record);
    let server = Listen::new()
        .with_broker(broker.clone())
        .server(&api.url(""))
        .unwrap();
    direct().get(format!("{}/items", server.url())).text().await;
    broker.finish().unwrap();
    assert_mentions(tape.text(), &[&api.url("/items")]);
    assert_omits(tape.text(), &[server.url().trim_start_matches("http://")]);
}

#[tokio::test]
async fn a_server_keeps_the_path_of_its_upstream() {
    let tape = Tape::new();
    let api = Upstream::start(|seen| Reply::text(&seen.target));
    for mode in [Mode::Record, Mode::Replay] {
        let broker = tape.broker(mode);
        let server = Listen::new()
            .with_broker(broker.clone())
            .server(&api.url("/v1/"))
            .unwrap();
        assert!(
            server.url().starts_with("http://127.0.0.1:") && server.url().ends_with("/v1"),
            "{}",
            server.url()
        );
        assert_eq!(
            direct()
                .get(format!("{}/a%2Fb?q=%20", server.url()))
                .text()
                .await,
            "/v1/a%2Fb?q=%20"
        );
        broker.finish().unwrap();
    }
}
