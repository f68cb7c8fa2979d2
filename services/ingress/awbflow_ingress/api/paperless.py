"""The webhook route by which paperless-ngx names a document to fetch."""

import re
from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated
from urllib.parse import parse_qsl

import msgspec
from fastapi import APIRouter, Depends, HTTPException, Request

from awbflow.domain.errors import Conflict, Refused
from awbflow.domain.paperless import LARGEST_ID
from awbflow.paperless import fetch_queue
from awbflow.web.bodies import in_memory
from awbflow_ingress.api import problems
from awbflow_ingress.api.auth import Notifier
from awbflow_ingress.api.context import AppContext

router = APIRouter(tags=["paperless-ngx"])
_MOST_BYTES = 16 * 1024
_URL = {"type": "string", "examples": ["https://paperless.example/documents/12/"]}
_FIELDS = {"schema": {"type": "object", "properties": {"doc_url": _URL, "doc_id": {"type": ["string", "integer"]}}}}
_BODY = {"required": True, "content": {"application/json": _FIELDS, "application/x-www-form-urlencoded": _FIELDS}}
_ID_KEYS = ("doc_id", "document_id", "id")
_IN_URL = re.compile(r"/documents/([0-9]{1,10})(?![0-9])")
_HOW = "In the workflow's webhook, set the parameter doc_url to {{doc_url}}, or to {doc_url} before release 2.19."


@dataclass(frozen=True)
class Noticed:
    document_id: int
    ignored: list[str]
    """The body's other fields. They are not refused, since paperless would not send the notice again."""


async def _read_notice(request: Request, _: Notifier) -> Noticed:
    advice = "Turn off 'Include document' in the workflow: awbflow fetches the original by itself."
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise HTTPException(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, advice)
    too_much = HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"The body may be {_MOST_BYTES} bytes. {advice}")
    body = await in_memory(request, _MOST_BYTES, too_much)
    return Noticed(document_id_in(body), ignored_fields_in(body))


@router.post(
    "/v1/paperless/webhook",
    summary="Name a document",
    status_code=HTTPStatus.ACCEPTED,
    response_description="The notice is stored, and the document will be fetched.",
    responses=problems.responses_for(408, 409, 413, 415, 422),
    openapi_extra={"requestBody": _BODY},
)
def notice(app: AppContext, site: Notifier, named: Annotated[Noticed, Depends(_read_notice)]) -> Noticed:
    """Only the id is taken from the body, and `ignored` lists its other fields.

    The original is fetched from the site's own server. The notice is taken even while the site is behind or disabled,
    since paperless soon stops trying.
    """
    if site.paperless is None:
        raise Conflict(f"Site {site.name} has no paperless server: see awbflow paperless set.")
    with app.database.transaction() as db:
        fetch_queue.add(db, site.name, [named.document_id], is_backfill=False)
    return named


def document_id_in(body: bytes) -> int:
    """Finds the document id in a body, which has several forms. No address in it is ever called."""
    fields = {key.lower(): str(value).strip() for key, value in _fields(body.decode(errors="replace")).items()}
    ids = {int(value) for key, value in fields.items() if key in _ID_KEYS and re.fullmatch("[0-9]{1,10}", value)}
    # Other fields may hold a title, which anyone who sends a document can choose.
    ids |= {int(one) for key, value in fields.items() if key.endswith("url") for one in _IN_URL.findall(value)[-1:]}
    if len(ids) > 1:
        raise Refused(f"The body names several documents. {_HOW}")
    if not ids or not 1 <= min(ids) <= LARGEST_ID:
        raise Refused(f"The body names no document. {_HOW} Its trigger must be 'document added' or 'document updated'.")
    return ids.pop()


def ignored_fields_in(body: bytes) -> list[str]:
    """The fields that cannot name a document."""
    names = _fields(body.decode(errors="replace"))
    return [name for name in names if name.lower() not in _ID_KEYS and not name.lower().endswith("url")]


def _fields(text: str) -> dict[str, object]:
    try:
        found = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        return dict(parse_qsl(text)) or {"url": text}
    if isinstance(found, str):  # a body that is sent "as JSON" is encoded twice
        return _fields(found)
    return found if isinstance(found, dict) else {"id": found}
