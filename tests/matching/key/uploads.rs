//! Uploads whose framing or signature is new on every run.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use replay_runtime::Request;
use serde_json::json;

use crate::support::codings::encode;
use crate::support::messages::{get, multipart, upload};
use crate::support::tape::Tape;
use crate::support::tokens::shaped;

/// S3's framing, with chunks of `size` bytes and a signature for each.
fn aws_chunked(content: &[u8], size: usize) -> Vec<u8> {
    let mut body = Vec::new();
    for chunk in content.chunks(size).chain([&[][..]]) {
        let signature = shaped("<hex:64>", (size + body.len()) as u64);
        body.extend(format!("{:x};chunk-signature={signature}\r\n", chunk.len()).bytes());
        body.extend(chunk);
        body.extend(b"\r\n");
    }
    body
}

#[test]
fn an_aws_chunked_upload_is_matched_by_its_content() {
    let signals = [
        ("x-amz-content-sha256", "STREAMING-AWS4-HMAC-SHA256-PAYLOAD"),
        ("content-encoding", "aws-chunked"),
        ("content-encoding", "aws-chunked,gzip"),
        ("content-encoding", "gzip, aws-chunked"),
    ];
    for (name, value) in signals {
        let request = |text: &str, size| {
            let is_compressed = value.contains("gzip");
            let content = if is_compressed {
                encode("gzip", text)
            } else {
                text.into()
            };
            upload("/notes", "text/plain", aws_chunked(&content, size)).with_header(name, value)
        };
        let tape = Tape::new();
        assert!(
            tape.matches(request("one note", 3), request("one note", 5)),
            "{value}"
        );
        assert!(
            !tape.matches(request("one note", 3), request("two note", 3)),
            "{value}"
        );
    }
}

#[test]
fn a_user_delegation_signature_may_be_new() {
    let request = |day: u64, permission: &str| {
        let time = |hour: u8| format!("2030-01-0{day}T0{hour}%3A00%3A00Z");
        get(&format!(
            "/box/a.txt?sv=2024-11-04&sp={permission}&sr=b&se={}&skoid=1&sktid=2&skt={}&ske={}\
             &sks=b&skv=2024-11-04&sig={}%3D",
            time(2),
            time(1),
            time(3),
            shaped("<alnum:43>", day),
        ))
    };
    assert!(Tape::new().matches(request(1, "r"), request(2, "r")));
    assert!(!Tape::new().matches(request(1, "r"), request(2, "w")));
}

fn presigned_post(day: u64, key: &str, file: &str) -> Request {
    let credential =
        shaped("ASIA<base32:16>", day) + &format!("/2030010{day}/eu-west-1/s3/aws4_request");
    let conditions = json!([{"key": key}, {"x-amz-credential": credential}]);
    let policy =
        json!({"expiration": format!("2030-01-0{day}T00:00:00Z"), "conditions": conditions});
    let fields = [
        ("key", key),
        ("x-amz-algorithm", "AWS4-HMAC-SHA256"),
        ("x-amz-credential", &credential),
        ("x-amz-date", &format!("2030010{day}T000000Z")),
        ("x-amz-security-token", &shaped("<alnum:60>", day)),
        ("Policy", &STANDARD.encode(policy.to_string())),
        ("x-amz-signature", &shaped("<hex:64>", day)),
        ("file", file),
    ];
    multipart(&format!("boundary{day}"), &fields)
}

#[test]
fn a_presigned_post_is_matched_without_its_policy_and_signature() {
    let matches = |sent| Tape::new().matches(presigned_post(1, "a.txt", "one"), sent);
    assert!(matches(presigned_post(2, "a.txt", "one")));
    assert!(!matches(presigned_post(2, "b.txt", "one")));
    assert!(!matches(presigned_post(2, "a.txt", "two")));
}
