//! The tests that are reviewed. Variables stand for edits to their code.

use std::env;
use std::io::{Read, Write};
use std::net::TcpStream;

use replay_runtime::{call, cassette, shared};
use serde_json::{Value, json};

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// The status and the body of an answer.
fn send(method: &str, path: &str, headers: &str, body: &str) -> (u16, String) {
    let address = variable("SERVICE");
    let mut stream = TcpStream::connect(&address).unwrap();
    let length = body.len();
    let head = format!("{method} {path} HTTP/1.0\r\nhost: {address}\r\n{headers}");
    let request = format!("{head}content-length: {length}\r\n\r\n{body}");
    stream.write_all(request.as_bytes()).unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    let (head, body) = answer.split_once("\r\n\r\n").unwrap();
    (head[9..12].parse().unwrap(), body.to_owned())
}

/// Two turns with a model. `{nonce}` and `{now}` in the prompt are new in each run.
fn chat(topic: &str) {
    let nonce = String::from_iter((0..24).map(|_| fastrand::digit(16)));
    let now = std::time::UNIX_EPOCH
        .elapsed()
        .unwrap()
        .as_secs()
        .to_string();
    let prompt = variable("PROMPT")
        .replace("{nonce}", &nonce)
        .replace("{now}", &now)
        .replace("{key}", &variable("MODEL_KEY"));
    let mut messages =
        vec![json!({"role": "system", "content": format!("{prompt} Talk of {topic}.")})];
    let login = match &variable("NO_LOGIN")[..] {
        "" => format!(
            "authorization: Bearer {}\r\n",
            env::var("MODEL_KEY").unwrap()
        ),
        _ => String::new(),
    };
    for question in [
        format!("What of {topic}?{}", variable(&topic.to_uppercase())),
        "And then?".into(),
    ] {
        messages.push(json!({"role": "user", "content": question}));
        let (status, body) = send(
            "POST",
            "/chat",
            &login,
            &json!({"messages": messages}).to_string(),
        );
        assert_eq!(status, 200);
        let events = body
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data: ")?).ok());
        let text =
            String::from_iter(events.map(|event| event["delta"].as_str().unwrap().to_owned()));
        assert!(
            text.contains(&variable("EXPECTED")),
            "the answer is another"
        );
        messages.push(json!({"role": "assistant", "content": text}));
    }
}

#[cassette("cats")]
#[test]
#[ignore = "run in a child process"]
fn chat_cats() {
    chat("cats");
}

#[cassette("dogs")]
#[test]
#[ignore = "run in a child process"]
fn chat_dogs() {
    chat("dogs");
}

#[cassette("owls")]
#[test]
#[ignore = "run in a child process"]
fn chat_owls() {
    chat("owls");
}

/// Does what `STEPS` says, such as `POST /chat hello; GET /count; panic`.
#[cassette("script")]
#[test]
#[ignore = "run in a child process"]
fn script() {
    for step in variable("STEPS").split_terminator("; ") {
        match Vec::from_iter(step.splitn(3, ' '))[..] {
            ["panic"] => panic!("the test's own panic"),
            ["once"] => std::fs::File::create_new("ran").map(drop).unwrap(),
            ["call", name] => drop(call("greet", &name, || format!("hello {name}"))),
            ["shared", name] => drop(shared("set_up", || {
                call("greet", &name, || format!("hello {name}"))
            })),
            [method, path, ref body @ ..] => {
                let (status, answer) = send(method, path, "", &body.concat());
                println!("{step} gave {status} {answer}");
            }
            _ => panic!("no such step"),
        }
    }
}

/// A program for `cargo cassette exec`, which knows nothing of cassettes.
#[test]
#[ignore = "run in a child process"]
fn program() {
    let (status, _) = send("POST", "/chat", "", &variable("PROMPT"));
    assert_eq!((status, &variable("EXPECTED")[..]), (200, ""));
}

#[cassette("guarded", read_only)]
#[test]
#[ignore = "run in a child process"]
fn guarded() {
    send("POST", "/items", "", "");
}
