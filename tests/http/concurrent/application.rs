//! A test drives its own application, which calls a service with the same client.

use axum::Router;
use axum::routing::get;
use replay_runtime::{ErrorKind, Mode};
use tokio::net::TcpListener;

use crate::answer::Fetch;
use crate::rig::{Http, Rig};
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::upstream::Upstream;

through!(every_adapter:
    with_pass_through_the_handler_runs_in_replay,
    without_it_the_report_names_the_setting,
);

/// Starts the application, and asks it for its page.
async fn visit(http: &Http, api: &Upstream, greeting: &'static str) -> String {
    let call = (http.clone(), api.url("/count"));
    let page = async move || format!("{greeting} {}", call.0.get(call.1).text().await);
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    let application = Router::new().route("/page", get(page));
    tokio::spawn(axum::serve(listener, application).into_future());
    http.get(format!("http://localhost:{port}/page"))
        .text()
        .await
}

async fn with_pass_through_the_handler_runs_in_replay(rig: Rig) {
    let api = Upstream::counter();
    let rig = rig.with(|builder| builder.pass_through(["localhost"]).max_calls(1));
    assert_eq!(
        rig.record(async |http| visit(http, &api, "old").await)
            .await,
        "old 1"
    );
    assert_omits(rig.tape.text(), &["/page"]);
    assert_eq!(
        rig.replay(async |http| visit(http, &api, "new").await)
            .await,
        "new 1"
    );
    assert_eq!(api.seen().len(), 1);
}

async fn without_it_the_report_names_the_setting(rig: Rig) {
    let api = Upstream::counter();
    let visit = async |http: &Http| visit(http, &api, "old").await;
    rig.record(visit).await;
    let (_, report) = rig.fails(Mode::Replay, ErrorKind::Unused, visit).await;
    assert_mentions(&report, &[r#"pass_through = ["localhost"]"#]);
    assert_omits(&report, &["allow_unused"]);
}
