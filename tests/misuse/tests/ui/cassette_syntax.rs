use replay_runtime::cassette;

#[cassette(sealed, "name")]
fn name_last() {}

#[cassette("name" sealed)]
fn missing_comma() {}

#[cassette(github/releases)]
fn unquoted_name() {}

#[cassette(ignore("$.a"))]
fn called() {}

#[cassette(sealed, sealed)]
fn twice() {}

#[cassette(origin_names = { a = "http://a", a = "http://b" })]
fn key_twice() {}

#[cassette(configure = "setup")]
fn quoted_function() {}

#[cassette(configure)]
fn no_function() {}

fn main() {}
