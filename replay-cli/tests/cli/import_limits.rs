//! Input that is damaged, or made to cost far more than its size.

use fastrand::Rng;
use serde_json::json;

use crate::support::{Project, SHOP_FIXTURES, base64_content, fixture, gzip, har, har_get};

const SPLICES: [&str; 16] = [
    "\"",
    "'",
    "{",
    "]",
    ": ",
    "\n- ",
    "&a ",
    "*a",
    "!!binary ",
    "\\u",
    "null",
    "-1",
    "1e999",
    "é",
    "\u{1b}",
    "%",
];

fn damaged(original: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    let at = rng.usize(..bytes.len());
    let end = (at + rng.usize(..40)).min(bytes.len());
    match rng.u8(..5) {
        0 => bytes.truncate(at),
        1 => bytes[at] = rng.u8(..),
        2 => drop(bytes.drain(at..end)),
        3 => drop(bytes.splice(at..at, original[rng.usize(..=at)..end].iter().copied())),
        _ => drop(bytes.splice(at..at, SPLICES[rng.usize(..SPLICES.len())].bytes())),
    }
    bytes
}

#[test]
fn each_damaged_recording_is_imported_or_named_and_what_is_written_loads() {
    let project = Project::new();
    let mut rng = Rng::with_seed(5);
    let names = SHOP_FIXTURES
        .map(|(name, _)| name)
        .into_iter()
        .chain(["interposition.json"]);
    let originals: Vec<_> = names
        .map(fixture)
        .chain([gzip(&fixture("vcrpy.yaml"))])
        .collect();
    let count = 900;
    for index in 0..count {
        project.write(
            &format!("old/n{index}.yml"),
            damaged(&originals[index % originals.len()], &mut rng),
        );
    }
    let ran = project
        .run("import old -o new")
        .exits(1)
        .never_says("panicked")
        .never_says("\u{1b}");
    let (written, refused): (Vec<_>, Vec<_>) =
        (0..count).partition(|index| project.has(&format!("new/n{index}.json")));
    assert!(written.len() > count / 10 && refused.len() > count / 10);
    refused.iter().for_each(|index| {
        assert!(
            ran.stderr.contains(&format!("n{index}.yml:")),
            "n{index}.yml"
        )
    });
    project.run("check new").exits(0);
}

#[test]
fn no_command_panics_on_a_damaged_cassette() {
    let project = Project::new();
    let mut rng = Rng::with_seed(6);
    project.import(fixture("vcrpy.yaml")).exits(0);
    let original = project.read("out.json");
    (0..300).for_each(|index| {
        project.write(
            &format!("all/{index}.json"),
            damaged(original.as_bytes(), &mut rng),
        )
    });
    for command in ["list", "check", "scrub"] {
        project
            .run(&format!("{command} all"))
            .exits(1)
            .never_says("panicked");
    }
}

#[test]
fn an_alias_bomb_is_refused() {
    for (open, close) in [("[", "]"), ("{<<: [", "], k: v}")] {
        let level = |n: usize| {
            format!(
                "a{n}: &a{n} {open}{}{close}\n",
                vec![format!("*a{}", n - 1); 9].join(", ")
            )
        };
        let bomb = format!(
            "a0: &a0 {{k: v}}\n{}interactions: *a30\n",
            (1..=30).map(level).collect::<String>()
        );
        Project::new()
            .import(bomb)
            .exits(1)
            .says("aliases expand past the limit");
    }
    Project::new()
        .import("interactions: &a [*a]")
        .exits(1)
        .says("refers to what contains it");
}

#[test]
fn deep_nesting_is_refused() {
    let chain = (1..200)
        .map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1))
        .collect::<String>();
    let nestings = ["[", "{\"a\":", "- ", "? "].map(|level| level.repeat(100_000));
    for text in nestings.into_iter().chain([
        format!("a: {}", "[".repeat(100_000)),
        format!("a0: &a0 x\n{chain}"),
    ]) {
        Project::new().import(text).exits(1).says("limit");
    }
}

#[test]
fn a_compression_bomb_is_refused_as_a_body_and_as_a_file() {
    // 16 GiB, in zstd blocks that each repeat one byte 128 Ki times.
    let zstd = [
        &b"\x28\xb5\x2f\xfd\x00\x38"[..],
        &b"\x02\x00\x10\x00".repeat(1 << 17),
    ]
    .concat();
    let entry = har_get(
        "https://api.test/",
        &[("content-encoding", "zstd")],
        base64_content(&zstd),
    );
    let harmless = har_get("https://api.test/", &[], json!({}));
    Project::new()
        .import(har(&[harmless, entry]))
        .exits(1)
        .says("in:3: ")
        .says("limit of 128 MiB");
    Project::new()
        .import(gzip(&vec![0; 1 << 20]).repeat(1024))
        .exits(1)
        .says("limit of 128 MiB");
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let project = Project::new();
    std::fs::File::create(project.path("big.har"))
        .unwrap()
        .set_len((512 << 20) + 1)
        .unwrap();
    project
        .run("import big.har -o out.json")
        .exits(1)
        .says("limit of 512 MiB");
}
