//! All that a client sees of a response, as a value to compare between modes.

use bytes::Bytes;
use http::HeaderMap;
use reqwest_middleware::RequestBuilder;

#[derive(Debug, PartialEq)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Answer {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    #[track_caller]
    pub fn assert_fault(&self, kind: &str) {
        assert_eq!(
            (self.status, self.header("x-cassette-error")),
            (500, Some(kind)),
            "{self:?}"
        );
    }

    #[track_caller]
    pub fn assert_length_fits(&self) {
        if let Some(length) = self.header("content-length") {
            assert_eq!(length, self.body.len().to_string(), "{self:?}");
        }
    }
}

pub trait Fetch {
    async fn answer(self) -> Answer;

    /// The body of a 200.
    async fn text(self) -> String;
}

impl Fetch for RequestBuilder {
    async fn answer(self) -> Answer {
        let response = self.send().await.unwrap();
        let status = response.status().as_u16();
        let headers = response.headers().clone();
        Answer {
            status,
            headers,
            body: response.bytes().await.unwrap(),
        }
    }

    async fn text(self) -> String {
        let answer = self.answer().await;
        assert_eq!(answer.status, 200, "{}", answer.text());
        answer.text().to_owned()
    }
}

/// Reads on until `end` has come this many times, however the bytes are split.
pub async fn read_events(response: &mut reqwest::Response, end: &str, count: usize) -> String {
    let mut bytes = Vec::new();
    while String::from_utf8_lossy(&bytes).matches(end).count() < count {
        bytes.extend(
            response
                .chunk()
                .await
                .unwrap()
                .expect("the stream ended early"),
        );
    }
    String::from_utf8_lossy(&bytes)
        .split_inclusive(end)
        .take(count)
        .collect()
}

/// The rest of a body, and whether it came to a clean end.
pub async fn read_rest(mut response: reqwest::Response) -> (Vec<Bytes>, bool) {
    let mut chunks = Vec::new();
    loop {
        match response.chunk().await {
            Ok(Some(chunk)) => chunks.push(chunk),
            ending => return (chunks, ending.is_ok()),
        }
    }
}
