//! A zip archive or a PDF can't be edited, so one that holds a secret is refused.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::{DeflateEncoder, ZlibEncoder};
use replay_runtime::{ErrorKind, Mode, Response};
use serde_json::json;

use crate::support::messages::{get, ok, typed};
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, holds};
use crate::support::tokens::{assert_hidden, github, opaque};

/// The members of an archive as a streaming writer leaves them, with no sizes in their headers.
fn zip(members: &[&[u8]]) -> Vec<u8> {
    let mut archive = Vec::new();
    for member in members {
        archive.extend(b"PK\x03\x04\x14\0\x08\0\x08\0");
        archive.extend([0; 16]);
        archive.extend(b"\x05\0\0\0a.txt");
        let mut encoder = DeflateEncoder::new(archive, Compression::best());
        encoder.write_all(member).unwrap();
        archive = encoder.finish().unwrap();
        archive.extend(b"PK\x07\x08");
        archive.extend([0; 12]);
    }
    archive
}

fn pdf(content: &[u8]) -> Vec<u8> {
    let head = b"%PDF-1.7\n1 0 obj <</Filter/FlateDecode>>\nstream\r\n".to_vec();
    let mut encoder = ZlibEncoder::new(head, Compression::best());
    encoder.write_all(content).unwrap();
    [encoder.finish().unwrap(), b"\nendstream\n".to_vec()].concat()
}

fn downloads(text: &str) -> [Response; 4] {
    let content = format!("{}{text}\n", "a line of notes\n".repeat(20)).into_bytes();
    let archive = zip(&[b"the first member", &content]);
    assert!(!holds(&archive, text));
    [
        typed("application/zip", &*archive),
        typed("application/zip", zip(&[&archive])),
        ok(json!({"file": STANDARD.encode(&archive)})),
        typed("application/pdf", pdf(&content)),
    ]
}

#[test]
fn an_archive_with_a_known_or_a_vendors_secret_is_refused() {
    for (secret, named) in [(opaque(1), "x_api_key"), (github(2), "GitHub")] {
        for download in downloads(&secret) {
            let tape = Tape::new();
            let request = get("/").with_header("x-api-key", opaque(1));
            let run = tape.play(Mode::Record, [(request, download)]);
            let report = run.failed(ErrorKind::Secret);
            assert_mentions(&report, &[named]);
            assert_hidden(report, &secret, named);
            assert!(tape.is_blank());
        }
    }
}

#[test]
fn an_archive_with_a_named_secret_is_refused() {
    for download in downloads(&format!("DB_PASSWORD={}", opaque(3))) {
        let run = Tape::new().play(Mode::Record, [(get("/"), download)]);
        let report = run.failed(ErrorKind::Secret);
        assert_mentions(&report, &["DB_PASSWORD", "public"]);
        assert_hidden(report, &opaque(3), "the report");
    }
}

#[test]
fn any_other_archive_is_stored_unchanged_even_if_it_is_damaged() {
    let archive = zip(&[opaque(2).as_bytes()]);
    let cut = (0..archive.len()).map(|end| typed("application/zip", &archive[..end]));
    for download in downloads(&opaque(2)).into_iter().chain(cut) {
        let request = get("/").with_header("x-api-key", opaque(1));
        let answer = Tape::new().round_trip(request, download.clone());
        assert_eq!(answer.body(), download.body());
    }
}

#[test]
fn an_archive_inside_too_many_others_is_refused_unseen() {
    let nested = (0..6).fold(opaque(1).repeat(9).into_bytes(), |inner, _| {
        zip(&[&[&[b' '; 200][..], &inner].concat()])
    });
    let call = (get("/"), typed("application/zip", nested));
    let run = Tape::new().play(Mode::Record, [call]);
    assert_mentions(run.failed(ErrorKind::Uninspectable), &["allow_opaque"]);
}
