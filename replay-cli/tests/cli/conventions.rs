use std::process::Stdio;

use replay_runtime::{Request, Response};

use crate::support::{Project, Ran, get};

/// Every command with every flag. The command line is frozen, so a flag is added here when it is added there.
const COMMANDS: [(&str, &str); 11] = [
    ("serve", "absent.json --upstream http://127.0.0.1:1 --port 0"),
    ("exec", "absent.json --strict -- program"),
    ("list", "--json absent.json"),
    ("show", "absent.json"),
    ("diff", "absent.json absent.json"),
    ("check", "--json absent.json"),
    ("scrub", "absent.json"),
    ("prune", "--dry-run --features a -F b --all-features --no-default-features"),
    ("import", "absent.json --output out.json --force"),
    ("export", "absent.json --har --output out.har --force"),
    ("completions", "bash"),
];

#[test]
fn every_command_has_examples_and_exactly_these_flags() {
    let project = Project::new();
    let help = project.run("--help").exits(0).says("Examples:").stdout;
    let listed = help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let listed: Vec<_> =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect();
    assert_eq!(listed, COMMANDS.map(|(name, _)| name));

    for (name, arguments) in COMMANDS {
        let help = project.run(&format!("{name} -h")).exits(0).says("Examples:\n  ").stdout;
        let options = help.split("Options:").nth(1).unwrap().split("Examples:").next().unwrap();
        let flags = |text: &str| -> Vec<String> {
            let is_flag = |word: &&str| word.starts_with("--") && !["--", "--help"].contains(word);
            text.split_whitespace().filter(is_flag).map(str::to_owned).collect()
        };
        assert_eq!(flags(options), flags(arguments), "{name}");
        let ran = project.run(&format!("{name} {arguments}")).never_says("Usage:");
        ran.exits(if name == "completions" { 0 } else { 2 });
    }
}

#[test]
fn runs_as_a_cargo_subcommand_and_directly() {
    let project = Project::new();
    for words in ["cassette --version", "-V"] {
        project.run(words).exits(0).says(env!("CARGO_PKG_VERSION"));
    }
}

#[test]
fn misuse_exits_with_2() {
    let project = Project::new();
    project.record("a.json", []);
    for words in
        ["", "cassette", "frobnicate", "list --nope", "export a.json", "exec a.json", "import a.json", "show ."]
    {
        assert_eq!(project.run(words).exits(2).stdout, "", "{words}");
    }
    Ran::from(project.command("serve a.json").env("RECORD", "recrod").output().unwrap()).exits(2).says("auto");
}

#[test]
fn each_shell_gets_completions() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        Project::new().run(&format!("completions {shell}")).exits(0).says("cargo-cassette").says("dry-run");
    }
}

#[test]
fn a_pipe_gets_no_colour_and_no_color_beats_a_request_for_it() {
    let project = Project::new();
    project.record("a.json", [get("https://api.test/", "1")]);
    let list = |variables: &[(&str, &str)]| {
        Ran::from(project.command("list a.json").env_remove("NO_COLOR").envs(variables.to_vec()).output().unwrap())
    };
    list(&[]).never_says("\u{1b}");
    list(&[("CLICOLOR_FORCE", "1")]).says("\u{1b}[");
    list(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]).never_says("\u{1b}");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let project = Project::new();
    project.record("a.json", [get("https://api.test/", "1")]);
    for words in ["list a.json", "show a.json", "check --json a.json", "export a.json --har", "completions zsh"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = project.command(words).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!(Ran::from(output).exits(0).stderr, "", "{words}");
    }
}

#[test]
fn recorded_control_characters_are_escaped() {
    const ACTIVE: &str = "\u{1b}]0;x\u{7}\u{9b}\u{202e}\rx";
    let project = Project::new();
    let request =
        Request::new(ACTIVE, ACTIVE, format!("{ACTIVE}\nforged")).with_header(ACTIVE, ACTIVE).with_body(ACTIVE);
    let response = Response::new().with_header("x", ACTIVE).with_chunk(ACTIVE).with_trailer("x", ACTIVE);
    project.record("a.json", [(request, response), get(&format!("https://api.test/{ACTIVE}"), ACTIVE)]);
    project.record("empty.json", []);
    for command in ["list", "list --json", "show", "export --har", "diff empty.json"] {
        let ran = project.run(&format!("{command} a.json")).says("]0;x").never_says("\nforged");
        ["\u{1b}", "\u{7}", "\u{9b}", "\u{202e}", "\r"].into_iter().fold(ran, Ran::never_says);
    }
}
