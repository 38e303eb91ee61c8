#![deny(dead_code)]

#[replay_runtime::cassette]
fn lacks_its_test_attribute() {}

fn main() {}
