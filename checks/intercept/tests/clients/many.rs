//! 500 tests that each make a call of their own, through one `static` client.

use std::sync::LazyLock;

use replay_runtime::cassette;

static CLIENT: LazyLock<reqwest::blocking::Client> = LazyLock::new(Default::default);

/// Without TLS, since aws-lc-rs takes most of a process's time to seed its generator.
fn fetch(number: usize) {
    let url = format!("http://api.test/{number}");
    let response = CLIENT.get(url).send().unwrap();
    assert_eq!(response.text().unwrap(), format!("api.test/{number}"));
}

seq_macro::seq!(N in 0..500 {
    #[cassette(configure = crate::isolated)]
    #[test]
    fn test_~N() {
        fetch(N);
    }
});
