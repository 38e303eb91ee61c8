"""Sends each expected exchange to its imported cassette: through `exec`, or `serve` where it has no origin.

Usage: replay_corpus.py CARGO_CASSETTE EXPECTED_JSONL FOLDER COUNT
"""

import base64
import hashlib
import http.client
import itertools
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

Json = dict[str, Any]
FRAMING = {"host", "content-length", "transfer-encoding", "connection"}


def connect(listener: str, url: str) -> tuple[http.client.HTTPConnection, str]:
    """A connection to the listener, and the target to ask it for."""
    address, parts = urlsplit(listener).netloc, urlsplit(url)
    if parts.scheme != "https":
        return http.client.HTTPConnection(address, timeout=60), url
    connection = http.client.HTTPSConnection(address, timeout=60)
    connection.set_tunnel(parts.hostname or "", parts.port or 443)
    return connection, url.removeprefix(f"https://{parts.netloc}")


def send(listener: str, expected: Json, request: Json) -> tuple[int, bytes]:
    """The method and URL are the independent reader's. It gives no headers or body, so those are the cassette's."""
    connection, target = connect(listener, quote(expected["url"], safe="%/:?&=+,;@!$'()*[]"))
    content = request.get("postData", {"text": ""})
    body = base64.b64decode(content["text"]) if "_encoding" in content else content["text"].encode()
    headers = {header["name"]: header["value"] for header in request["headers"] if header["name"] not in FRAMING}
    connection.request(expected["method"], target, body or None, headers)
    try:
        response = connection.getresponse()
    except ConnectionError:
        return 0, b""
    return response.status, response.read()


def replay(listener: str, calls: list[tuple[Json, Json]]) -> None:
    for expected, request in calls:
        status, body = send(listener, expected, request)
        got = {"status": status, "bytes": len(body), "sha256": hashlib.sha256(body).hexdigest()}
        if any(expected[key] != value for key, value in got.items()):
            sys.exit(f"expected {expected}\ngot {got}")


def replay_file(program: str, cassette: Path, expected: list[Json]) -> None:
    har = json.loads(subprocess.check_output([program, "export", cassette, "--har"]))
    calls = list(zip(expected, (entry["request"] for entry in har["log"]["entries"]), strict=True))
    if not expected[0]["url"].startswith("/"):
        command = [program, "exec", str(cassette), "--strict", "--no-intercept", "--", sys.executable, __file__]
        subprocess.run(command, input=json.dumps(calls), text=True, check=True)
        return
    with subprocess.Popen([program, "serve", cassette], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            replay(server.stdout.readline().strip(), calls)
        finally:
            server.terminate()
    if server.returncode:
        sys.exit(f"serve failed for {cassette}")


def main(program: str, expected_file: str, folder: str, count: str) -> None:
    exchanges = [json.loads(line) for line in Path(expected_file).read_text().splitlines()]
    if len(exchanges) != int(count):
        sys.exit(f"expected {count} exchanges, found {len(exchanges)}")
    for file, expected in itertools.groupby(exchanges, lambda exchange: exchange["file"]):
        replay_file(program, Path(folder, file).with_suffix(".json"), list(expected))
    print(f"replayed {count} exchanges as expected")


if len(sys.argv) > 1:
    main(*sys.argv[1:])
else:
    replay(os.environ["HTTPS_PROXY"], json.load(sys.stdin))
