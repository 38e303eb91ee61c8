"""The parts of GitHub's and OpenAI's APIs that the SDK checks call. Each call needs the bearer token."""

import gzip
import json
import os
from collections.abc import Iterator

from flask import Flask, Response, abort, jsonify, request

LABELS = ["bug", "docs", "easy", "help", "question"]

app = Flask(__name__)


@app.before_request
def check_token() -> None:
    if request.headers.get("Authorization") != f"Bearer {os.environ['API_TOKEN']}":
        abort(401)


@app.get("/repos/acme/widgets/labels")
def labels() -> Response:
    page, size = request.args.get("page", 1, int), request.args.get("per_page", 30, int)
    every = [
        {"id": n, "node_id": f"L{n}", "url": f"{request.base_url}/{name}", "name": name, "color": "d73a4a", "default": False}
        for n, name in enumerate(LABELS)
    ]
    response = jsonify(every[(page - 1) * size : page * size])
    if page * size < len(every):
        response.headers["Link"] = f'<{request.base_url}?per_page={size}&page={page + 1}>; rel="next"'
    if "gzip" in request.accept_encodings:
        response.data = gzip.compress(response.data, mtime=0)
        response.content_encoding = "gzip"
    return response


@app.post("/chat/completions")
def chat() -> Response:
    """Streams the prompt back, a word to an event."""
    asked = request.get_json()

    def events() -> Iterator[str]:
        for word in asked["messages"][-1]["content"].split():
            choices = [{"index": 0, "delta": {"content": word}, "finish_reason": None}]
            chunk = {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": asked["model"]}
            yield f"data: {json.dumps(chunk | {'choices': choices}, ensure_ascii=False)}\n\n"
        yield "data: [DONE]\n\n"

    return Response(events(), mimetype="text/event-stream")
