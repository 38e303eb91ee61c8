use replay_runtime::cassette;

#[cassette(ignroe = ["$.a"])]
fn misspelt() {}

#[cassette(zzz)]
fn unlike_any() {}

#[cassette(sealed = "yes")]
fn flag() {}

#[cassette(version = 2)]
fn text() {}

#[cassette(max_calls = "3")]
fn count() {}

#[cassette(max_calls = -1)]
fn negative_count() {}

#[cassette(match_headers = [1])]
fn list() {}

#[cassette(ignore)]
fn no_list() {}

#[cassette(origin_names = ["a"])]
fn map() {}

fn main() {}
