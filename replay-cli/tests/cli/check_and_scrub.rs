use crate::support::{Project, get, vendor_token};

fn project() -> Project {
    let project = Project::new();
    let calls = || {
        [
            get("https://api.test/a", "1"),
            get(
                "https://api.test/b",
                r#"{"note":"HERE","pin":"4711-0815-42"}"#,
            ),
        ]
    };
    project.record("tests/cassettes/a.json", calls());
    project.record("tests/cassettes/z/clean.json", calls());
    project
}

#[test]
fn clean_cassettes_pass_however_they_are_saved() {
    let project = project();
    let text = project.read("tests/cassettes/a.json");
    project.write(
        "tests/cassettes/a.json",
        format!("\u{feff}{}", text.replace('\n', "\r\n\t")),
    );
    project
        .run("check")
        .exits(0)
        .says("checked 2 files: 0 findings");
}

#[test]
fn an_edited_in_token_is_found_by_place_and_line_and_never_printed() {
    let project = project();
    project.edit("tests/cassettes/a.json", "HERE", &vendor_token());
    let line = project.cassette("tests/cassettes/a.json").entries()[1]
        .line()
        .unwrap();
    project
        .run("check")
        .exits(1)
        .says(&format!("a.json:{line}: "))
        .says("$.note")
        .never_says(&vendor_token());

    let report = project
        .run("check --json")
        .exits(1)
        .never_says(&vendor_token())
        .json();
    let finding = &report["findings"][0];
    assert_eq!(
        (&report["files"], &finding["line"], &finding["kind"]),
        (&2.into(), &line.into(), &"secret".into())
    );
    assert_eq!(finding["place"], "response $.note");
}

#[test]
fn a_bad_file_is_named_with_its_line_and_the_rest_are_checked() {
    let project = project();
    project.write("tests/cassettes/0.json", "{\n<<<<<<< HEAD\n");
    project.edit("tests/cassettes/z/clean.json", "HERE", &vendor_token());
    project
        .run("check")
        .exits(1)
        .says("0.json:2: ")
        .says("clean.json")
        .says("checked 3 files: 2 findings");
    let report = project.run("check --json").exits(1).json();
    assert_eq!(
        (
            &report["findings"][0]["line"],
            &report["findings"][0]["kind"]
        ),
        (&2.into(), &"unreadable".into())
    );
}

#[test]
fn a_path_that_does_not_exist_or_a_bad_setting_is_misuse() {
    let project = project();
    project
        .run("check tests/casettes")
        .exits(2)
        .says("tests/casettes: no such file");
    project.write("cassette.toml", "redakt = []");
    project.run("check").exits(2).says("redakt");
}

#[test]
fn scrub_applies_a_new_setting_once() {
    let project = project();
    project.write(
        "cassette.toml",
        "\u{feff}redact   = [\r\n  '$.pin',\r\n]\r\n",
    );
    project.run("check").exits(1).says("$.pin");
    project
        .run("scrub")
        .exits(0)
        .says("replaced response $.pin")
        .says("rewrote 2 of 2")
        .never_says("4711");
    assert!(!project.read("tests/cassettes/a.json").contains("4711"));
    project.run("check").exits(0);
    project.run("scrub").exits(0).says("rewrote 0 of 2");
}

#[test]
fn scrub_leaves_a_clean_file_byte_for_byte() {
    let project = project();
    let reformatted = format!(
        "\n\n{}",
        project.read("tests/cassettes/a.json").replace('\n', "\r\n")
    );
    project.write("tests/cassettes/a.json", &reformatted);
    project.run("scrub tests/cassettes/a.json").exits(0);
    assert_eq!(project.read("tests/cassettes/a.json"), reformatted);
}

#[test]
fn scrub_keeps_a_file_that_it_cannot_clean_and_does_the_rest() {
    let project = project();
    project.write("cassette.toml", "redact = ['$.pin']");
    project.edit("tests/cassettes/a.json", "HERE", &vendor_token());
    let before = project.read("tests/cassettes/a.json");
    project
        .run("scrub")
        .exits(1)
        .says("a.json")
        .says("$.note")
        .says("rewrote 1 of 2")
        .never_says(&vendor_token());
    assert_eq!(project.read("tests/cassettes/a.json"), before);
}

#[test]
fn the_cassette_folder_may_be_set_in_cargos_configuration() {
    let project = Project::new();
    project.write(
        "Cargo.toml",
        "[workspace]\nmembers = ['shop']\nresolver = '3'",
    );
    project.write(
        "shop/Cargo.toml",
        "[package]\nname = 'shop'\nedition = '2024'",
    );
    project.write("shop/src/lib.rs", "");
    for folder in ["shop/tapes", "tapes", "shop/given"] {
        project.write(&format!("{folder}/bad.json"), "{");
    }
    for (setting, variable, checked) in [
        ("'tapes'", None, "shop/tapes"),
        ("{ value = 'tapes', relative = true }", None, "tapes"),
        ("'tapes'", Some("given"), "shop/given"),
        (
            "{ value = 'tapes', force = true }",
            Some("given"),
            "shop/tapes",
        ),
    ] {
        project.write(
            ".cargo/config.toml",
            format!("[env]\nCASSETTE_DIR = {setting}"),
        );
        let mut check = project.command("check --json");
        check.envs(variable.map(|folder| ("CASSETTE_DIR", folder)));
        let report = crate::support::Ran::from(check.output().unwrap())
            .exits(1)
            .json();
        let file = report["findings"][0]["file"].as_str().unwrap();
        assert_eq!(file.replace('\\', "/"), format!("{checked}/bad.json"));
    }
}

#[test]
fn a_postgres_row_that_lacks_a_column_is_named() {
    let project = Project::new();
    let recorded = include_str!("../../../tests/cassettes/postgres/pets.json");
    project.write("tests/cassettes/pets.json", recorded);
    project.run("check").exits(0);
    project.edit("tests/cassettes/pets.json", r#""name": "Rex", "#, "");
    project
        .run("check")
        .exits(1)
        .says("pets.json:")
        .says("a row lacks the column `name`");
}
