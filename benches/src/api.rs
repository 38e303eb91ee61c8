//! The API that every tool records: an issue tracker whose answers follow from their number.

use std::iter;

pub const HOST: &str = "api.test";

const LARGE_BODY_BYTES: usize = 20 << 20;
const UPLOAD_BYTES: usize = 20 << 10;
const ISSUE_BYTES: usize = 1 << 10;

/// Which calls a test makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    /// Each call has its own URL.
    Distinct,
    /// Every call polls one URL, and gets another answer.
    OneKey,
    /// The answer is 20 MiB of issues.
    Large,
    /// As `Distinct`, and each answer is a list of small objects that each hold a list.
    Lists,
    /// Every call posts another 20 KiB of issues to one URL.
    Upload,
}

impl Shape {
    pub fn path(self, call: usize) -> String {
        match self {
            Shape::Distinct | Shape::Lists => format!("/v1/issues/{call}?expand=labels"),
            Shape::OneKey => "/v1/issues/next?expand=labels".to_owned(),
            Shape::Large => "/v1/issues?expand=labels".to_owned(),
            Shape::Upload => "/v1/imports".to_owned(),
        }
    }

    /// The body of a request that has one.
    pub fn upload(self, call: usize) -> Option<String> {
        (self == Shape::Upload).then(|| {
            let issues: Vec<String> = (0..UPLOAD_BYTES / ISSUE_BYTES).map(issue).collect();
            format!(r#"{{"issues":[{}],"label":{call}}}"#, issues.join(","))
        })
    }

    pub fn body(self, call: usize) -> String {
        match self {
            Shape::Large => large_body_pieces().collect(),
            Shape::Lists => small_objects(call),
            _ => issue(call),
        }
    }

    /// Compares piece by piece, so that checking a large body adds nothing to the peak memory.
    pub fn is_body(self, call: usize, body: &[u8]) -> bool {
        match self {
            Shape::Large => large_body_pieces()
                .try_fold(body, |rest, piece| rest.strip_prefix(piece.as_bytes()))
                .is_some_and(<[u8]>::is_empty),
            _ => body == self.body(call).as_bytes(),
        }
    }
}

pub fn request_headers() -> [(&'static str, String); 2] {
    [
        ("accept", "application/json".to_owned()),
        (
            "authorization",
            format!("Bearer {:016x}{:016x}", mix(0, 8), mix(0, 9)),
        ),
    ]
}

pub fn response_headers(call: usize) -> [(&'static str, String); 5] {
    [
        ("content-type", "application/json; charset=utf-8".to_owned()),
        ("cache-control", "private, max-age=60".to_owned()),
        ("date", "Tue, 03 Mar 2026 10:15:00 GMT".to_owned()),
        ("etag", etag(call)),
        ("x-request-id", format!("{:016x}", mix(call, 1))),
    ]
}

pub fn etag(call: usize) -> String {
    format!("\"{:016x}\"", mix(call, 2))
}

fn large_body_pieces() -> impl Iterator<Item = String> {
    let issues = (0..LARGE_BODY_BYTES / ISSUE_BYTES)
        .map(|n| format!("{}{}", if n == 0 { "[" } else { "," }, issue(n)));
    issues.chain(iter::once("]".to_owned()))
}

/// About 1 KiB of compact JSON with the usual mix of ids, URLs, hashes, dates, nesting and prose.
fn issue(number: usize) -> String {
    format!(
        concat!(
            r#"{{"id":{id},"number":{number},"url":"https://tracker.example/v1/issues/{number}","#,
            r#""title":"Import stops at row {row} when a cell holds a line break","state":"open","#,
            r#""locked":false,"author":{{"id":{user},"login":"user{user}","#,
            r#""avatar_url":"https://cdn.example/avatars/{user}.png","type":"member","#,
            r#""admin":false}},"assignee":null,"labels":[{{"id":11,"name":"bug","#,
            r#""color":"d73a4a"}},{{"id":27,"name":"import","color":"0e8a16"}}],"#,
            r#""milestone":{{"id":4,"title":"Spring release","open_issues":38,"#,
            r#""due_on":"2026-04-30T00:00:00Z"}},"commit":"{sha1:016x}{sha2:016x}{sha3:08x}","#,
            r#""comments":{comments},"created_at":"2026-02-11T08:41:17Z","#,
            r#""updated_at":"2026-03-02T16:05:52Z","closed_at":null,"body":"Importing the "#,
            r#"monthly report fails with \"unexpected end of record\".\n\nIt happens whenever a "#,
            r#"quoted cell spans two lines. The rows before it are saved and the rest are "#,
            r#"dropped, so a second attempt creates duplicates.\n\nExpected: the whole file is "#,
            r#"imported, or none of it is.","reactions":{{"total":{comments},"up":{comments},"#,
            r#""down":0}}}}"#,
        ),
        number = number,
        id = 1_000_000 + number,
        row = mix(number, 3) % 5_000,
        user = mix(number, 4) % 100_000,
        sha1 = mix(number, 5),
        sha2 = mix(number, 6),
        sha3 = mix(number, 7) >> 32,
        comments = number % 40,
    )
}

/// About 1 KiB of JSON with far more values than an issue has.
fn small_objects(number: usize) -> String {
    let object = |item: usize| {
        let id = number * 16 + item;
        format!(r#"{{"id":{id},"name":"item {item}","open":true,"tags":["bug","ui","v2"]}}"#)
    };
    let objects: Vec<String> = (0..16).map(object).collect();
    format!("[{}]", objects.join(","))
}

/// Random-looking bits that are the same on every run.
fn mix(number: usize, field: u64) -> u64 {
    let bits = ((number as u64) << 4 | field).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (bits ^ bits >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}
