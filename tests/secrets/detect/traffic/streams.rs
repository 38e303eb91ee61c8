//! A row's `text` in pieces of `piece` characters, in the events of the vendor that `style` names.

use replay_runtime::{Mode, Response};
use serde_json::{Value, json};

use crate::support::messages::{EVENTS, chunked, post};
use crate::support::tape::Tape;
use crate::support::traffic::{Recording, text};

pub fn record(row: &Value) -> Recording {
    let (style, whole) = (text(&row["style"]), text(&row["text"]));
    let (event, place) = event(style);
    let characters = Vec::from_iter(whole.chars());
    let pieces = characters.chunks(row["piece"].as_u64().unwrap() as usize);
    let mut events = Vec::from_iter(pieces.map(|piece| {
        let mut event = event.clone();
        *event.pointer_mut(place).unwrap() = String::from_iter(piece).into();
        event
    }));
    if style == "responses" {
        events.push(json!({"type": "response.output_text.done", "item_id": "msg_1", "output_index": 0, "content_index": 0, "text": whole}));
    }
    let live = response(style, &events);
    assert_eq!(join(&live, place), whole);

    let tape = Tape::new();
    let call = (post("/v1/chat", &row["request"]), live);
    let verdict = tape.play(Mode::Record, [call]).verdict;
    let joined = match verdict {
        Ok(_) => join(tape.cassette().entries()[0].response(), place),
        Err(_) => String::new(),
    };
    assert_eq!(joined.is_empty(), verdict.is_err(), "{}", row["name"]);
    Recording {
        tape,
        verdict,
        joined,
    }
}

/// An event, and the place of its piece.
fn event(style: &str) -> (Value, &'static str) {
    let openai = |delta: Value| {
        let choice = json!({"index": 0, "delta": delta, "finish_reason": null});
        json!({"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1798761600, "model": "gpt-4o", "choices": [choice]})
    };
    let anthropic =
        |delta: Value| json!({"type": "content_block_delta", "index": 0, "delta": delta});
    match style {
        "openai" => (openai(json!({"content": ""})), "/choices/0/delta/content"),
        "openai-tool" => (
            openai(json!({"tool_calls": [{"index": 0, "function": {"arguments": ""}}]})),
            "/choices/0/delta/tool_calls/0/function/arguments",
        ),
        "anthropic" => (
            anthropic(json!({"type": "text_delta", "text": ""})),
            "/delta/text",
        ),
        "anthropic-tool" => (
            anthropic(json!({"type": "input_json_delta", "partial_json": ""})),
            "/delta/partial_json",
        ),
        "gemini" => (
            json!({"candidates": [{"content": {"parts": [{"text": ""}], "role": "model"}, "index": 0}], "modelVersion": "gemini-2.5-flash"}),
            "/candidates/0/content/parts/0/text",
        ),
        "ollama" => (
            json!({"model": "llama3.1", "message": {"role": "assistant", "content": ""}, "done": false}),
            "/message/content",
        ),
        "responses" => (
            json!({"type": "response.output_text.delta", "item_id": "msg_1", "output_index": 0, "content_index": 0, "delta": ""}),
            "/delta",
        ),
        "bedrock" => (
            json!({"contentBlockIndex": 0, "delta": {"text": ""}, "p": "abcdefghijk"}),
            "/delta/text",
        ),
        other => panic!("no style {other}"),
    }
}

fn response(style: &str, events: &[Value]) -> Response {
    let events = events.iter();
    match style {
        "ollama" => chunked("application/x-ndjson", events.map(|own| format!("{own}\n"))),
        "bedrock" => chunked("application/vnd.amazon.eventstream", events.map(frame)),
        _ => chunked(
            EVENTS,
            events.map(|own| match own["type"].as_str() {
                Some(name) => format!("event: {name}\ndata: {own}\n\n"),
                None => format!("data: {own}\n\n"),
            }),
        ),
    }
}

fn frame(event: &Value) -> Vec<u8> {
    let headers = b"\x0b:event-type\x07\0\x11contentBlockDelta\x0d:content-type\x07\0\x10application/json\x0d:message-type\x07\0\x05event";
    let content = [headers, event.to_string().as_bytes()].concat();
    let lengths = [16 + content.len(), headers.len()].map(|own| (own as u32).to_be_bytes());
    let mut frame = Vec::new();
    for part in [lengths.concat(), content] {
        frame.extend(part);
        let mut checksum = flate2::Crc::new();
        checksum.update(&frame);
        frame.extend(checksum.sum().to_be_bytes());
    }
    frame
}

/// The text that a client puts together, from the JSON objects in the body.
fn join(response: &Response, place: &str) -> String {
    let (body, mut at, mut joined) = (response.body(), 0, String::new());
    while let Some(start) = body[at..].windows(2).position(|own| own == b"{\"") {
        at += start;
        let mut values = serde_json::Deserializer::from_slice(&body[at..]).into_iter::<Value>();
        if let Some(Ok(event)) = values.next() {
            joined += event.pointer(place).map_or("", text);
        }
        at += values.byte_offset().max(1);
    }
    joined
}
