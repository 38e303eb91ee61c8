//! The suite that `cargo run -- faults` sweeps: 20 tests of 5 calls, through `http::client()`.

use replay_runtime::cassette;

async fn fetch_items() -> Result<(), reqwest::Error> {
    let client = replay_runtime::http::client();
    for item in 0..5 {
        let request = client.get(format!("https://localhost/items/{item}"));
        assert_eq!(
            request.send().await?.error_for_status()?.text().await?,
            "item"
        );
    }
    Ok(())
}

seq_macro::seq!(N in 0..20 {
    #[cassette("items", intercept = false)]
    #[tokio::test]
    #[ignore = "the benchmark runs it"]
    async fn fetches_~N() {
        fetch_items().await.unwrap();
    }
});
