"""A document in paperless, and how to be sure that one is gone."""

from datetime import datetime
from http import HTTPStatus
from typing import Annotated, Any

from msgspec import Meta, Struct

from awbflow.paperless.api import PaperlessApi, Refusal

_FIELDS = "id,added,tags,custom_fields,document_type,correspondent,original_file_name"


class Gone(Exception):
    """It has been deleted there, or is in the trash."""


class Value(Struct):
    field: int
    value: Any = None


class Listed(Struct):
    id: int
    custom_fields: list[Value] = []

    def value_of(self, field_id: int | None) -> Any:
        return next((one.value for one in self.custom_fields if one.field == field_id), None)


class Document(Listed, kw_only=True):
    added: Annotated[datetime, Meta(tz=True)]
    tags: frozenset[int]
    document_type: int | None
    correspondent: int | None
    original_file_name: str | None = None
    content: str = ""

    def __post_init__(self) -> None:
        # paperless's own export, by which it is backed up and moved, keeps only milliseconds.
        self.added = self.added.replace(microsecond=self.added.microsecond // 1000 * 1000)


class Metadata(Struct):
    original_checksum: str
    original_size: int | None
    """None if the file is missing from its disk."""


def get(api: PaperlessApi, document_id: int, *, with_text: bool = False) -> Document:
    found = api.find(f"documents/{document_id}", Document, {"fields": _FIELDS + ",content" * with_text})
    if found and found.id == document_id:
        return found
    # paperless answers the same 404 for a document that this user may not see. Only its metadata tells them apart.
    try:
        is_missing = found is None and api.find(f"documents/{document_id}/metadata", Metadata) is None
    except Refusal as refusal:
        if refusal.reply and refusal.reply.status == HTTPStatus.FORBIDDEN:
            raise Refusal(f"The token's user may not see document {document_id}: grant it view and change.") from None
        raise
    # Another API at a wrong address has the same 404, but no list of documents.
    if is_missing and not any(api.every("documents", Listed, {"id__in": document_id, "fields": "id"})):
        raise Gone
    raise Refusal(f"{api.caller.server} has document {document_id}, but did not give it.")


def edit(api: PaperlessApi, document_id: int, method: str, **parameters: object) -> None:
    """Edits by the bulk route, which merges on the server. A PATCH would replace what others have just added."""
    body = {"documents": [document_id], "method": method, "parameters": parameters}
    if api.ask("POST", "documents/bulk_edit", dict[str, Any], body=body).get("result") != "OK":
        raise Refusal(f"{api.caller.server} did not carry out {method} on document {document_id}.")
