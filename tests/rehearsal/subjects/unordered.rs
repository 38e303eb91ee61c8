use std::collections::{HashMap, HashSet};

use replay_runtime::{call, cassette};
use serde_json::json;

use super::{bug, put, uuid};

fn tags() -> HashSet<String> {
    let mut tags: HashSet<_> = (0..9).map(|number| format!("tag{number}")).collect();
    if bug("missing") {
        tags.remove("tag3");
    }
    if bug("other") {
        tags.remove("tag3");
        tags.insert("tag9".into());
    }
    tags
}

#[cassette]
#[test]
#[ignore]
fn set() {
    let steps = if bug("steps") { [2, 1, 3] } else { [1, 2, 3] };
    call("select", &json!({"any": tags(), "steps": steps}), || ());
}

#[cassette]
#[test]
#[ignore]
fn joined() {
    let list = Vec::from_iter(tags()).join(",");
    call("select", &format!("tags in ({list})"), || ());
}

#[cassette]
#[test]
#[ignore]
fn pairs() {
    let map: HashMap<_, _> = (0..9).map(|own| (format!("field{own}"), own)).collect();
    let mut arguments = vec![json!("user:1")];
    for (name, value) in map {
        let value = if bug("swapped") && value < 2 {
            1 - value
        } else {
            value
        };
        arguments.extend([json!(name), json!(value)]);
    }
    call("hset", &arguments, || ());
}

#[cassette]
#[test]
#[ignore]
fn made_up_set() {
    let ids: Vec<_> = (0..8).map(|_| uuid()).collect();
    let rows: HashSet<_> = ids.iter().enumerate().collect();
    for (number, id) in rows {
        put(id, json!(number));
    }
    let mut wanted: HashSet<_> = ids[..7].iter().collect();
    if bug("other") {
        wanted.remove(&ids[0]);
        wanted.insert(&ids[7]);
    }
    call("select", &wanted, || ());
}

#[cassette]
#[test]
#[ignore]
fn writes() {
    let publish = || call("publish", &(), || ());
    if bug("early") {
        publish();
    }
    for tag in tags() {
        call("save", &tag, || ());
    }
    if !bug("early") {
        publish();
    }
}

#[cassette]
#[tokio::test]
#[ignore]
async fn a_client_for_each_request() {
    async fn handle(axum::extract::Path(user): axum::extract::Path<String>) {
        let steps = if bug("late") { [2, 1] } else { [1, 2] };
        for step in steps {
            put(&user, json!(step));
        }
    }
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let app = axum::Router::new().route("/{user}", axum::routing::get(handle));
    tokio::spawn(axum::serve(listener, app).into_future());
    for user in ["ada", "bo", "cy"] {
        reqwest::get(format!("http://{address}/{user}"))
            .await
            .unwrap();
    }
    // Each turn ends a task of the last connection.
    for turn in 0..4 {
        put("audit", json!(turn));
        tokio::task::yield_now().await;
    }
}
