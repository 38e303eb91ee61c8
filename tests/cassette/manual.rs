//! What the manual shows is what the runtime does.

use replay_runtime::Request;

use crate::support::messages::ok;
use crate::support::play::recorded;
use crate::support::settings::from_toml;
use crate::support::text::assert_mentions;

fn block<'a>(page: &'a str, language: &str) -> &'a str {
    page.split_once(&format!("```{language}\n"))
        .unwrap()
        .1
        .split_once("```")
        .unwrap()
        .0
}

#[test]
fn the_sample_cassette_is_what_a_recording_writes() {
    let request = Request::new(
        "http",
        "GET",
        "https://api.example.com/users/7?api_key=mine",
    );
    let tape = recorded([(
        request,
        ok(r#"{"name":"Ada"}"#).with_header("date", "today"),
    )]);
    assert_eq!(
        tape.text(),
        block(include_str!("../../docs/format.md"), "json")
    );
}

#[test]
fn the_sample_settings_load_and_every_setting_is_listed() {
    let page = include_str!("../../docs/matching.md");
    assert_ne!(from_toml(block(page, "toml")).unwrap(), Default::default());
    let error = from_toml("unknown = 1").unwrap_err().to_string();
    for name in error
        .split_once("The settings are: ")
        .unwrap()
        .1
        .split(", ")
    {
        assert_mentions(page, &[&format!("`{name}`")]);
    }
}
