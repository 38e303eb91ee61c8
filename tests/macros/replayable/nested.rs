//! A real value that makes calls through this library. Replay never makes those, so they must not be stored.

use replay_runtime::http::blocking;
use replay_runtime::{Cassette, replayable};
use serde_json::json;

use super::in_both_modes;
use crate::api::{self, Api};

#[replayable]
trait Fetch {
    fn fetch(&self, url: &str) -> String;
}

impl Fetch for reqwest::blocking::Client {
    fn fetch(&self, url: &str) -> String {
        self.get(url).send().unwrap().text().unwrap()
    }
}

#[test]
fn the_real_values_http_client_is_not_recorded_and_the_tests_own_is() {
    let service = Api::start(|request| api::json(200, &json!(request.uri().path())));
    let (answers, file) = in_both_modes(|| {
        let wrapper = ReplayableFetch::new(blocking::client);
        let own = |path: &str| blocking::client().fetch(&(service.url() + path));
        [
            own("/before"),
            wrapper.fetch(&(service.url() + "/inside")),
            own("/after"),
        ]
    });
    assert_eq!(answers, [r#""/before""#, r#""/inside""#, r#""/after""#]);
    let cassette = Cassette::from_bytes(file).unwrap();
    let actions: Vec<_> = cassette
        .entries()
        .iter()
        .map(|entry| entry.action())
        .collect();
    assert_eq!(actions, ["GET", "Fetch::fetch", "GET"]);
}
