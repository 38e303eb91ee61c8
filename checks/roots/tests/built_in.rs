//! Clients whose roots are built in, as their users write them. `.ci/full/roots` runs these.

use replay_runtime::cassette;

fn url() -> String {
    std::env::var("HTTPBIN").unwrap() + "/base64/aGk="
}

#[cassette]
#[test]
fn through_ureq() {
    let mut response = ureq::get(url()).call().unwrap();
    assert_eq!(response.body_mut().read_to_string().unwrap(), "hi");
}

#[cassette]
#[test]
fn through_minreq() {
    assert_eq!(minreq::get(url()).send().unwrap().as_str().unwrap(), "hi");
}
