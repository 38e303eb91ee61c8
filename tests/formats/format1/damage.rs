//! Truncated and mutated cassettes never panic or hang.

use fastrand::Rng;
use replay_runtime::{Cassette, ErrorKind, Mode, Settings};

use super::{FROZEN, Frozen};
use crate::support::play::Run;

/// Does all that can be done with a cassette, and says whether it loaded.
fn exercise(frozen: &Frozen, bytes: &[u8], original: &Cassette) -> bool {
    let cassette = match Cassette::from_bytes(bytes) {
        Ok(cassette) => cassette,
        Err(error) => {
            assert!(
                matches!(error.kind(), ErrorKind::Corrupt | ErrorKind::Limit),
                "{error}"
            );
            assert!(error.to_string().len() < 1000, "{error}");
            return false;
        }
    };
    let settings = Settings::default();
    drop((
        cassette.check(&settings),
        cassette.scrub(&settings),
        cassette.diff(original, &settings),
    ));
    if let Ok(written) = cassette.to_bytes() {
        assert!(Cassette::from_bytes(&written).unwrap().to_bytes().unwrap() == written);
    }
    assert_eq!(
        Run::of(
            &frozen.tape().holding(bytes).broker(Mode::Replay),
            (frozen.calls)()
        )
        .sent,
        []
    );
    true
}

#[test]
fn a_truncated_cassette_is_always_refused() {
    for frozen in &FROZEN {
        let text = frozen.file();
        for length in (0..text.trim_end().len()).rev().step_by(7) {
            assert_eq!(
                Cassette::from_bytes(&text.as_bytes()[..length])
                    .unwrap_err()
                    .kind(),
                ErrorKind::Corrupt
            );
        }
    }
}

fn mutate(rng: &mut Rng, text: &str) -> Vec<u8> {
    let odd = [
        "null",
        "-1",
        "1e999",
        "99999999999999999999",
        "\"\"",
        "[]",
        "{}",
        "[[\"a\"]]",
        "\"\\ud800\"",
        "\"%\"",
        "\"é\"",
    ];
    let mut lines: Vec<Vec<u8>> = text.lines().map(Vec::from).collect();
    let (at, other) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
    let column = rng.usize(..lines[at].len());
    match rng.u8(..7) {
        0 => drop(lines.remove(at)),
        1 => lines.insert(at, lines[other].clone()),
        2 => lines.swap(at, other),
        3 => lines[at][column] = rng.u8(..),
        4 => drop(lines[at].splice(column..column, "é".bytes())),
        _ => {
            let line = text.lines().nth(at).unwrap();
            let (key, comma) = (
                line.split_inclusive(": ").next().unwrap(),
                if line.ends_with(',') { "," } else { "" },
            );
            lines[at] = format!("{key}{}{comma}", rng.choice(odd).unwrap()).into();
        }
    }
    lines.join(&b'\n')
}

#[test]
fn a_mutated_cassette_is_refused_or_usable() {
    let mut loaded = 0;
    for frozen in &FROZEN {
        let (text, mut rng) = (frozen.file(), Rng::with_seed(1));
        let original = Cassette::from_bytes(&text).unwrap();
        loaded += (0..250)
            .filter(|_| exercise(frozen, &mutate(&mut rng, &text), &original))
            .count();
    }
    assert!((50..1000).contains(&loaded), "{loaded} loaded");
}
