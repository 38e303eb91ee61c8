//! Set-up that tests share.

use std::collections::HashMap;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

use crate::api::{self, Api};
use crate::child::Expect;
use crate::project::Project;

const LOGIN: &str = "tests/cassettes/login.json";
const KEY: &str = "hq7Lm2Zx9Vb4Nc6Ts1Wd";
const TESTS: [&str; 3] = ["logins::a", "logins::b", "logins::c"];

/// A package, and a service that issues a new token for each login.
struct Shop {
    project: Project,
    service: Api,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    users: HashMap<String, Value>,
    plan: &'static str,
    is_down: bool,
    calls: usize,
}

impl State {
    fn answer(&mut self, request: &http::Request<bytes::Bytes>) -> http::Response<String> {
        self.calls += 1;
        if self.is_down {
            return api::json(503, &json!({}));
        }
        if request.uri().path().starts_with("/ping") {
            return api::json(200, &json!({}));
        }
        if request.method() == "POST" {
            let token = format!("t{}", uuid::Uuid::new_v4().simple());
            let body: Value = serde_json::from_slice(request.body()).unwrap();
            self.users.insert(token.clone(), body["user"].clone());
            return api::json(200, &json!({ "access_token": token, "plan": self.plan }));
        }
        let token = &request.headers()["authorization"].to_str().unwrap()["Bearer ".len()..];
        match self.users.get(token) {
            Some(user) => api::json(200, &json!({ "user": user, "seen": token })),
            None => api::json(401, &json!({})),
        }
    }
}

impl Shop {
    fn new() -> Self {
        let state = Arc::new(Mutex::new(State {
            plan: "basic",
            ..State::default()
        }));
        let served = state.clone();
        Self {
            project: Project::new(),
            service: Api::start(move |request| served.lock().unwrap().answer(&request)),
            state,
        }
    }

    fn run(&self, record: &str, subjects: &str) -> Command {
        let mut command = self.project.run(record, &format!("shared::{subjects}"));
        command.env("UPSTREAM", self.service.url());
        command.envs((!record.is_empty()).then_some(("SHOP_KEY", KEY)));
        command
    }

    /// The user of each login so far.
    fn logins(&self) -> Vec<String> {
        let state = self.state.lock().unwrap();
        let users = state.users.values().flat_map(Value::as_str);
        let mut users = Vec::from_iter(users.map(str::to_owned));
        users.sort();
        users
    }

    /// As under nextest.
    fn pass_in_a_process_each(&self, record: &str) {
        thread::scope(|scope| {
            for test in TESTS {
                scope.spawn(move || self.run(record, test).passes());
            }
        });
    }

    fn assert_replays_in_any_company(&self) {
        let calls = self.state.lock().unwrap().calls;
        self.pass_in_a_process_each("");
        for threads in ["--test-threads=1", "--test-threads=3"] {
            self.run("", "logins::").arg(threads).passes();
        }
        let state = self.state.lock().unwrap();
        assert_eq!(state.calls, calls);
        for text in self.project.files().values() {
            assert!(!text.contains(KEY));
            assert!(state.users.keys().all(|token| !text.contains(token)));
        }
    }
}

#[rstest::rstest]
fn tests_that_were_recorded_together_replay_alone_and_record_alone_to_the_same_files(
    #[values("", "intercept = false")] settings: &str,
) {
    let shop = Shop::new();
    shop.project.write("cassette.toml", settings);
    shop.run("1", "logins::").arg("--test-threads=3").passes();
    assert_eq!(shop.project.recorded(LOGIN), ["POST /login"]);
    assert_eq!(shop.project.recorded("tests/cassettes/a.json").len(), 1);
    assert_eq!(shop.project.recorded("tests/cassettes/c.json").len(), 3);
    shop.assert_replays_in_any_company();

    let files = shop.project.files();
    shop.pass_in_a_process_each("1");
    assert_eq!(shop.project.files(), files);
}

#[rstest::rstest]
fn a_key_that_the_set_up_sent_is_replaced_in_the_path_of_a_test(
    #[values("", "intercept = false")] intercept: &str,
    #[values("", "rehearse = false")] rehearse: &str,
) {
    let shop = Shop::new();
    let settings = format!("{intercept}\n{rehearse}");
    shop.project.write("cassette.toml", &settings);
    shop.run("1", "brought::").env("OWN_KEY", KEY).passes();
    for (file, text) in shop.project.files() {
        assert!(!text.contains(KEY), "{file:?}: {text}");
    }
    for tests in ["brought::", "brought::second"] {
        let other_key = "Zp4Rk8Wn2Yc6Hb9Tm3Xs";
        shop.run("", tests).env("OWN_KEY", other_key).passes();
    }
}

#[test]
fn tests_that_were_recorded_in_a_process_each_replay_together() {
    for record in ["1", "auto"] {
        let shop = Shop::new();
        shop.pass_in_a_process_each(record);
        shop.assert_replays_in_any_company();
    }
}

