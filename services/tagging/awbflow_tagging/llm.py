"""The client for a language model, by Ollama's API or by OpenAI's. The model is given no tools."""

import re
from dataclasses import dataclass
from datetime import timedelta
from http import HTTPStatus
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from awbflow.domain.errors import Unavailable
from awbflow.domain.tagging import Api, Tagging
from awbflow.infra.http import HttpClient, Reply
from awbflow.infra.secrets import secret_at
from awbflow_tagging.prompt import Prompt
from awbflow_tagging.vocabulary import Answer

_ANSWER_TOKENS, _TOKENS_WITH_REASONING = 512, 8192
_TOO_LONG = re.compile(rb"context[ _](length|size|window)", re.IGNORECASE)
_MEANINGS: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "check the token",
    HTTPStatus.FORBIDDEN: "check the token",
    HTTPStatus.NOT_FOUND: "it does not have the model, or the URL is wrong",
    HTTPStatus.TOO_MANY_REQUESTS: "it is busy, or the quota is used up",
}


class BadReply(Exception):
    """The model answered, and not usably. The words quote nothing of the reply."""


class TooLong(Exception):
    """The prompt does not fit the model's context."""


class Busy(Unavailable):
    def __init__(self, words: str, wait: timedelta) -> None:
        super().__init__(words)
        self.wait = wait


@dataclass(frozen=True)
class ModelReply:
    text: str | None
    is_finished: bool
    prompt_tokens: int | None

    def answer(self) -> Answer:
        if not self.is_finished:
            raise BadReply("the reply was cut off")
        try:
            answer = msgspec.json.decode(self.text or "", type=Answer)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise BadReply("the reply does not fit the schema") from None
        if answer.is_empty:
            raise BadReply("the reply has empty fields")
        return answer


class _Message(Struct):
    content: str | None = None


class _Chat(Struct):
    message: _Message
    done_reason: str | None = "stop"
    prompt_eval_count: int | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None


class _Completion(Struct):
    choices: list[_Choice]
    usage: _Usage | None = None
    system_fingerprint: str | None = None


def ask(tagging: Tagging, prompt: Prompt, home: Path, seconds: float, attempt: int = 0) -> ModelReply:
    """Sends one prompt. Raises Unavailable if another document would fare no better. A retry draws a new answer."""
    token = {"Authorization": f"Bearer {secret_at(tagging.token, home).strip()}"} if tagging.token else {}
    sampling = {"temperature": 0.5 if attempt else 0, "seed": attempt}
    with HttpClient(tagging.url, token, tagging.ca_file, seconds) as caller:
        return (_ollama if tagging.api is Api.OLLAMA else _openai)(caller, tagging, prompt, sampling)


def _ollama(caller: HttpClient, tagging: Tagging, prompt: Prompt, sampling: dict[str, Any]) -> ModelReply:
    options = sampling | {"num_ctx": tagging.context_tokens, "num_predict": _ANSWER_TOKENS}
    body = {"model": tagging.model, "messages": prompt.messages, "format": prompt.schema, "options": options}
    # Left to itself, it makes a long prompt fit by dropping its start, which is our instructions.
    whole = dict.fromkeys(("stream", "think", "truncate", "shift"), False)
    if (chat := _checked(caller, caller.call("POST", "/api/chat", body=body | whole)).read(_Chat)) is None:
        raise Unavailable(f"{caller.server} does not answer as Ollama does: check the URL and --api.")
    if (chat.prompt_eval_count or 0) >= tagging.context_tokens:  # so a release before 0.12.6 has cut it
        raise TooLong
    return ModelReply(chat.message.content, chat.done_reason == "stop", chat.prompt_eval_count)


def _openai(caller: HttpClient, tagging: Tagging, prompt: Prompt, sampling: dict[str, Any]) -> ModelReply:
    held = {"type": "json_schema", "json_schema": {"name": "tagging", "strict": True, "schema": prompt.schema}}
    body = {"model": tagging.model, "messages": prompt.messages, "response_format": held}
    reply = caller.call("POST", "/chat/completions", body=body | sampling | {"max_tokens": _ANSWER_TOKENS})
    if reply.status == HTTPStatus.BAD_REQUEST and re.search(rb"max_completion_tokens'|'temperature'", reply.body):
        # A reasoning model takes neither, and counts its reasoning in the limit.
        reply = caller.call("POST", "/chat/completions", body=body | {"max_completion_tokens": _TOKENS_WITH_REASONING})
    if (completion := _checked(caller, reply).read(_Completion)) is None or not completion.choices:
        raise Unavailable(f"{caller.server} does not answer as OpenAI's API does: check the URL and --api.")
    if completion.system_fingerprint == "fp_ollama":
        raise Unavailable(f"{caller.server} is Ollama, whose /v1 cuts instructions unseen: give its URL without /v1.")
    choice, tokens = completion.choices[0], (completion.usage or _Usage()).prompt_tokens
    return ModelReply(choice.message.content, choice.finish_reason != "length", tokens)


def _checked(caller: HttpClient, reply: Reply) -> Reply:
    if reply.status == HTTPStatus.OK:
        return reply
    if reply.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE or _TOO_LONG.search(reply.body):
        raise TooLong
    if reply.status in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY):  # as a content filter answers
        raise BadReply(f"the server refused the question with {reply.status}")
    meaning = _MEANINGS.get(reply.status)
    raise Busy(f"{caller.server} answered {reply.status}{f': {meaning}' if meaning else ''}.", reply.retry_after)
