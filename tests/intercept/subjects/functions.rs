//! `#[cassette]` functions that are not plain tests, and what only a test's code can give them.

use std::sync::LazyLock;
use std::{env, thread};

use replay_runtime::{Broker, BrokerBuilder, Request, Response, Stub, cassette, shared};

/// Asks the upstream, which answers with the path, with a client that has no adapter.
fn fetch(path: &str) -> String {
    let url = env::var("UPSTREAM").unwrap() + path;
    reqwest::blocking::get(url).unwrap().text().unwrap()
}

#[cassette("first")]
fn first() {
    assert_eq!(fetch("/first"), "/first");
}

#[cassette("second")]
#[tokio::main(flavor = "current_thread")]
async fn second() -> reqwest::Result<()> {
    let url = env::var("UPSTREAM").unwrap() + "/second";
    assert_eq!(reqwest::get(url).await?.text().await?, "/second");
    Ok(())
}

#[cassette("opted_out", intercept = false)]
fn opted_out() {
    let client = replay_runtime::http::blocking::client();
    let url = env::var("UPSTREAM").unwrap() + "/opted_out";
    assert_eq!(client.get(url).send().unwrap().status(), 200);
}

#[test]
#[ignore = "run in a child process"]
fn calls_several() {
    opted_out();
    first();
    second();
}

#[test]
#[ignore = "run in a child process"]
fn calls_one_twice() {
    static CALL: std::sync::Mutex<u8> = std::sync::Mutex::new(0);

    #[cassette("twice", rehearse = false)]
    fn tells_its_call() {
        println!("call {}.", CALL.lock().unwrap());
    }
    for call in 1..=2 {
        *CALL.lock().unwrap() = call;
        tells_its_call();
    }
}

#[test]
#[ignore = "run in a child process"]
fn on_a_thread_a() {
    thread::spawn(first).join().unwrap();
}

#[test]
#[ignore = "run in a child process"]
fn on_a_thread_b() {
    println!("the other test runs");
}

#[cassette("outer")]
#[test]
#[ignore = "run in a child process"]
fn nests() {
    assert_eq!(fetch("/before"), "/before");
    first();
    thread::spawn(second).join().unwrap();
    assert_eq!(fetch("/after"), "/after");
}

#[cassette("outer", intercept = false, rehearse = false)]
#[test]
#[ignore = "run in a child process"]
fn has_opted_out_and_nests() {
    #[cassette("follows", rehearse = false)]
    fn follows() {
        fetch("/live");
    }
    #[cassette("insists", intercept)]
    fn insists() {
        fetch("/never");
    }
    follows();
    insists();
}

fn with_hooks(builder: BrokerBuilder) -> BrokerBuilder {
    let without_query = |request: Request| {
        let target = request.target().split('?').next().unwrap().to_owned();
        request.with_target(target)
    };
    let is_allowed = |request: &Request| match request.target().ends_with("/forbidden") {
        true => Err("not there".to_owned()),
        false => Ok(()),
    };
    let builder = builder.normalize(without_query).admit(is_allowed);
    builder.filter("teapot", |_, response| response.with_status(418))
}

#[cassette("hooks", configure = with_hooks)]
#[test]
#[ignore = "run in a child process"]
fn has_stubs_and_hooks() {
    let is_stubbed = |request: &Request| request.target().ends_with("/stubbed");
    let busy = Response::new().with_status(429);
    Broker::current().unwrap().stub(Stub::new(is_stubbed, busy));
    let status = |path: &str| {
        let url = env::var("UPSTREAM").unwrap() + path;
        reqwest::blocking::get(url).unwrap().status()
    };
    assert_eq!(status("/stubbed"), 429);
    assert_eq!(status(&format!("/a?{}", std::process::id())), 418);
    if env::var_os("TRESPASS").is_some() {
        status("/forbidden");
    }
}

/// As proptest's and quickcheck's do, this runs a body for many values inside one test.
macro_rules! for_all {
    ($(#[$attribute:meta])* fn $name:ident($value:ident in $values:expr) $body:block) => {
        $(#[$attribute])*
        fn $name() {
            for $value in $values {
                assert!(std::panic::catch_unwind(|| $body).is_ok());
            }
        }
    };
}

for_all! {
    #[cassette("property")]
    #[test]
    #[ignore = "run in a child process"]
    fn holds_for_all(number in 1..=3) {
        assert_eq!(fetch(&format!("/{number}")), format!("/{number}"));
    }
}

mod sharing {
    use super::*;

    static SESSION: LazyLock<(reqwest::blocking::Client, String)> = LazyLock::new(|| {
        shared("login", || {
            let client = reqwest::blocking::Client::new();
            let answer = client.get(env::var("UPSTREAM").unwrap() + "/login").send();
            (client, answer.unwrap().text().unwrap())
        })
    });

    #[cassette("{test}")]
    #[rstest::rstest]
    #[case("a")]
    #[case("b")]
    #[ignore = "run in a child process"]
    fn uses_the_set_ups_client(#[case] name: &str) {
        let (client, token) = &*SESSION;
        let url = format!("{}{token}/{name}", env::var("UPSTREAM").unwrap());
        let path = client.get(url).send().unwrap().text().unwrap();
        assert_eq!(path, format!("/login/{name}"));
    }
}

#[cassette("starter")]
#[test]
#[ignore = "run in a child process"]
fn starts_another_test() {
    let mut command = std::process::Command::new(env::current_exe().unwrap());
    command.arg("subjects::behaviour::failing::returns_an_error");
    let output = command.arg("--ignored").output().unwrap().stdout;
    assert!(String::from_utf8(output).unwrap().contains("its own error"));
}
