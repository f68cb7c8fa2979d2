"""Finds the document id in a paperless webhook's body, which has several forms. No address in it is ever called."""

import re
from urllib.parse import parse_qsl

import msgspec

from awbflow.domain.errors import Refused
from awbflow.domain.paperless import LARGEST_ID

_ID_KEYS = ("doc_id", "document_id", "id")
_IN_URL = re.compile(r"/documents/([0-9]{1,10})(?![0-9])")
_HOW = "In the workflow's webhook, set the parameter doc_url to {{doc_url}}, or to {doc_url} before release 2.19."


def document_id_in(body: bytes) -> int:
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
