use replay_runtime::cassette;

#[cassette(ignore = ["nonce"])]
fn bare() {}

#[cassette(redact = ["$.ok", "$.items["])]
fn unclosed() {}

#[cassette(drop = "header:")]
fn no_header() {}

#[cassette(keep = ["body:id"])]
fn other_prefix() {}

fn main() {}
