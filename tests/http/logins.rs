//! Flows in which the server issues the secret.

use replay_runtime::{ErrorKind, Mode};
use serde_json::json;

use crate::answer::Fetch;
use crate::rig::{Http, Rig};
use crate::support::reply::Reply;
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::tokens::{assert_hidden, jwt, jwt_claims, opaque};
use crate::support::upstream::Upstream;

through!(every_adapter:
    two_logins_get_their_own_placeholders_and_record_the_same_file_again,
    auto_refuses_to_send_a_replayed_placeholder,
    a_jwt_still_parses_and_keeps_only_its_expiry,
    a_credential_that_is_no_longer_sent_fails_by_name,
);

/// Issues a new token at each login, and answers other calls with their place among four.
fn sessions() -> Upstream {
    Upstream::start(|seen| match &*seen.target {
        "/login" => Reply::json(json!({"access_token": opaque(seen.index as u64)}).to_string()),
        _ => Reply::text(format!("call {}", seen.index % 4)),
    })
}

async fn login(http: &Http, api: &Upstream, password: &str) -> String {
    let answer = http
        .post(api.url("/login"))
        .json(&json!({"password": password}))
        .answer()
        .await;
    answer.json()["access_token"].as_str().unwrap().to_owned()
}

async fn session(http: &Http, api: &Upstream, token: &str) -> crate::answer::Answer {
    http.get(api.url(&format!("/s/{token}")))
        .bearer_auth(token)
        .answer()
        .await
}

async fn two_logins_get_their_own_placeholders_and_record_the_same_file_again(rig: Rig) {
    let api = sessions();
    let password = opaque(99);
    let again = rig.fresh();
    let flow = async |http: &Http| {
        let tokens = [
            login(http, &api, &password).await,
            login(http, &api, &password).await,
        ];
        session(http, &api, &tokens[0]).await;
        session(http, &api, &tokens[1]).await;
        tokens
    };
    let tokens = rig.record(flow).await;
    assert_eq!(tokens, [opaque(0), opaque(1)]);
    for secret in [&tokens[0], &tokens[1], &password] {
        assert_hidden(rig.tape.contents(), secret, "the file");
    }
    again.record(flow).await;
    assert_eq!(again.tape.text(), rig.tape.text());

    rig.replay(async |http| {
        let first = login(http, &api, "none").await;
        let second = login(http, &api, "none").await;
        assert_eq!(session(http, &api, &second).await.text(), "call 3");
        assert_eq!(session(http, &api, &first).await.text(), "call 2");
    })
    .await;
}

async fn auto_refuses_to_send_a_replayed_placeholder(rig: Rig) {
    let api = sessions();
    rig.record(async |http| login(http, &api, "hunter").await)
        .await;
    let before = rig.tape.text();
    let longer_flow =
        async |http: &Http| session(http, &api, &login(http, &api, "hunter").await).await;
    let (refusal, report) = rig
        .fails(Mode::Auto, ErrorKind::Placeholder, longer_flow)
        .await;
    refusal.assert_fault("placeholder");
    assert_mentions(report, &["RECORD=1"]);
    assert_eq!((api.seen().len(), rig.tape.text()), (1, before));
}

async fn a_jwt_still_parses_and_keeps_only_its_expiry(rig: Rig) {
    let token = jwt(r#"{"sub":"robot-17","exp":4102444800}"#);
    let body = json!({"access_token": token}).to_string();
    let api = Upstream::start(move |_| Reply::json(&body));
    let flow = async |http: &Http| {
        let token = login(http, &api, "hunter").await;
        assert_eq!(session(http, &api, &token).await.status, 200);
        token
    };
    assert_eq!(rig.record(flow).await, token);
    assert_omits(
        rig.tape.contents(),
        &token.split('.').skip(1).collect::<Vec<_>>(),
    );
    let claims = jwt_claims(&rig.replay(flow).await);
    assert_eq!(claims["exp"], 4_102_444_800_u64);
    assert_omits(claims.to_string(), &["robot-17"]);
}

async fn a_credential_that_is_no_longer_sent_fails_by_name(rig: Rig) {
    let api = Upstream::counter();
    rig.record(async |http| http.get(api.url("/me")).bearer_auth(opaque(1)).text().await)
        .await;
    let anonymous = async |http: &Http| http.get(api.url("/me")).answer().await;
    let (refusal, report) = rig
        .fails(Mode::Replay, ErrorKind::Credentials, anonymous)
        .await;
    refusal.assert_fault("credentials");
    assert_mentions(report.to_lowercase(), &["authorization"]);
}
