//! Tests that share a login.

use std::env;
use std::sync::LazyLock;

use replay_runtime::{call, cassette, http, secret, shared, shared_async};
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::url;

struct Session {
    client: reqwest::Client,
    key: String,
    token: String,
}

impl Session {
    async fn open(user: &'static str) -> Self {
        let client = http::client();
        let key = secret("SHOP_KEY");
        let mut path = env::var("LOGIN_PATH").unwrap_or("/login".into());
        if env::var_os("NONCE").is_some() {
            path += &format!("?nonce={}", std::process::id());
        }
        let login = client.post(url(&path)).json(&json!({ "user": user }));
        let answer = tokio::spawn(login.send()).await.unwrap().unwrap();
        let body: Value = answer.json().await.unwrap_or_default();
        let token = body["access_token"].as_str().unwrap_or("none").to_owned();
        Self { client, key, token }
    }

    /// The token and the key are also sent where no name gives them away.
    async fn user(&self) -> String {
        let target = url(&format!("/me/{}?k={}", self.token, self.key));
        let request = self.client.get(target).bearer_auth(&self.token);
        let body: Value = request.send().await.unwrap().json().await.unwrap();
        assert_eq!(body["seen"], self.token);
        body["user"].as_str().unwrap().to_owned()
    }
}

async fn ada() -> &'static Session {
    static SESSION: OnceCell<Session> = OnceCell::const_new();
    SESSION
        .get_or_init(|| shared_async("login", Session::open("ada")))
        .await
}

async fn root() -> &'static Session {
    static SESSION: OnceCell<Session> = OnceCell::const_new();
    SESSION
        .get_or_init(|| shared_async("admin/login", Session::open("root")))
        .await
}

mod logins {
    use super::*;

    #[cassette("a")]
    #[tokio::test]
    #[ignore = "run in a child process"]
    async fn a() {
        assert_eq!(ada().await.user().await, "ada");
        if env::var_os("NEW_CALL").is_some() {
            ada().await.user().await;
        }
    }

    #[cassette("b")]
    #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
    #[ignore = "run in a child process"]
    async fn b() {
        assert_eq!(root().await.user().await, "root");
        assert_eq!(ada().await.user().await, "ada");
    }

    #[cassette("c")]
    #[tokio::test]
    #[ignore = "run in a child process"]
    async fn c() {
        let own = Session::open("cy").await;
        let earlier_task = tokio::spawn(async move { (own.user().await, own.token) });
        let shared = ada().await;
        let (user, token) = earlier_task.await.unwrap();
        assert_eq!(user, "cy");
        assert_ne!(token, shared.token);
        assert_ne!(root().await.token, shared.token);
        assert_eq!(shared.user().await, "ada");
    }
}

#[cassette("pair")]
#[tokio::test]
#[ignore = "run in a child process"]
async fn two_logins_in_one_set_up() {
    let mut users = ["ada", "root"];
    if env::var_os("REVERSED").is_some() {
        users.reverse();
    }
    let log_in = async { [Session::open(users[0]).await, Session::open(users[1]).await] };
    let sessions = shared_async("logins", log_in).await;
    let session = &sessions[users.iter().position(|user| *user == "ada").unwrap()];
    assert_eq!(session.user().await, "ada");
}

#[cassette("ping")]
#[tokio::test]
#[ignore = "run in a child process"]
async fn pings_as_either_user() {
    let sessions = [ada().await, root().await];
    let session = sessions[usize::from(env::var_os("AS_ROOT").is_some())];
    let request = session.client.get(url("/ping")).bearer_auth(&session.token);
    assert_eq!(request.send().await.unwrap().status(), 200);
}

#[cassette("careless")]
#[tokio::test]
#[ignore = "run in a child process"]
async fn ignores_the_login() {
    let _ = tokio::spawn(ada()).await;
}

#[cassette("own_redact", redact = ["$.plan"])]
#[tokio::test]
#[ignore = "run in a child process"]
async fn redacts_more() {
    ada().await;
}

#[cassette("login")]
#[tokio::test]
#[ignore = "run in a child process"]
async fn has_the_name_of_the_login() {
    ada().await;
}

#[test]
#[ignore = "run in a child process"]
fn blocking_without_the_macro() {
    static PID: LazyLock<u32> = LazyLock::new(|| {
        let name = env::var("NAME").unwrap();
        shared(&name, || call("pid", &(), std::process::id))
    });
    let is_live = env::var_os("RECORD").is_some();
    assert_eq!(*PID == std::process::id(), is_live);
}

/// The set-up names a key in a body. Nothing in the test does.
mod brought {
    use super::*;

    async fn key() -> &'static str {
        static KEY: OnceCell<String> = OnceCell::const_new();
        let register = async {
            let key = env::var("OWN_KEY").unwrap();
            let body = json!({ "user": "ada", "api_key": key });
            let request = http::client().post(url("/login")).json(&body);
            request.send().await.unwrap();
            key
        };
        KEY.get_or_init(|| shared_async("login", register)).await
    }

    async fn ping(path: &str) {
        let request = http::client().get(url(&format!("/ping/{path}")));
        assert_eq!(request.send().await.unwrap().status(), 200);
    }

    #[cassette("first")]
    #[tokio::test]
    #[ignore = "run in a child process"]
    async fn first() {
        ping(key().await).await;
    }

    #[cassette("second")]
    #[tokio::test]
    #[ignore = "run in a child process"]
    async fn second() {
        ping(&format!("{}/again", key().await)).await;
    }
}
