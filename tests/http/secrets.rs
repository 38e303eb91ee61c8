//! No secret reaches the file or a report.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use replay_runtime::{ErrorKind, Mode};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::answer::Fetch;
use crate::rig::{Http, Rig};
use crate::support::codings::{CODINGS, decode, encode};
use crate::support::reply::Reply;
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::tokens::{Encoding, assert_hidden, awkward, github, opaque, private_key};
use crate::support::upstream::Upstream;

through!(every_adapter:
    credentials_are_sent_but_not_stored_and_replay_with_other_values,
    issued_secrets_reach_the_live_caller_but_not_the_file,
    an_echoed_secret_is_replaced_or_nothing_is_written,
    a_token_that_no_rule_names_stops_the_write,
    a_token_inside_a_coding_stops_the_write,
    an_unknown_coding_is_refused_unless_allowed,
    a_miss_does_not_show_the_key,
    a_short_password_changes_only_where_it_stands,
    a_placeholder_gets_its_own_length_and_loses_stale_checksums,
);

async fn credentials_are_sent_but_not_stored_and_replay_with_other_values(rig: Rig) {
    let api = Upstream::counter();
    let calls = async |http: &Http, [bearer, key, cookie, query, password]: &[String; 5]| {
        let request = http
            .get(api.url(&format!("/?api_key={query}")))
            .bearer_auth(bearer)
            .header("X-Api-Key", key);
        let first = request
            .header("Cookie", format!("sid={cookie}"))
            .text()
            .await;
        [
            first,
            http.get(api.url("/").replace("//", &format!("//robot:{password}@")))
                .text()
                .await,
        ]
    };
    let real = [1, 2, 3, 4, 5].map(opaque);
    let other = [6, 7, 8, 9, 10].map(opaque);
    rig.record(async |http| calls(http, &real).await).await;
    let basic = STANDARD.encode(format!("robot:{}", real[4]));
    assert_mentions(
        format!("{:?}", api.seen()),
        &[&real[0], &real[1], &real[2], &real[3], &basic],
    );
    real.iter()
        .for_each(|secret| assert_hidden(rig.tape.contents(), secret, "the file"));
    assert_eq!(
        rig.replay(async |http| calls(http, &other).await).await,
        ["1", "2"]
    );
}

