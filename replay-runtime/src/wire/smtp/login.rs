//! A client's login, which is stored once, with its credentials where redaction looks for them.

use std::sync::Mutex;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::reply::Reply;
use crate::broker::Broker;
use crate::exchange::Request;
use crate::host::lock;
use crate::protocol::smtp::NAME;
use crate::wire::connection::Malformed;

/// The mechanisms that replay can go through, each with a server's challenges.
const MECHANISMS: [(&str, &[&str]); 5] = [
    ("CRAM-MD5", &["<1.1@localhost>"]),
    ("LOGIN", &["Username:", "Password:"]),
    ("OAUTHBEARER", &[""]),
    ("PLAIN", &[""]),
    ("XOAUTH2", &[""]),
];

/// One AUTH command, and the client's answers so far.
pub(super) struct Login {
    mechanism: &'static str,
    challenges: &'static [&'static str],
    answers: Vec<Vec<u8>>,
}

/// One server's logins, in the order of their first use. Redaction makes them look alike, so a
/// cassette knows each by its number.
#[derive(Default)]
pub(super) struct Logins(Mutex<Vec<String>>);

pub(super) fn is_known(mechanism: &str) -> bool {
    Login::start(mechanism).is_some()
}

impl Login {
    pub(super) fn start(name: &str) -> Option<Self> {
        let mut all = MECHANISMS.into_iter();
        let (mechanism, challenges) = all.find(|(own, _)| own.eq_ignore_ascii_case(name))?;
        Some(Self {
            mechanism,
            challenges,
            answers: Vec::new(),
        })
    }

    /// Takes one of the client's answers, and gives it decoded.
    pub(super) fn add(&mut self, line: &str) -> Result<&[u8], Malformed> {
        let decoded = STANDARD.decode(line.trim().trim_start_matches('='));
        let answer = decoded.map_err(|_| Malformed::new("a part of its login is not base64"))?;
        self.answers.push(answer);
        Ok(&self.answers[self.answers.len() - 1])
    }

    /// What a server that takes any login says next.
    pub(super) fn next_reply(&self) -> Reply {
        match self.challenges.get(self.answers.len()) {
            Some(challenge) => Reply::new(334, &STANDARD.encode(challenge)),
            None => Reply::new(235, "2.7.0 Authentication successful"),
        }
    }

    pub(super) fn request(&self, broker: &Broker, logins: &Logins) -> Request {
        let mut request = Request::new(NAME, "AUTH", self.mechanism);
        let credentials = self.credentials();
        let mut known = lock(&logins.0);
        let earlier = known.iter().take_while(|own| **own != credentials).count();
        if earlier == known.len() {
            known.push(credentials.clone());
        }
        if earlier > 0 {
            request = request.with_header("login", (earlier + 1).to_string());
        }
        // That guard has passed them for the server's origin, which a request does not name.
        match broker.settings().secret_origins.is_empty() && self.mechanism != "CRAM-MD5" {
            true => request.with_header("authorization", credentials),
            false => request,
        }
    }

    /// As HTTP would have them.
    fn credentials(&self) -> String {
        let answer =
            |index| String::from_utf8_lossy(self.answers.get(index).map_or(&[], Vec::as_slice));
        let first = answer(0);
        let pair = match self.mechanism {
            "LOGIN" => format!("{first}:{}", answer(1)),
            "PLAIN" => Vec::from_iter(first.split('\0').skip(1)).join(":"),
            // The rest is a digest of a challenge that changes.
            "CRAM-MD5" => first.split(' ').next().unwrap_or_default().to_owned(),
            _ => {
                let token = first
                    .split('\x01')
                    .find_map(|own| own.strip_prefix("auth="));
                return token.unwrap_or_default().to_owned();
            }
        };
        format!("Basic {}", STANDARD.encode(pair))
    }
}
