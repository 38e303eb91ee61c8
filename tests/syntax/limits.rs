//! Nesting has a limit in every format, and across them.

use replay_runtime::{ErrorKind, Mode};

use crate::support::bodies::{XML, joined_parts, mixed};
use crate::support::messages::{JSON, get, plain, typed, upload};
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

fn elements(depth: usize) -> String {
    "<a>".repeat(depth) + "password" + &"</a>".repeat(depth)
}

fn multiparts(depth: usize) -> String {
    (0..depth)
        .rev()
        .fold("password".to_owned(), |inner, level| {
            let part = format!(
                "Content-Type: {}\r\n\r\n{inner}",
                mixed(&format!("b{}", level + 1))
            );
            joined_parts(&format!("b{level}"), &[part])
        })
}

#[test]
fn a_body_past_the_limit_is_refused_with_the_limit_and_the_fix() {
    for (content_type, body) in [
        (XML, elements(50_000).into_bytes()),
        (&mixed("b0"), multiparts(100).into_bytes()),
        (
            JSON,
            format!(r#"["{}"]"#, "/?password=".repeat(10_000)).into_bytes(),
        ),
        ("application/cbor", vec![0x81; 50_000]),
    ] {
        for call in [
            (upload("/", content_type, body.clone()), plain("")),
            (get("/"), typed(content_type, body.clone())),
        ] {
            let tape = Tape::new();
            let report = tape.play(Mode::Record, [call]).failed(ErrorKind::Limit);
            assert_mentions(report, &["nested over the limit of 256", "stub"]);
            assert!(tape.is_blank());
        }
    }
}

#[test]
fn a_body_at_the_limit_is_recorded_matched_and_compared() {
    for (content_type, body) in [(XML, elements(256)), (&mixed("b0"), multiparts(31))] {
        let request = |body: &str| upload("/", content_type, body);
        let tape = Tape::new();
        assert!(tape.matches(request(&body), request(&body)));
        assert!(!tape.matches(request(&body), request(&body.replace("password", "other"))));
    }
}
