//! Finding and reading `cassette.toml`.

use replay_runtime::{BrokerBuilder, ErrorKind, Mode};

use crate::support::messages::get;
use crate::support::settings::{discover_in, from_toml, under};
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

const WORKSPACE: [(&str, &str); 5] = [
    ("Cargo.toml", "[workspace]\nmembers = ['shop', 'bank']\n"),
    (
        "cassette.toml",
        "ignore = ['query:a']\nversion = 'root'\nsealed = true\n",
    ),
    ("bank/Cargo.toml", "[package]\nname = 'bank'\n"),
    ("shop/Cargo.toml", "[package]\nname = 'shop'\n"),
    (
        "shop/cassette.toml",
        "ignore = ['query:b']\nversion = 'shop'\nsealed = false\n",
    ),
];

/// Which of the query names `a`, `b` and `c` are ignored, the version, and whether entries are sealed.
fn effects(tape: &Tape) -> (String, Option<String>, bool) {
    let is_ignored =
        |name: &char| tape.matches(get(&format!("/?{name}=1")), get(&format!("/?{name}=2")));
    tape.record([(get("/"), Default::default())]);
    let entry = tape.cassette().entries()[0].clone();
    (
        ('a'..='c').filter(is_ignored).collect(),
        entry.provider_version().map(str::to_owned),
        entry.request().is_none(),
    )
}

#[test]
fn line_ends_a_byte_order_mark_spacing_and_order_change_nothing() {
    for text in [
        "ignore = [\"query:a\"]\nversion = \"1\"\n",
        "\u{feff}ignore = [\"query:a\"]\r\nversion = \"1\"\r\n",
        "# why\n\n  \"version\"\t=\t'1' # and why\nignore=[\r\n  'query:a',\r\n]",
    ] {
        assert_eq!(
            effects(&under(from_toml(text).unwrap())),
            ("a".into(), Some("1".into()), false),
            "{text:?}"
        );
    }
}

#[test]
fn a_package_lies_over_its_workspace_and_lists_add_up() {
    let effects_in = |folder| effects(&under(discover_in(&WORKSPACE, folder).unwrap()));
    assert_eq!(
        effects_in("shop"),
        ("ab".into(), Some("shop".into()), false)
    );
    assert_eq!(effects_in("shop/tests/cassettes"), effects_in("shop"));
    assert_eq!(effects_in("bank"), ("a".into(), Some("root".into()), true));
}

#[test]
fn a_file_above_the_workspace_is_not_read() {
    let files = [
        ("cassette.toml", "sealed = true"),
        ("shop/Cargo.toml", "[package]\nname = 'shop'\n[workspace]\n"),
    ];
    assert_eq!(
        effects(&under(discover_in(&files, "shop").unwrap())),
        (String::new(), None, false)
    );
}

#[test]
fn the_builder_lies_over_the_file_in_either_order() {
    let own = |b: BrokerBuilder| b.ignore(["query:c"]).version("own").sealed(false);
    let file = || discover_in(&WORKSPACE, "bank").unwrap();
    for tape in [
        Tape::new().with(move |b| own(b.settings(file()))),
        Tape::new().with(move |b| own(b).settings(file())),
    ] {
        assert_eq!(effects(&tape), ("ac".into(), Some("own".into()), false));
    }
}

#[test]
fn a_mistake_in_the_file_is_named_with_its_line_and_its_fix() {
    for (line, words) in [
        ("ignroe = ['$.a']", &["ignroe", "ignore"][..]),
        ("allow-unused = true", &["allow_unused"]),
        ("[redcat]", &["redact"]),
        ("ignore = true", &["ignore", "list"]),
        ("ignore = [1]", &["ignore"]),
        ("ignore = ['nonce']", &["nonce", "$.", "query:"]),
        ("ordered = 'yes'", &["ordered", "true"]),
        ("max_calls = -1", &["max_calls"]),
        (
            "origins = ['https://api.test/v1']",
            &["api.test/v1", "scheme://host"],
        ),
        ("ignore = ['$.a'", &[]),
        ("sealed = false", &[]),
    ] {
        let error = from_toml(&format!("sealed = true\r\n\r\n{line}")).expect_err(line);
        assert_eq!(error.kind(), ErrorKind::Settings, "{error}");
        assert_mentions(&error, &["cassette.toml:3"]);
        assert_mentions(&error, words);
    }
}

#[test]
fn a_mistake_on_the_builder_is_an_error_that_names_it() {
    let builder = || Tape::new().builder(Mode::Record);
    let selectors = [
        "nonce", "$.a[", "$.", "$..", "header:", "cookie:a", "$.a[x]", "$['a", "path",
    ];
    let others = [
        (builder().origins(["api.test/v1"]), "api.test/v1"),
        (
            builder().origin_names([("a b/c", "https://api.test")]),
            "a b/c",
        ),
        (
            builder().secret_origins([("KEY", "a.test, b.test")]),
            "a.test, b.test",
        ),
    ];
    for (builder, word) in selectors
        .map(|selector| (builder().redact([selector]), selector))
        .into_iter()
        .chain(others)
    {
        let error = builder.build().expect_err(word);
        assert_eq!(error.kind(), ErrorKind::Settings, "{error}");
        assert_mentions(error, &[word]);
    }
}
