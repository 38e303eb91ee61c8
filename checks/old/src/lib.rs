//! Tests that must pass with dependencies that are two years old.

#[cfg(test)]
mod tests {
    use replay_runtime::{call, cassette, Broker, InCassette};

    #[cassette]
    #[tokio::test]
    async fn https_is_intercepted() {
        let url = std::env::var("HTTPBIN").unwrap() + "/base64/aGk=";
        assert_eq!(reqwest::get(url).await.unwrap().text().await.unwrap(), "hi");
    }

    async fn recorded() -> u32 {
        call("answer", &(), || 42)
    }

    #[cassette]
    #[tokio::test]
    async fn a_task_on_the_tests_thread_finds_the_test() {
        assert_eq!(tokio::spawn(recorded()).await.unwrap(), 42);
    }

    #[cassette]
    #[tokio::test(flavor = "multi_thread")]
    async fn a_task_on_another_thread_must_be_bound() {
        let has_owner = async { Broker::current().is_some() };
        assert!(!tokio::spawn(has_owner).await.unwrap());
        assert_eq!(tokio::spawn(recorded().in_cassette()).await.unwrap(), 42);
    }
}
