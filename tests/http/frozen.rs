//! The parts of format 1 that only an HTTP adapter writes. Like all of `tests/frozen`, never
//! regenerated.

use std::path::Path;

use sha2::{Digest, Sha256};

use crate::adapters::Adapter;
use crate::answer::Fetch;
use crate::rig::{Http, Rig};
use crate::support::runtime::block_on;
use crate::support::tokens::jwt_claims;
use crate::support::upstream::Upstream;

const FILES: [(&str, &str); 3] = [
    (
        "grpc_turns",
        "226319942b7e411a816b6fa7972ccce7c1172986e086adb941e65513f41d6e82",
    ),
    (
        "final_url",
        "aefe41286fc6a42a8384216fe561e4e4f2ec4b1d9e346da3060d88fa41a4f550",
    ),
    (
        "stand_in_jwt",
        "cef5c4787cd1229c91f0def8868ec4784f78c5a82f5bc8bb55c9e24215c18031",
    ),
];

through!(every_adapter: a_stand_in_jwt_parses_and_is_taken_back);

fn file(name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen");
    std::fs::read_to_string(folder.join(name).with_extension("json")).unwrap()
}

impl Rig {
    /// The same adapter with a frozen cassette.
    pub fn frozen(&self, name: &str) -> Self {
        Self {
            adapter: self.adapter,
            tape: self.tape.holding(file(name)),
        }
    }
}

#[test]
fn the_files_are_as_they_were_recorded() {
    for (name, sha256) in FILES {
        let digest: String = Sha256::digest(file(name))
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        assert_eq!(digest, sha256, "{name} has changed");
    }
}

#[test]
fn each_file_is_written_back_byte_for_byte() {
    for (name, _) in FILES {
        let cassette = Rig::new(Adapter::Middleware).frozen(name).tape.cassette();
        assert!(
            cassette.to_bytes().unwrap() == file(name).as_bytes(),
            "{name}"
        );
    }
}

#[test]
fn a_redirect_ends_at_its_final_url() {
    let api = Upstream::counter();
    let rig = Rig::new(Adapter::Middleware).frozen("final_url");
    let fetch = async |http: &Http| {
        let response = http.get(api.url("/old")).send().await.unwrap();
        assert!(!response.headers().contains_key("x-cassette-final-url"));
        (response.url().to_string(), response.text().await.unwrap())
    };
    let seen = block_on(rig.replay(fetch));
    assert_eq!(seen, (api.url("/new?page=2"), "moved here".to_owned()));
    assert_eq!(api.connections(), 0);
}

async fn a_stand_in_jwt_parses_and_is_taken_back(rig: Rig) {
    let api = Upstream::counter();
    let rig = rig.frozen("stand_in_jwt");
    let (token, profile) = rig.replay(async |http| log_in(http, &api).await).await;
    assert_eq!(
        jwt_claims(&token),
        serde_json::json!({"exp": 4_102_444_800_u64})
    );
    assert_eq!(profile, "Ada");
    assert_eq!(api.connections(), 0);
}

async fn log_in(http: &Http, api: &Upstream) -> (String, String) {
    let issued = http.post(api.url("/login")).answer().await.json();
    let token = issued["access_token"].as_str().unwrap().to_owned();
    let profile = http
        .get(api.url(&format!("/me?session={token}")))
        .bearer_auth(&token)
        .text()
        .await;
    (token, profile)
}
