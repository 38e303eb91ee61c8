//! Cookies, tokens and dates that were valid when they were recorded.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use httpdate::{fmt_http_date, parse_http_date};
use replay_runtime::Mode;
use serde_json::json;

use crate::adapters::Adapter;
use crate::answer::{Answer, Fetch};
use crate::rig::{Http, Rig};
use crate::support::reply::Reply;
use crate::support::tokens::{jwt, jwt_claims, opaque};
use crate::support::upstream::Upstream;

through!(every_adapter:
    a_cookie_lives_as_long_again_and_a_deleted_one_stays_deleted,
    a_time_to_wait_until_is_as_far_from_date_as_it_was,
);
through!([middleware]:
    a_token_lives_as_long_again_and_an_expired_one_stays_expired,
    a_distant_expiry_is_served_as_it_is,
);

const HOUR: i64 = 3600;
/// Stands for years: what was issued this long ago, for five minutes, has expired.
const AGO: i64 = 1800;
const LIFE: i64 = 300;

fn now() -> i64 {
    UNIX_EPOCH.elapsed().unwrap().as_secs() as i64
}

fn date(seconds: i64) -> String {
    fmt_http_date(UNIX_EPOCH + Duration::from_secs(seconds as u64))
}

/// The replayed answer, once a second recording has left the file alone.
async fn replayed(rig: &Rig, api: &Upstream) -> Answer {
    let get = async |http: &Http| http.get(api.url("/")).answer().await;
    rig.record(get).await;
    let (_, outcome) = rig.run(Mode::Record, get).await;
    assert!(!outcome.unwrap().saved(), "{}", rig.tape.text());
    let answer = rig.replay(get).await;
    assert_eq!(answer.header("x-cassette-valid-at"), None);
    answer.assert_length_fits();
    answer
}

async fn a_cookie_lives_as_long_again_and_a_deleted_one_stays_deleted(rig: Rig) {
    let api = Upstream::start(|seen| {
        let sent = now() - AGO + seen.index as i64;
        let cookie = |name, expiry| format!("{name}={}; Expires={}", opaque(1), date(expiry));
        let head = Reply::ok().header("Date", date(sent));
        head.header("Set-Cookie", cookie("sid", sent + LIFE))
            .header("Set-Cookie", cookie("old", sent - 1))
            .body("")
    });
    let start = SystemTime::now();
    let answer = replayed(&rig, &api).await;
    let cookies = answer.headers.get_all("set-cookie").into_iter();
    let lives: Vec<_> = cookies
        .map(|cookie| cookie.to_str().unwrap().split_once("Expires=").unwrap().1)
        .map(|expiry| parse_http_date(expiry).unwrap().duration_since(start).ok())
        .collect();
    assert!(lives[0].unwrap().as_secs() >= LIFE as u64, "{answer:?}");
    assert_eq!(lives[1], None, "{answer:?}");
}

async fn a_time_to_wait_until_is_as_far_from_date_as_it_was(rig: Rig) {
    for name in ["retry-after", "x-ratelimit-reset"] {
        let spell = move |time: i64| match name {
            "retry-after" => date(time),
            _ => time.to_string(),
        };
        let first = now() - 10 * HOUR;
        let api = Upstream::start(move |seen| {
            let sent = first + seen.index as i64;
            let head = Reply::status(429).header("Date", date(sent));
            head.header(name, spell(sent + 2)).body("")
        });
        let answer = replayed(&rig.fresh(), &api).await;
        assert_eq!(answer.header("date").unwrap(), date(first));
        assert_eq!(answer.header(name).unwrap(), spell(first + 2));
    }
}

async fn a_token_lives_as_long_again_and_an_expired_one_stays_expired(rig: Rig) {
    let sent = now() - AGO;
    let api = Upstream::start(move |_| {
        let token = |expiry: i64| jwt(&json!({"exp": expiry}).to_string());
        let body = json!({
            "access_token": token(sent + LIFE),
            "id_token": token(sent - 1),
            "expires_at": (sent + LIFE) * 1000,
            "trial": {"expires_at": sent + LIFE},
        });
        Reply::ok()
            .header("Date", date(sent))
            .json(body.to_string())
    });
    let start = now();
    let body = replayed(&rig, &api).await.json();
    let expiry = |name: &str| jwt_claims(body[name].as_str().unwrap())["exp"].as_i64();
    assert!(expiry("access_token") >= Some(start + LIFE), "{body}");
    assert!(body["expires_at"].as_i64() >= Some((start + LIFE) * 1000));
    assert_eq!(expiry("id_token"), Some(sent - 1));
    assert_eq!(body["trial"]["expires_at"], sent + LIFE);
}

async fn a_distant_expiry_is_served_as_it_is(rig: Rig) {
    let expiry = now() + 1000 * HOUR;
    let api = Upstream::start(move |seen| {
        let body = json!({"access_token": opaque(1), "expires_at": expiry});
        let sent = now() - seen.index as i64;
        Reply::ok()
            .header("Date", date(sent))
            .json(body.to_string())
    });
    assert_eq!(replayed(&rig, &api).await.json()["expires_at"], expiry);
    let again = rig.fresh();
    replayed(&again, &api).await;
    assert_eq!(again.tape.text(), rig.tape.text());
}

#[tokio::test]
async fn credentials_in_xml_live_as_long_again_unless_the_stamp_is_dropped() {
    const EXPIRY: &str = "<Expiration>2020-01-01T01:00:00Z</Expiration>";
    let api = Upstream::start(|_| {
        let token = format!("<SessionToken>{}</SessionToken>", opaque(1));
        let expiry = EXPIRY.replace("2020", "2060");
        let head = Reply::ok().header("Content-Type", "text/xml");
        head.body(format!("<Credentials>{token}{expiry}</Credentials>"))
    });
    let get = async |http: &Http| http.get(api.url("/")).text().await;
    let mut rig = Rig::new(Adapter::Middleware);
    rig.record(get).await;
    // As if it had been recorded forty years earlier.
    rig.tape = rig
        .tape
        .edited("2060-", "2020-")
        .edited("Dec 2059", "Dec 2019");
    assert!(!rig.replay(get).await.contains(EXPIRY));

    let rig = rig
        .fresh()
        .with(|builder| builder.drop(["header:x-cassette-valid-at"]));
    rig.record(get).await;
    assert!(!rig.tape.text().contains("Dec 2059"));
}

#[tokio::test]
async fn a_frozen_recording_keeps_its_lives_its_wait_and_its_reason_phrase() {
    let api = Upstream::counter();
    let start = now();
    let calls = async |http: &Http| {
        let login = http.get(api.url("/login")).answer().await;
        let cookie = login.header("set-cookie").unwrap();
        let cookie_expiry = parse_http_date(cookie.split_once("Expires=").unwrap().1).unwrap();
        assert!(cookie_expiry >= parse_http_date(&date(start + LIFE)).unwrap());
        let claims = jwt_claims(login.json()["access_token"].as_str().unwrap());
        assert!(claims["exp"].as_i64() >= Some(start + LIFE));
        assert!(login.json()["expires_at"].as_i64() >= Some(start + LIFE));

        let refusal = http.get(api.url("/quota")).send().await.unwrap();
        let time = |name| parse_http_date(refusal.headers()[name].to_str().unwrap()).unwrap();
        assert_eq!(time("retry-after"), time("date") + Duration::from_secs(2));
        refusal.error_for_status().unwrap_err().to_string()
    };
    let rig = Rig::new(Adapter::Middleware).frozen("format2/http");
    assert!(rig.replay(calls).await.contains("429 Quota Used Up"));
}