#[test]
fn verify_gives_the_service_the_token_of_todays_login() {
    let shop = Shop::new();
    shop.run("1", "logins::").passes();
    shop.state.lock().unwrap().users.clear();
    shop.run("verify", "logins::")
        .passes()
        .omits("with changes");
}

#[test]
fn a_miss_in_the_set_up_fails_its_test_however_careless() {
    let shop = Shop::new();
    shop.run("1", "ignores_the_login").passes();
    shop.run("", "ignores_the_login")
        .env("LOGIN_PATH", "/signin")
        .fails()
        .says("shared(\"login\")")
        .says(LOGIN)
        .says("/signin");
}

#[test]
fn a_good_cassette_is_replaced_only_if_the_test_that_ran_the_set_up_passes() {
    let shop = Shop::new();
    shop.run("1", "logins::a").passes();
    let files = shop.project.files();
    shop.state.lock().unwrap().is_down = true;
    shop.run("1", "logins::a").fails();
    assert_eq!(shop.project.files(), files);
}

#[test]
fn a_changed_set_up_says_that_other_tests_may_depend_on_it() {
    let shop = Shop::new();
    shop.run("1", "logins::a").passes().omits("recorded again");
    shop.state.lock().unwrap().plan = "gold";
    shop.run("1", "logins::a")
        .passes()
        .says("$.plan")
        .says("recorded again");
    assert!(shop.project.read(LOGIN).contains("gold"));
}

#[test]
fn a_field_that_only_the_test_redacts_is_not_stored_by_the_set_up() {
    let shop = Shop::new();
    shop.run("1", "redacts_more")
        .fails()
        .says("redact = [\"$.plan\"]");
    assert!(shop.project.files().is_empty());
    shop.project.write("cassette.toml", "redact = ['$.plan']");
    shop.run("1", "redacts_more").passes();
    assert!(!shop.project.read(LOGIN).contains("basic"));
}

#[test]
fn a_test_and_a_set_up_with_one_name_are_both_named() {
    let shop = Shop::new();
    shop.run("1", "has_the_name_of_the_login")
        .fails()
        .says("two tests record to one cassette")
        .says("shared(\"login\")");
}

#[test]
fn a_run_of_many_processes_logs_in_once() {
    for record in ["1", "auto"] {
        let shop = Shop::new();
        let mut run = shop.run(record, "logins::");
        let log = run.arg("--test-threads=3").passes();
        assert_eq!(log.0.matches(LOGIN).count(), 1, "{}", log.0);
        assert_eq!(shop.logins(), ["ada", "cy", "root"]);
    }
}

#[test]
fn a_set_up_that_sends_something_else_in_each_process_goes_live_in_each() {
    let shop = Shop::new();
    shop.project
        .write("cassette.toml", "ignore = ['query:nonce']");
    let mut run = shop.run("1", "logins::");
    run.env("NONCE", "1").passes();
    assert_eq!(shop.logins(), ["ada", "ada", "ada", "cy", "root", "root"]);
}

#[test]
fn a_set_up_needs_no_test_around_it_but_does_need_a_portable_name() {
    let shop = Shop::new();
    for record in ["1", ""] {
        shop.run(record, "blocking").env("NAME", "pid").passes();
    }
    for name in ["", "../pid", "/pid", "a::b", "aux", "pid.json"] {
        let mut run = shop.run("1", "blocking");
        run.env("NAME", name).fails().says("can't be the name");
    }
    assert_eq!(shop.project.files().len(), 1);
}

#[test]
fn auto_logs_in_again_only_for_a_new_test() {
    let shop = Shop::new();
    shop.run("1", "logins::a").passes();
    let login = shop.project.read(LOGIN);
    shop.run("auto", "logins::a").passes();
    let mut with_new_call = shop.run("auto", "logins::a");
    with_new_call.env("NEW_CALL", "1").fails().says("RECORD=1");
    assert_eq!(shop.state.lock().unwrap().calls, 2);

    shop.run("auto", "logins::b").passes();
    assert_eq!(shop.project.read(LOGIN), login);
    shop.run("", "logins::b").passes();
}

#[test]
fn logins_that_come_in_another_order_keep_their_placeholders() {
    let shop = Shop::new();
    shop.project.write("cassette.toml", "ordered = false");
    shop.run("1", "two_logins").passes();
    let files = shop.project.files();
    shop.run("1", "two_logins").env("REVERSED", "1").passes();
    shop.run("", "two_logins").passes();
    assert_eq!(shop.project.files(), files);
}

#[test]
fn a_test_that_changes_to_another_login_is_recorded_with_it() {
    let shop = Shop::new();
    shop.run("1", "pings").passes();
    shop.run("", "pings").env("AS_ROOT", "1").fails();
    for record in ["1", ""] {
        shop.run(record, "pings").env("AS_ROOT", "1").passes();
    }
}