async fn issued_secrets_reach_the_live_caller_but_not_the_file(rig: Rig) {
    let api = Upstream::start(|seen| {
        let head = Reply::ok().header("SET-COOKIE", format!("sid={}; Path=/", opaque(1)));
        let body = json!({"auth": {"access_token": opaque(2)}}).to_string();
        if seen.target == "/plain" {
            head.json(body)
        } else {
            head.header("Content-Encoding", "gzip")
                .json(encode("gzip", body))
        }
    });
    for (path, accepted) in [("/plain", "identity"), ("/gzip", "gzip")] {
        let login = async |http: &Http| {
            let answer = http
                .post(api.url(path))
                .header("accept-encoding", accepted)
                .answer()
                .await;
            answer.assert_length_fits();
            let body = decode(answer.header("content-encoding"), &answer.body);
            [
                answer.header("set-cookie").unwrap().to_owned(),
                String::from_utf8(body).unwrap(),
            ]
        };
        assert_mentions(rig.record(login).await.concat(), &[&opaque(1), &opaque(2)]);
        assert_omits(rig.tape.contents(), &[&opaque(1), &opaque(2)]);
        let [cookie, body] = rig.replay(login).await;
        assert_mentions(cookie, &["sid=REDACTED", "; Path=/"]);
        assert_mentions(body, &[r#"{"auth":{"access_token":"REDACTED"#]);
    }
}

async fn an_echoed_secret_is_replaced_or_nothing_is_written(rig: Rig) {
    let api = Upstream::start(|seen| {
        let echo = Encoding::TEXTUAL[seen.index].text(seen.header("x-api-key").unwrap());
        Reply::stream("application/json")
            .chunks_of(11, format!(r#"{{"self":"/keys/{echo}"}}"#))
            .end()
    });
    let get = async |http: &Http| {
        http.get(api.url("/"))
            .header("x-api-key", awkward(1))
            .text()
            .await
    };
    for encoding in Encoding::TEXTUAL {
        let rig = rig.fresh();
        let context = format!("{encoding:?}");
        match rig.run(Mode::Record, get).await.1 {
            Ok(_) => assert_hidden(rig.tape.contents(), &awkward(1), &context),
            Err(error) => {
                assert!(
                    error.kind() == ErrorKind::Secret && rig.tape.is_blank(),
                    "{context}: {error}"
                );
                assert_hidden(error.to_string(), &awkward(1), &context);
            }
        }
    }
}

async fn a_token_that_no_rule_names_stops_the_write(rig: Rig) {
    let api = Upstream::start(|seen| {
        Reply::json(json!({"note": ([github(1), private_key("")][seen.index])}).to_string())
    });
    let get = async |http: &Http| http.get(api.url("/")).answer().await;
    for value in [
        github(1),
        private_key("").lines().nth(1).unwrap().to_owned(),
    ] {
        let (_, report) = rig.fails(Mode::Record, ErrorKind::Secret, get).await;
        assert_mentions(&report, &["$.note", "redact", "public"]);
        assert_hidden(report, &value, "the report");
        assert!(rig.tape.is_blank());
    }
}

async fn a_token_inside_a_coding_stops_the_write(rig: Rig) {
    let api = Upstream::start(|seen| {
        let coding = &seen.target[1..];
        Reply::ok()
            .header("Content-Encoding", coding)
            .body(encode(coding, format!("use {} ", github(1)).repeat(20)))
    });
    for coding in CODINGS {
        rig.fails(Mode::Record, ErrorKind::Secret, async |http| {
            http.get(api.url(&format!("/{coding}"))).answer().await
        })
        .await;
    }
    assert!(rig.tape.is_blank());
}

async fn an_unknown_coding_is_refused_unless_allowed(rig: Rig) {
    let api = Upstream::start(|_| {
        Reply::ok()
            .header("Content-Encoding", "snappy")
            .body(b"\xff\x06sNaPpY")
    });
    let get = async |http: &Http| http.get(api.url("/")).answer().await;
    let (_, report) = rig.fails(Mode::Record, ErrorKind::Uninspectable, get).await;
    assert_mentions(report, &["snappy", "allow_opaque"]);
    assert!(rig.tape.is_blank());
    assert_eq!(
        rig.with(|b| b.allow_opaque(true))
            .round_trip(&api, get)
            .await
            .body,
        &b"\xff\x06sNaPpY"[..]
    );
}

async fn a_miss_does_not_show_the_key(rig: Rig) {
    let api = Upstream::counter();
    let geo = async |http: &Http, city: &str| {
        http.get(api.url(&format!("/geo?api_key={}&q={city}", opaque(1))))
            .answer()
            .await
    };
    rig.record(async |http| geo(http, "Oslo").await).await;
    let (miss, report) = rig
        .fails(Mode::Replay, ErrorKind::Miss, async |http| {
            geo(http, "Lima").await
        })
        .await;
    assert_mentions(miss.text(), &["Oslo", "Lima"]);
    assert_hidden(format!("{miss:?} {report}"), &opaque(1), "the miss");
}

async fn a_short_password_changes_only_where_it_stands(rig: Rig) {
    const BODY: &str =
        r#"{"category":"cat","max_tokens":5,"token_type":"bearer","next_page_token":"abc"}"#;
    let api = Upstream::start(|_| Reply::json(BODY));
    let login = async |http: &Http| {
        http.post(api.url("/cat"))
            .header("x-api-key", "")
            .form(&[("password", "cat"), ("pet", "cat")])
            .text()
            .await
    };
    assert_eq!(rig.round_trip(&api, login).await, BODY);
    assert_omits(rig.tape.contents(), &["password=cat"]);
    assert_mentions(rig.tape.text(), &["pet=cat", "/cat"]);
}

async fn a_placeholder_gets_its_own_length_and_loses_stale_checksums(rig: Rig) {
    let api = Upstream::start(|seen| {
        let body = match &*seen.target {
            "/short" => json!({"access_token": opaque(1)[..10]}),
            "/long" => json!({"access_token": opaque(2).repeat(8)}),
            _ => json!({"plain": true}),
        };
        let digest = STANDARD.encode(Sha256::digest(body.to_string()));
        let head = Reply::ok().header("Content-Digest", format!("sha-256=:{digest}:"));
        head.header("x-amz-checksum-sha256", digest)
            .json(body.to_string())
    });
    for (path, checksums_hold) in [("/short", false), ("/long", false), ("/plain", true)] {
        let get = async |http: &Http| http.get(api.url(path)).answer().await;
        rig.record(get).await.assert_length_fits();
        let answer = rig.replay(get).await;
        assert!(answer.json().is_object());
        assert_eq!(
            answer.header("content-length"),
            Some(&*answer.body.len().to_string())
        );
        for name in ["content-digest", "x-amz-checksum-sha256"] {
            assert_eq!(
                answer.header(name).is_some(),
                checksums_hold,
                "{name} of {path}"
            );
        }
    }
}
