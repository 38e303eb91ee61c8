use replay_runtime::{call, cassette, replayable};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{bug, get, hex, put, token, uuid};

#[cassette]
#[test]
#[ignore]
fn database() {
    let name = uuid();
    call("run", &format!("CREATE DATABASE \"{name}\""), || ());
    let digest = Sha256::digest(&name);
    let lock = i64::from_be_bytes(digest[..8].try_into().unwrap());
    call("lock", &json!({"$1": lock}), || ());
    let limit = if bug("limit") { 0 } else { 2 };
    call("select", &json!({"$1": limit}), || ());
    let lock = if bug("lock") { lock ^ 1 } else { lock };
    call("unlock", &json!({"$1": lock}), || ());
}

fn nanoid() -> String {
    let alphabet = b"useandom-26T198340PX75pxJACKVERYMINDBUSHWOLF_GQZbfghjklqvwyzrict";
    let letter = |_| char::from(*fastrand::choice(alphabet).unwrap());
    (0..21).map(letter).collect()
}

fn word() -> String {
    let rest: String = (0..fastrand::usize(3..9))
        .map(|_| fastrand::lowercase())
        .collect();
    format!("{}{rest}", fastrand::uppercase())
}

#[cassette]
#[test]
#[ignore]
fn member() {
    let (id, name) = (nanoid(), format!("{} {}", word(), word()));
    let member = json!({
        "id": id,
        "name": name,
        "address": format!("{} {} Street", fastrand::u16(1..), word()),
        "email": format!("{}@example.com", word().to_lowercase()),
        "ulid": token(26).to_uppercase(),
        "digest": hex(64),
        "score": fastrand::f64().to_string(),
    });
    put(&format!("member:{id}"), member.clone());
    let id = if bug("id") { nanoid() } else { id };
    assert_eq!(get(&format!("member:{id}")), member);
    let name = if bug("name") {
        format!("{} {}", word(), word())
    } else {
        name
    };
    let greeting = if bug("greeting") { "Bye" } else { "Dear" };
    call("mail", &format!("{greeting} {name}, you are in."), || ());
}

#[cassette]
#[test]
#[ignore]
fn tenant() {
    let tenant = match bug("tenant") {
        false => "7c9e6679-7425-40de-944b-e07fc1f90ae7",
        true => "16fd2706-8baf-433b-82eb-8c7fada847da",
    };
    let id = uuid::Uuid::new_v4();
    let own = if bug("constant") {
        tenant.into()
    } else {
        id.to_string()
    };
    put(
        &format!("{tenant}/{own}"),
        json!({"by_id": {own: 1}, "plain": id.simple().to_string()}),
    );
    let second = if bug("reused") {
        id.to_string()
    } else {
        uuid()
    };
    put(&second, json!(null));
    let stored = get(&format!("{tenant}/{id}"));
    assert_eq!(stored["by_id"][id.to_string()], 1);
    assert_eq!(stored["plain"], id.simple().to_string());
}

#[cassette]
#[test]
#[ignore]
fn session() {
    let key = token(64);
    let state = json!({"user": uuid(), "csrf_token": token(32)}).to_string();
    put(&key, json!(state));
    let key = if bug("key") { token(64) } else { key };
    assert_eq!(get(&key), state);
}

#[replayable]
trait Greeter {
    fn greet(&self, name: String) -> String;
}

struct Polite;

impl Greeter for Polite {
    fn greet(&self, name: String) -> String {
        format!("Hello, {name}!")
    }
}

#[cassette]
#[test]
#[ignore]
fn function() {
    let greet = |name| ReplayableGreeter::new(|| Polite).greet(name);
    let name = format!("user-{}", hex(12));
    assert_eq!(greet(name.clone()), format!("Hello, {name}!"));
    greet(if bug("prefix") {
        name.replace("user", "admin")
    } else {
        name
    });
}

/// In one run of two it is the same by chance, unless `DIE` says what it is.
#[cassette]
#[test]
#[ignore]
fn die() {
    let roll =
        std::env::var("DIE").map_or_else(|_| fastrand::u32(1000..), |own| own.parse().unwrap());
    put("roll", json!({"roll": roll}));
    assert_eq!(get("roll")["roll"], roll);
}

#[cassette]
#[test]
#[ignore]
fn growing() {
    let id = uuid();
    put(&id, json!({"id": id}));
    if std::env::var_os("MORE").is_some() {
        assert_eq!(call("echo", &id, || id.clone()), id);
    }
}

/// An echo service on a port that `UPSTREAM` names, behind a client that is not ours.
#[cassette]
#[tokio::test]
#[ignore]
async fn intercepted() {
    let url = std::env::var("UPSTREAM").unwrap();
    let id = uuid();
    let client = reqwest::Client::new();
    let trace = token(20);
    for _ in 0..2 {
        let id = if bug("id") { uuid() } else { id.clone() };
        let request = client.post(format!("{url}/items/{id}?tag=a{trace}"));
        let request = request.header("x-batch", &trace).json(&json!({"id": id}));
        let answer = request.send().await.unwrap().text().await.unwrap();
        assert!(bug("id") || answer.contains(&id), "{answer}");
    }
}

#[cassette]
#[test]
#[ignore]
fn lock_of_an_issued_name() {
    let name = call("create_database", &(), || json!({"id": uuid()}))["id"].to_string();
    let digest = Sha256::digest(if bug("lock") { "another" } else { &name });
    let lock = u64::from_be_bytes(digest[..8].try_into().unwrap()) | 1 << 63;
    call("lock", &lock, || ());
}

/// Its first two runs have a part of the name in common, and the others do not.
#[cassette]
#[test]
#[ignore]
fn coincidence() {
    let runs = std::fs::read("runs").unwrap_or_default().len();
    std::fs::write("runs", vec![0; runs + 1]).unwrap();
    let town = format!(
        "{} {}",
        word(),
        if runs < 2 { "view".into() } else { word() }
    );
    let job = format!("job-{}", fastrand::u16(10_000..));
    let stamp = httpdate::fmt_http_date(std::time::SystemTime::now()).replace(", 0", ", ");
    let document = json!({"town": town, "job": job, "sent": stamp.replace("GMT", "+0000")});
    put("town", document.clone());
    assert_eq!(get("town"), document);
    let town = if bug("town") {
        format!("{} view", word())
    } else {
        town
    };
    call("mail", &format!("We saw '{town}' today"), || ());
}
