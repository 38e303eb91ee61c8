//! The stated limits.

use replay_runtime::{Cassette, CassetteStore, ErrorKind, FileStore, Mode};

use crate::support::messages::{get, ok, plain, post, typed, upload};
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

#[test]
fn json_nested_100_deep_replays() {
    assert_eq!(
        Tape::new()
            .round_trip(post("/", nested(100)), ok(nested(100)))
            .body(),
        nested(100)
    );
}

#[test]
fn deeper_json_is_refused() {
    for depth in [101, 200_000] {
        for call in [
            (post("/", nested(depth)), plain("")),
            (get("/"), ok(nested(depth))),
        ] {
            assert_mentions(
                Tape::new()
                    .play(Mode::Record, [call])
                    .failed(ErrorKind::Limit),
                &["100"],
            );
        }
    }
    let file = format!(
        r#"{{"format":1,"entries":[{{"response":{{"chunks":[{{"json":{}}}]}}}}]}}"#,
        nested(200_000)
    );
    assert_eq!(
        Cassette::from_bytes(file).unwrap_err().kind(),
        ErrorKind::Limit
    );
}

#[test]
fn a_body_past_128_mib_is_refused() {
    let mebibyte = bytes::Bytes::from(vec![0; 1 << 20]);
    let response = (0..129).fold(typed("video/mp4", ""), |response, _| {
        response.with_chunk(mebibyte.clone())
    });
    let request = get("/").with_body(vec![0; (128 << 20) + 1]);
    for call in [(get("/"), response), (request, plain(""))] {
        assert_mentions(
            Tape::new()
                .play(Mode::Record, [call])
                .failed(ErrorKind::Limit),
            &["128 MiB"],
        );
    }
}

#[test]
fn a_compression_bomb_is_refused() {
    // A zstd frame of blocks that each repeat one byte 128 Ki times: 32 KB that would give 1 GiB.
    let bomb = [
        &b"\x28\xb5\x2f\xfd\x00\x38"[..],
        &b"\x02\x00\x10\x00".repeat(8192),
    ]
    .concat();
    let request = upload("/", "text/plain", &*bomb).with_header("content-encoding", "zstd");
    for call in [
        (get("/"), typed("application/zstd", &*bomb)),
        (request, plain("")),
    ] {
        assert_mentions(
            Tape::new()
                .play(Mode::Record, [call])
                .failed(ErrorKind::Limit),
            &["128 MiB", "shop::checkout"],
        );
    }
}

#[test]
fn a_body_that_indenting_would_take_past_the_limit_is_refused() {
    let wide = format!(
        "{}{}0{}",
        "[".repeat(99),
        "0,".repeat(400_000),
        "]".repeat(99)
    );
    let file = format!(
        r#"{{"format":1,"entries":[{{"response":{{"chunks":[{{"json":{wide},"style":"indent-4"}}]}}}}]}}"#
    );
    assert_eq!(
        Cassette::from_bytes(file).unwrap_err().kind(),
        ErrorKind::Limit
    );
}

#[test]
fn a_file_past_512_mib_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((512 << 20) + 1).unwrap();
    let error = FileStore::new(file.path()).load().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert_mentions(error, &["512 MiB"]);
}
