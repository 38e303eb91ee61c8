"""Plants a secret in each real model's stream. Usage: corpus_streams.py CARGO_CASSETTE FOLDER COUNT

A stretch of the streamed text that lies across several events is named as a secret in the request.
`scrub` must cut it out, and leave the rest of the text as it was. Where the model said too little,
its event is repeated with the pieces of a longer text.
"""

import base64
import copy
import functools
import json
import operator
import pathlib
import struct
import subprocess
import sys
import tempfile
import zlib
from typing import Any

# Where each vendor has the pieces of its text, or of a tool's arguments.
PLACES: list[list[str | int]] = [
    ["choices", 0, "delta", "content"],
    ["delta", "text"],
    ["delta"],
    ["outputText"],
    ["candidates", 0, "content", "parts", 0, "text"],
]
LONGER = "The word for today is plum-Orchard-7731, and nobody else has it."


def body_of(response: dict[str, Any]) -> bytes:
    body = b""
    for chunk in response.get("chunks", []):
        if "base64" in chunk:
            body += base64.b64decode(chunk["base64"])
        elif "data" in chunk:
            body += f"data: {json.dumps(chunk['data'])}\n\n".encode()
        else:
            body += "".join(chunk.get("text", "")).encode()
    return body


def is_framed(response: dict[str, Any]) -> bool:
    return "amazon.eventstream" in response.get("headers", {}).get("content-type", "")


def events_of(response: dict[str, Any]) -> list[Any]:
    body = body_of(response)
    if not is_framed(response):
        return [json.loads(line[5:]) for line in body.splitlines() if line.startswith(b"data: {")]
    events = []
    while body:
        length, headers = struct.unpack(">II", body[:8])
        for end in (8, length - 4):
            assert body[end : end + 4] == struct.pack(">I", zlib.crc32(body[:end])), "a checksum"
        event = json.loads(body[12 + headers : length - 4])
        events.append(json.loads(base64.b64decode(event["bytes"])))
        body = body[length:]
    return events


def slot_of(event: Any) -> tuple[Any, str | int] | None:
    """What holds the event's piece, and under which key."""
    for *path, key in PLACES:
        try:
            holder = functools.reduce(operator.getitem, path, event)
            if isinstance(holder[key], str) and holder[key]:
                return holder, key
        except (KeyError, IndexError, TypeError):
            pass
    return None


def pieces_of(response: dict[str, Any]) -> list[str]:
    return [holder[key] for holder, key in filter(None, map(slot_of, events_of(response)))]


def chunk_of(event: Any, like: dict[str, Any]) -> dict[str, Any]:
    if not is_framed(like):
        return {"data": event}
    first = body_of(like)
    headers = first[12 : 12 + struct.unpack(">I", first[4:8])[0]]
    payload = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()}).encode()
    frame = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame += struct.pack(">I", zlib.crc32(frame)) + headers + payload
    frame += struct.pack(">I", zlib.crc32(frame))
    return {"base64": base64.b64encode(frame).decode()}


def lengthened(response: dict[str, Any]) -> dict[str, Any]:
    chunks = []
    pieces = [LONGER[start : start + 6] for start in range(0, len(LONGER), 6)]
    for event in events_of(response):
        slot = slot_of(event)
        if slot is None:
            chunks.append(chunk_of(event, response))
        while slot and pieces:
            slot[0][slot[1]] = pieces.pop(0)
            chunks.append(chunk_of(copy.deepcopy(event), response))
    return response | {"chunks": chunks}


def try_stream(cassette: str, response: dict[str, Any]) -> bool:
    """False if the response is no stream of text."""
    pieces = pieces_of(response)
    if not pieces:
        return False
    if len(pieces) < 2 or len("".join(pieces)) < 20:
        response = lengthened(response)
        pieces = pieces_of(response)
    text = "".join(pieces)
    cut = len("".join(pieces[: len(pieces) // 2]))
    secret = text[max(cut - 10, 0) : cut + 10].strip()
    request = {"protocol": "http", "action": "POST", "target": "https://api.test/"}
    request |= {"body": {"json": {"client_secret": secret}}}
    with tempfile.NamedTemporaryFile("w+", suffix=".json") as file:
        json.dump({"format": 3, "entries": [{"request": request, "response": response}]}, file)
        file.flush()
        subprocess.run([cassette, "scrub", file.name], check=True, stdout=subprocess.DEVNULL)
        scrubbed = json.loads(pathlib.Path(file.name).read_text())["entries"][0]["response"]
    assert "".join(pieces_of(scrubbed)) == text.replace(secret, "REDACTED"), secret
    assert len(events_of(scrubbed)) == len(events_of(response))
    return True


def main(cassette: str, folder: str, expected: str) -> None:
    count = 0
    for path in sorted(pathlib.Path(folder).rglob("*.json")):
        entries = json.loads(path.read_text())["entries"]
        tried = sum(try_stream(cassette, entry["response"]) for entry in entries)
        count += tried
        if tried:
            print(f"{path.stem}: {tried}")
    assert count == int(expected), f"{count} streams were tried"


main(*sys.argv[1:])
