"""A stand-in for a language model's server, for replies that a real model cannot be made to give."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from email.message import Message
from http.server import BaseHTTPRequestHandler
from typing import Any

from devstack.archive import Reply
from devstack.http_stub import Listener

OLLAMA = "/api/chat"
OPENAI = "/v1/chat/completions"
_CHARACTERS_A_TOKEN = 4

Json = dict[str, Any]


@dataclass(frozen=True)
class Answer:
    text: str = ""
    finish: str = "stop"
    """As "length", for a reply that was cut off."""
    delay: float = 0
    """In seconds."""
    refusal: str | None = None
    """Takes the place of the text. Only OpenAI's API has it."""
    prompt_tokens: int | None = None
    """Estimated from the messages' length unless it is given."""


Script = Callable[[Json], str | Answer | Reply]
"""From a request's JSON to what the model says, or to a whole HTTP reply."""


@dataclass(frozen=True)
class Request:
    path: str
    headers: Message
    json: Json


class ScriptedModel(Listener):
    def __init__(self, script: Script, port: int = 0) -> None:
        super().__init__(_Handler, port)
        self.url = self.origin
        self.model = "scripted"
        self.models = {self.model}
        """A request for any other gets a 404."""
        self.script = script
        self.requests: list[Request] = []

    def reply_to(self, request: Request) -> Reply:
        if request.path not in (OLLAMA, OPENAI):
            return Reply(404, b"404 page not found", {"Content-Type": "text/plain"})
        if request.json.get("model") not in self.models:
            return _no_such_model(request)
        scripted = self.script(request.json)
        if isinstance(scripted, Reply):
            return scripted
        answer = Answer(scripted) if isinstance(scripted, str) else scripted
        self.ended.wait(answer.delay)
        return (_as_ollama if request.path == OLLAMA else _as_openai)(request.json, answer)


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        request = Request(self.path, self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.close_connection = True  # or a client's open connection would outlive the server
        self.server.requests.append(request)
        reply = self.server.reply_to(request)
        if self.server.ended.is_set():
            return
        self.send_response_only(reply.status)
        for name, value in ({"Content-Length": str(len(reply.body)), "Connection": "close"} | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)


def _no_such_model(request: Request) -> Reply:
    name = request.json.get("model")
    if request.path == OLLAMA:
        return Reply.json({"error": f"model '{name}' not found"}, 404)
    message = f"The model `{name}` does not exist or you do not have access to it."
    error = {"message": message, "type": "invalid_request_error", "param": None, "code": "model_not_found"}
    return Reply.json({"error": error}, 404)


def _as_ollama(asked: Json, answer: Answer) -> Reply:
    read, written = _tokens(asked, answer)
    head = {"model": asked["model"], "created_at": datetime.now(UTC).isoformat().replace("+00:00", "Z")}
    said = {"message": {"role": "assistant", "content": answer.text}}
    durations = {f"{step}_duration": 1_000_000 for step in ("total", "load", "prompt_eval", "eval")}
    end = {"done": True, "done_reason": answer.finish, "prompt_eval_count": read, "eval_count": written, **durations}
    if asked.get("stream") is False:
        return Reply.json(head | said | end)
    # Ollama streams unless it is told not to, so a client that forgets must fail here too.
    lines = head | said | {"done": False}, head | {"message": {"role": "assistant", "content": ""}} | end
    body = "".join(f"{json.dumps(line)}\n" for line in lines)
    return Reply(200, body.encode(), {"Content-Type": "application/x-ndjson"})


def _as_openai(asked: Json, answer: Answer) -> Reply:
    read, written = _tokens(asked, answer)
    message = {"role": "assistant", "content": None if answer.refusal else answer.text, "refusal": answer.refusal}
    return Reply.json(
        {
            "id": "chatcmpl-scripted",
            "object": "chat.completion",
            "created": int(datetime.now(UTC).timestamp()),
            "model": asked["model"],
            "choices": [{"index": 0, "message": message, "logprobs": None, "finish_reason": answer.finish}],
            "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        }
    )


def _tokens(asked: Json, answer: Answer) -> tuple[int, int]:
    """Of the prompt and of the reply."""
    estimate = sum(len(message["content"]) for message in asked["messages"]) // _CHARACTERS_A_TOKEN + 1
    read = estimate if answer.prompt_tokens is None else answer.prompt_tokens
    return read, len(answer.text) // _CHARACTERS_A_TOKEN + 1
