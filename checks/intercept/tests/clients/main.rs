//! Real clients, with only the attribute added. `.ci/steps/intercept` runs these in a network
//! namespace that has only loopback, where its own servers have these names.

mod as_without_us;
mod blocked;
mod many;
mod passing_through;
mod recorded;

use replay_runtime::BrokerBuilder;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Keeps a test from running where its names could lead anywhere.
fn assert_isolated() {
    let is_isolated = std::env::var_os("ONLY_LOOPBACK").is_some();
    assert!(is_isolated, "only .ci/steps/intercept may run this");
}

fn isolated(builder: BrokerBuilder) -> BrokerBuilder {
    assert_isolated();
    builder
}

/// A URL of the web server, which answers with `api.test/` and the path.
fn url(path: &str) -> String {
    format!("https://api.test/{path}")
}

/// What a program prints, if it succeeds.
fn output(program: &str, arguments: &[&str]) -> Result<String> {
    let output = std::process::Command::new(program)
        .args(arguments)
        .output()?;
    assert!(output.status.success(), "{output:?}");
    Ok(String::from_utf8(output.stdout)?)
}
