//! What `show` and `diff` make of chats, streams, statements and mail.

use replay_runtime::{Request, Response};
use serde_json::{Value, json};

use crate::support::{Project, get};

const URL: &str = "https://api.test/v1/chat";

fn stream(id: &str, text: &str) -> Response {
    let mut response = Response::new()
        .with_status(200)
        .with_header("content-type", "text/event-stream");
    let deltas = text
        .split_inclusive(' ')
        .map(|piece| json!({"delta": {"content": piece}}));
    for choice in deltas.chain([json!({"delta": {}, "finish_reason": "stop"})]) {
        let event = json!({"id": id, "choices": [choice]});
        response = response.with_chunk(format!("data: {event}\n\n"));
    }
    response
}

/// Four turns, whose answers depend on the seed.
fn chat(prompt: &str, topic: usize, seed: u64) -> Vec<(Request, Response)> {
    let mut random = fastrand::Rng::with_seed(seed * 100 + topic as u64);
    let words =
        Vec::from_iter("the old harbour is worth a long walk up to castle for its view".split(' '));
    let mut messages =
        vec![json!({"role": "system", "content": format!("{prompt}\nTopic {topic}.")})];
    let turn = |turn| {
        messages.push(json!({"role": "user", "content": format!("Question {turn}?")}));
        let body = json!({"model": "large", "messages": messages}).to_string();
        let said =
            Vec::from_iter((0..random.usize(20..40)).map(|_| words[random.usize(..words.len())]));
        let text = format!("Run {seed} says {}", said.join(" "));
        messages.push(json!({"role": "assistant", "content": text}));
        let request =
            Request::new("http", "POST", URL).with_header("content-type", "application/json");
        (
            request.with_body(body),
            stream(&format!("c-{}", random.u32(..)), &text),
        )
    };
    (1..=4).map(turn).collect()
}

#[test]
fn a_stream_is_its_text_and_history_is_shown_where_it_grows() {
    let project = Project::new();
    project.record("a.json", chat("Be kind.", 1, 1));
    let ran = project
        .run("show a.json")
        .exits(0)
        .says("    content: Run 1 says ")
        .never_says("data:");
    let shown = ran
        .says("finish_reason=stop")
        .says("(as in call 3: ")
        .stdout;
    for once in [
        "| Be kind.\n",
        "user: Question 1?",
        "user: Question 4?",
        "model: large",
    ] {
        assert_eq!(shown.matches(once).count(), 1, "{once} in {shown}");
    }
    let full = project
        .run("show --full a.json")
        .exits(0)
        .says("data: {")
        .stdout;
    assert_eq!(full.matches("Question 1?").count(), 4);
}

#[test]
fn a_short_answer_is_text_too_and_a_feed_of_records_is_not() {
    let project = Project::new();
    let mut feed = Response::new()
        .with_status(200)
        .with_header("content-type", "application/x-ndjson");
    for (id, name) in ["ann", "bo", "cy", "di", "ed", "flo"].iter().enumerate() {
        feed = feed.with_chunk(format!("{}\n", json!({"id": id, "name": name})));
    }
    let request = || Request::new("http", "GET", URL);
    project.record(
        "a.json",
        [(request(), stream("c", "Yes")), (request(), feed)],
    );
    project
        .run("show a.json")
        .says("    content: Yes\n")
        .says("\"id\": 5,\n      \"name\": \"flo\"");
}

#[test]
fn a_statement_keeps_its_lines_and_a_mail_is_text_whatever_the_protocol() {
    let project = Project::new();
    let rows = json!({"rows": [{"id": 1, "name": "Rex"}, {"id": 2, "name": "Tom"}]});
    let mail = json!({"headers": {"subject": "Hi"}, "text": ["Dear Ada,", "", "> GET /forged"]});
    project.record(
        "a.json",
        [
            (
                Request::new("some-sql", "QUERY", "SELECT id, name\n  FROM pets"),
                Response::new().with_chunk(rows.to_string()),
            ),
            (
                Request::new("some-mail", "SEND", "ada@shop.test").with_body(mail.to_string()),
                Response::new(),
            ),
        ],
    );
    project
        .run("show a.json")
        .says("> some-sql QUERY\n    SELECT id, name\n      FROM pets\n")
        .says("      - {\"id\":1,\"name\":\"Rex\"}\n      - {\"id\":2,")
        .says("    text:\n      | Dear Ada,\n      |\n      | > GET /forged\n");
}

