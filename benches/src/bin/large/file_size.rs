//! How many lines a reviewer is given.

use anyhow::Result;
use replay_runtime::{Cassette, Request, Response, Settings};
use serde_json::json;

pub fn print_rows() -> Result<()> {
    let events: String = (0..46).map(event).collect();
    let stream = lines("text/event-stream", events)?;
    println!("| A stream of 46 events | a cassette of {stream} lines |");

    let numbers: Vec<f32> = (0..4096_u16).map(|n| f32::from(n).sin()).collect();
    let body = json!({ "object": "list", "data": [{ "index": 0, "embedding": numbers }] });
    let embedding = lines("application/json", body.to_string())?;
    println!("| An embedding of 4,096 numbers | a cassette of {embedding} lines |");
    Ok(())
}

fn event(number: usize) -> String {
    let delta = json!({ "content": format!("word {number}") });
    let choice = json!({ "index": 0, "delta": delta, "finish_reason": null });
    let data = json!({ "id": "chat-1", "model": "small", "choices": [choice] });
    format!("data: {data}\n\n")
}

fn lines(media_type: &str, body: String) -> Result<usize> {
    let request = Request::new("http", "POST", "https://api.test/v1/model");
    let response = Response::new()
        .with_status(200)
        .with_header("content-type", media_type)
        .with_chunk(body);
    let (cassette, _) = Cassette::from_exchanges([(request, response)], &Settings::default())?;
    Ok(String::from_utf8(cassette.to_bytes()?)?.lines().count())
}
