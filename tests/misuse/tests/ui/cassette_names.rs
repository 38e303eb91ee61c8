use replay_runtime::cassette;

#[cassette("../up")]
fn parent() {}

#[cassette("/abs")]
fn absolute() {}

#[cassette("a:b")]
fn colon() {}

#[cassette("NUL")]
fn device() {}

#[cassette("")]
fn empty() {}

#[cassette("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa")]
fn long() {}

#[cassette("a\\b")]
fn backslash() {}

#[cassette("a//b")]
fn empty_folder() {}

#[cassette("a./b")]
fn trailing_dot() {}

#[cassette(".git/a")]
fn git() {}

#[cassette("a.json")]
fn extension() {}

#[cassette("{name}")]
fn placeholder() {}

#[cassette(42)]
fn not_a_string() {}

#[cassette()]
fn aux() {}

#[cassette("a/{test}")]
fn con() {}

fn main() {}