#[test]
fn a_suite_that_is_recorded_again_gives_a_short_diff_with_each_new_answer() {
    let project = Project::new();
    for topic in 0..15 {
        project.record(&format!("old/{topic}.json"), chat("Be kind.", topic, 1));
        project.record(
            &format!("new/{topic}.json"),
            chat("Be kind. Be brief.", topic, 2),
        );
    }
    let diff = project
        .run("diff old new")
        .exits(1)
        .says("60 calls in 15 cassettes");
    let diff = diff.never_says("call added").never_says("\n!").stdout;
    assert!(diff.lines().count() < 170, "{diff}");
    assert_eq!(diff.matches("Be brief.").count(), 1, "{diff}");
    assert_eq!(diff.matches("$.id").count(), 1, "{diff}");
    assert_eq!(diff.matches("$.messages").count(), 1, "{diff}");
    assert_eq!(
        diff.lines()
            .filter(|line| line.contains("streamed $.choices[0].delta.content")
                && !line.starts_with('-'))
            .count(),
        60,
        "{diff}"
    );
}

#[test]
fn folders_are_compared_by_path_and_a_bad_file_stops_no_other() {
    let project = Project::new();
    let call = |body| [get("https://api.test/a", body)];
    for (file, body) in [
        ("old/same", "1"),
        ("new/same", "1"),
        ("old/x/edited", "[1]"),
        ("new/x/edited", "[2]"),
        ("old/gone", "1"),
        ("new/fresh", "1"),
    ] {
        project.record(&format!("{file}.json"), call(body));
    }
    assert_eq!(project.run("diff old old").exits(0).stdout, "");
    project.write("new/bad.json", "{");
    let ran = project
        .run("diff old new")
        .exits(1)
        .says("bad.json")
        .never_says("same");
    ran.says("edited.json\nGET https://api.test/a\n  $[0]: 1 → 2")
        .says("gone.json (removed)")
        .says("fresh.json (added)");
    project
        .run("diff old new/same.json")
        .exits(2)
        .says("two folders");
}

#[test]
fn in_markdown_recorded_text_stays_inside_code() {
    let project = Project::new();
    let hostile = "</pre> @team\n```\n# Title\r````\n<img src=x>";
    project.record("old/`a`.json", [get("https://api.test/a", r#"{"s":"x"}"#)]);
    project.record(
        "new/`a`.json",
        [get(
            "https://api.test/a",
            &json!({"s": hostile}).to_string(),
        )],
    );
    for words in ["diff --markdown old new", "show --markdown new/`a`.json"] {
        let page = project.run(words).stdout;
        let [title, "", fence, code @ .., end, ""] = &Vec::from_iter(page.lines())[..] else {
            panic!("{page}")
        };
        assert!(
            title.starts_with("### `` ") && title.ends_with("`a`.json ``"),
            "{page}"
        );
        assert!(fence.starts_with("`````") && *end == "`````", "{page}");
        assert!(
            code.concat().contains("<img")
                && !code.concat().contains("`````")
                && !page.contains('\r')
        );
    }
}

/// Jobs that are numbered from `first`, each with its name, how often it is polled in vain, and its result.
fn jobs(first: usize, all: &[(&str, usize, &str)]) -> Vec<(Request, Response)> {
    let answer = |body: Value| get("", &body.to_string()).1;
    let (mut starts, mut polls) = (Vec::new(), Vec::new());
    for (id, (name, waits, result)) in (first..).zip(all) {
        let start = Request::new("http", "POST", "https://api.test/jobs")
            .with_body(json!({"name": name}).to_string());
        starts.push((start, answer(json!({"id": id, "status": "queued"}))));
        let poll = |body| {
            (
                Request::new("http", "GET", format!("https://api.test/jobs/{id}")),
                answer(body),
            )
        };
        polls.extend(vec![poll(json!({"id": id, "status": "running"})); *waits]);
        polls.push(poll(json!({"id": id, "status": "done", "result": result})));
    }
    [starts, polls].concat()
}

#[test]
fn polls_whose_ids_have_shifted_are_paired_by_their_jobs() {
    let project = Project::new();
    project.record("old.json", jobs(1, &[("x", 2, "a"), ("y", 1, "b")]));
    let diff = |new| {
        project.record("new.json", jobs(2, new));
        project.run("diff old.json new.json").stdout
    };
    assert_eq!(diff(&[("x", 1, "a"), ("y", 3, "b")]), "");
    assert_eq!(
        diff(&[("x", 1, "a"), ("y", 3, "c")]),
        "GET https://api.test/jobs/2\n  $.result: \"b\" → \"c\"\n"
    );
    assert_eq!(
        diff(&[("z", 1, "a"), ("y", 3, "b")]),
        "POST https://api.test/jobs\n  request $.name: \"x\" → \"z\"\n"
    );
    assert_eq!(
        diff(&[("w", 0, "c"), ("x", 1, "a"), ("y", 3, "b")]),
        "POST https://api.test/jobs\n  call added\nGET https://api.test/jobs/2\n  call added\n"
    );
}
