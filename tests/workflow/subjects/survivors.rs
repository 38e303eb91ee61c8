//! Pairs of tests, run one after the other, where something of `a` lives on into `b`.

mod static_middleware {
    use std::sync::LazyLock;

    use replay_runtime::cassette;
    use reqwest_middleware::ClientWithMiddleware;

    use crate::subjects::{in_process_client, url};

    static CLIENT: LazyLock<ClientWithMiddleware> = LazyLock::new(in_process_client);

    // A kept connection would belong to the runtime of the test before.
    async fn get(path: &'static str) {
        let response = tokio::spawn(CLIENT.get(url(path)).header("connection", "close").send());
        assert_eq!(response.await.unwrap().unwrap().status(), 200);
    }

    #[cassette("a", intercept = false)]
    #[tokio::test]
    #[ignore = "run in a child process"]
    async fn a() {
        get("/from-a").await;
    }

    #[cassette("b", intercept = false)]
    #[tokio::test]
    #[ignore = "run in a child process"]
    async fn b() {
        get("/from-b").await;
    }
}

mod static_proxied {
    use std::sync::LazyLock;

    use replay_runtime::cassette;

    use crate::subjects::url;

    static CLIENT: LazyLock<reqwest::blocking::Client> =
        LazyLock::new(replay_runtime::http::blocking::client);

    #[cassette("a", intercept = false)]
    #[test]
    #[ignore = "run in a child process"]
    fn a() {
        assert_eq!(
            CLIENT.get(url("/from-a")).send().unwrap().text().unwrap(),
            r#"{"v":1}"#
        );
    }

    #[cassette("b", intercept = false)]
    #[test]
    #[ignore = "run in a child process"]
    fn b() {
        CLIENT
            .get(url("/from-b"))
            .send()
            .and_then(|response| response.error_for_status())
            .unwrap();
    }
}

mod late_task {
    use std::sync::{LazyLock, Mutex};

    use replay_runtime::{InCassette, cassette};
    use tokio::runtime::Runtime;
    use tokio::sync::Semaphore;
    use tokio::task::JoinHandle;

    use crate::subjects::{in_process_client, url};

    static SHARED_RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
    static A_HAS_ENDED: Semaphore = Semaphore::const_new(0);
    static TASKS: Mutex<Vec<JoinHandle<reqwest::Response>>> = Mutex::new(Vec::new());

    #[cassette("a", intercept = false)]
    #[test]
    #[ignore = "run in a child process"]
    fn a() {
        let late_call = || {
            let client = in_process_client();
            async move {
                let _turn = A_HAS_ENDED.acquire().await;
                client.get(url("/late")).send().await.unwrap()
            }
        };
        let tasks = [
            SHARED_RUNTIME.spawn(late_call()),
            SHARED_RUNTIME.spawn(late_call().in_cassette()),
        ];
        TASKS.lock().unwrap().extend(tasks);
    }

    #[cassette("b", intercept = false)]
    #[tokio::test]
    #[ignore = "run in a child process"]
    async fn b() {
        A_HAS_ENDED.add_permits(1);
        let tasks = std::mem::take(&mut *TASKS.lock().unwrap());
        assert_eq!(tasks.len(), 2);
        for task in tasks {
            let response = task.await.unwrap();
            assert_eq!(response.status(), 500);
            assert_eq!(response.headers()["x-cassette-error"], "no-broker");
        }
    }
}
