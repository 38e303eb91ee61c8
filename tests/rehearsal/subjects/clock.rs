use std::time::{Duration, UNIX_EPOCH};

use replay_runtime::{call, cassette};
use serde_json::json;

use super::{bug, get, now, put};

/// `2027-01-02`, by the days of 1970 to 2099.
fn date(time: Duration) -> String {
    let words = httpdate::fmt_http_date(UNIX_EPOCH + time);
    let month = "JanFebMarAprMayJunJulAugSepOctNovDec"
        .find(&words[8..11])
        .unwrap()
        / 3
        + 1;
    format!("{}-{month:02}-{}", &words[12..16], &words[5..7])
}

#[cassette]
#[test]
#[ignore]
fn expiry() {
    let (now, five_minutes) = (now(), Duration::from_secs(300));
    let soon = if bug("sign") {
        now - five_minutes
    } else {
        now + five_minutes
    };
    let tomorrow = now + Duration::from_secs(if bug("hours") { 12 } else { 24 } * 3600);
    let millis = if bug("unit") {
        tomorrow.as_secs()
    } else {
        tomorrow.as_millis() as u64
    };
    let header = httpdate::fmt_http_date(UNIX_EPOCH + soon);
    let document = json!({"expires": soon.as_secs(), "until": millis, "header": header});
    put("lease", document.clone());
    assert_eq!(get("lease"), document);
}

#[cassette]
#[test]
#[ignore]
fn prompt() {
    let folder = tempfile::tempdir().unwrap();
    let day = now() - Duration::from_secs(if bug("yesterday") { 86400 } else { 0 });
    let mut prompt = format!(
        "Today is {}. Files are in {}.",
        date(day),
        folder.path().display()
    );
    if bug("sentence") {
        prompt += " Be brief.";
    }
    let file = format!("{}/notes.txt", folder.path().display());
    assert_eq!(call("complete", &prompt, || file.clone()), file);
}

#[cassette]
#[test]
#[ignore]
fn due_date() {
    let days = if bug("week") { 7 } else { 14 };
    put(
        "invoice",
        json!({"due": date(now() + Duration::from_secs(days * 86400))}),
    );
}

#[cassette]
#[test]
#[ignore]
fn rate_limit() {
    let minute = now().as_secs() / if bug("hour") { 3600 } else { 60 };
    put(&format!("hits:ada:{minute}"), json!(1));
}

#[cassette]
#[test]
#[ignore]
fn created_at() {
    let before = now();
    let created = call("insert", &(), || {
        std::thread::sleep(Duration::from_millis(50));
        json!({"created_at": now().as_millis() as u64})
    });
    let created = Duration::from_millis(created["created_at"].as_u64().unwrap());
    assert!(now() - created < Duration::from_secs(60));
    assert!(before < created + Duration::from_secs(5));
    println!("the time is {}", now().as_secs());
}
