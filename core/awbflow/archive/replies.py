"""Parses the archive's metadata reply. Nothing but a plain "no documents" is taken for none."""

from datetime import UTC, datetime
from http import HTTPStatus

import msgspec

from awbflow.archive.errors import bad_reply
from awbflow.domain.archive import Entry, Names

_LONGEST_TEXT = 255


def entries_in(status: int, body: bytes, awb: str, names: Names) -> list[Entry]:
    try:
        reply = msgspec.json.decode(body.removeprefix(b"\xef\xbb\xbf"))
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        reply = None
    if status == HTTPStatus.NOT_FOUND:
        if names.none_code and _at(reply, names.code_field) == names.none_code:
            return []
        raise bad_reply("It answered 404 without saying that the AWB has no documents: check the metadata URL.")
    if reply is None:
        raise bad_reply("The metadata is not JSON. It may be a login page: check the metadata URL.")
    if not isinstance(listed := _at(reply, names.documents_field), list):
        raise bad_reply(f"The metadata has no list called {names.documents_field!r}: see --name documents-field.")
    # An archive that ignores a misnamed parameter would give another shipment's documents, or none.
    echo = _text(reply, names.awb_field)
    if names.awb_field and (echo is None or _bare(echo) != _bare(awb)):
        raise bad_reply(f"The metadata's {names.awb_field!r} is not the AWB that was asked for: see --name awb-field.")
    entries = [_entry(one, names) for one in listed]
    if len({entry.id for entry in entries}) < len(entries):
        raise bad_reply(f"Two documents have the same {names.id_field!r}: see --name id-field.")
    return entries


def _entry(document: object, names: Names) -> Entry:
    if not (document_id := _text(document, names.id_field)):
        raise bad_reply(f"A document has no {names.id_field!r}: see --name id-field.")
    file, submission_id = _text(document, names.file_field), _text(document, names.submission_field)
    return Entry(document_id, file, _time(document, names.archived_field), submission_id)


def _time(holder: object, path: str) -> datetime | None:
    if not (written := _text(holder, path)):
        return None
    try:
        time = datetime.fromisoformat(written)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise bad_reply(f"A document's {path!r} is not an ISO 8601 time: see --name archived-field.") from None


def _text(holder: object, path: str) -> str | None:
    if (found := _at(holder, path)) is None:
        return None
    if type(found) not in (str, int) or len(text := str(found)) > _LONGEST_TEXT or not text.isprintable():
        raise bad_reply(f"The metadata's {path!r} is not one line of up to {_LONGEST_TEXT} characters.")
    return text or None


def _at(holder: object, path: str) -> object:
    if not path:
        return None
    for name in filter(None, path.split(".")):  # so "." is the reply itself
        holder = holder.get(name) if isinstance(holder, dict) else None
    return holder


def _bare(awb: str) -> str:
    return "".join(filter(str.isalnum, awb)).upper().lstrip("0")
