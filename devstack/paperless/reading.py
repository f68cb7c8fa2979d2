"""Documents as the API shows them, filters and pages."""

import hashlib
import json
from collections.abc import Callable
from operator import itemgetter
from typing import Any
from urllib.parse import urlencode

from devstack.paperless.exchange import INSUFFICIENT, Refused, Reply, Request
from devstack.paperless.library import OTHER_USER, TOKEN_USER, Access, Document, Library

Row = dict[str, Any]


def visible(library: Library, id_: int) -> Document:
    """A document that is missing, trashed or somebody else's gets the same answer."""
    document = library.untrashed(id_)
    if not document or document.access is Access.NONE:
        raise Refused("No Document matches the given query.", 404)
    return document


def described(library: Library, document: Document, query: dict[str, str]) -> Row:
    is_cut = query.get("truncate_content", "").lower() in ("true", "1")
    row: Row = {
        "id": document.id,
        "correspondent": document.correspondent,
        "document_type": document.document_type,
        "storage_path": None,
        "title": document.title,
        "content": document.content[:550] if is_cut else document.content,
        "tags": sorted(document.tags),
        "created": document.added.date().isoformat(),
        "modified": document.modified.isoformat(),
        "added": document.added.isoformat(),
        "deleted_at": None,
        "archive_serial_number": None,
        "original_file_name": document.name,
        "archived_file_name": _public_name(document),
        "owner": None if document.access is Access.CHANGE else OTHER_USER,
        "user_can_change": document.access is Access.CHANGE,
        "notes": [],
        "custom_fields": [{"value": value, "field": id_} for id_, value in document.custom_fields.items()],
        "page_count": None,
        "mime_type": document.mime_type,
    }
    if library.major >= 3:
        root = {"id": document.id, "added": row["added"], "version_label": None, "is_root": True}
        row |= {"root_document": None, "versions": [root | {"checksum": _checksum(library, document)}]}
    return only_fields(row, query)


def only_fields(row: Row, query: dict[str, str]) -> Row:
    wanted = query["fields"].split(",") if query.get("fields") else row
    return {key: value for key, value in row.items() if key in wanted}


def metadata(library: Library, id_: int) -> Reply:
    document = _permitted(library.untrashed(id_))
    return Reply.json(
        {
            "original_checksum": _checksum(library, document),
            "original_size": None if document.original is None else len(document.original),
            "original_mime_type": document.mime_type,
            "original_filename": document.name,
            "has_archive_version": True,
        }
    )


def download(library: Library, id_: int, query: dict[str, str]) -> Reply:
    document = _permitted(library.documents.get(id_))  # from the trash too
    disposition = {"Content-Disposition": f'attachment; filename="{_public_name(document)}"'}
    if query.get("original") != "true":
        return Reply(200, b"%PDF-1.7 the archived version", disposition | {"Content-Type": "application/pdf"})
    if document.original is None:
        raise Refused("Not found.", 404)
    return Reply(200, document.original, disposition | {"Content-Type": document.mime_type})


def documents(library: Library, query: dict[str, str]) -> list[Row]:
    """Filters that paperless doesn't have, such as `id__gt`, are ignored as it ignores them."""
    rows = [
        described(library, document, {"truncate_content": query.get("truncate_content", "")})
        for document in reversed(library.documents.values())
        if document.access is not Access.NONE
        and not document.trashed
        and _has(query, "tags", document.tags)
        and _has(query, "custom_fields", set(document.custom_fields))
    ]
    if text := query.get("custom_field_query"):
        try:
            test = _field_test(library, json.loads(text))
        except ValueError:
            raise Refused({"custom_field_query": ["Value must be valid JSON."]}) from None
        rows = [row for row in rows if test(library.documents[row["id"]].custom_fields)]
    return _selected(rows, query, ("id", "title", "added", "modified"))


def names(library: Library, kind: str, query: dict[str, str]) -> list[Row]:
    wanted = query.get("name__iexact", "").strip().lower()
    seen = [one for one in library.documents.values() if not one.trashed and one.access >= Access.VIEW]
    rows = [
        row | {"document_count": sum(row["id"] in _names_on(one) for one in seen)}
        for row in sorted(library.named[kind].values(), key=lambda row: row["name"].lower())
        if row.get("owner") in (None, TOKEN_USER) and wanted in ("", row["name"].lower())
    ]
    return _selected(rows, query, ("name",))


def _names_on(document: Document) -> set[int | None]:
    return {*document.tags, *document.custom_fields, document.document_type, document.correspondent}


def page(rows: list[Row], request: Request, *, url: str, max_size: int, version: int) -> Row:
    asked, number = request.query.get("page_size", ""), request.query.get("page", "1")
    size = min(int(asked) if asked.isdecimal() and int(asked) else 25, max_size)
    last = max(1, -(-len(rows) // size))
    if not (number.isdecimal() and 1 <= (current := int(number)) <= last):
        raise Refused("Invalid page.", 404)

    def link(to: int) -> str | None:
        return f"{url}?{urlencode(sorted((request.query | {'page': str(to)}).items()))}" if 1 <= to <= last else None

    every = {"all": [row["id"] for row in rows]} if version < 10 else {}
    results = rows[(current - 1) * size : current * size]
    if request.path == "documents/":
        results = [only_fields(row, request.query) for row in results]
    return {"count": len(rows), "next": link(current + 1), "previous": link(current - 1), **every, "results": results}


def _permitted(document: Document | None) -> Document:
    if not document:
        raise Refused("Not found.", 404)
    if document.access is Access.NONE:
        raise Refused(INSUFFICIENT)
    return document


def _checksum(library: Library, document: Document) -> str:
    return hashlib.new("sha256" if library.major >= 3 else "md5", document.original or b"").hexdigest()


def _public_name(document: Document) -> str:
    return f"{document.added.date()} document {document.id}.pdf"


def _ids(text: str) -> set[int]:
    parts = text.split(",")
    return set(map(int, parts)) if all(part.isdecimal() for part in parts) else set()


def _has(query: dict[str, str], kind: str, held: set[int]) -> bool:
    every, none, some = (_ids(query.get(f"{kind}__id__{test}", "")) for test in ("all", "none", "in"))
    return every <= held and not none & held and (not some or bool(some & held))


def _selected(rows: list[Row], query: dict[str, str], orderings: tuple[str, ...]) -> list[Row]:
    for key in ("id", "id__in"):
        if ids := _ids(query.get(key, "")):
            rows = [row for row in rows if row["id"] in ids]
    ordering = query.get("ordering", "")
    if (key := ordering.removeprefix("-")) in orderings:
        rows.sort(key=itemgetter(key), reverse=key != ordering)
    return rows


def _field_test(library: Library, expression: Any) -> Callable[[dict[int, Any]], bool]:
    """Of paperless's operators, only exists, isnull, exact and in."""
    match expression:
        case ["NOT" | "not", inner]:
            test = _field_test(library, inner)
            return lambda values: not test(values)
        case ["AND" | "and" | "OR" | "or" as word, [_, *_] as parts]:
            tests, combine = [_field_test(library, part) for part in parts], all if word.lower() == "and" else any
            return lambda values: combine(each(values) for each in tests)
        case [name, "exists" | "isnull" | "exact" | "in" as operator, wanted]:
            id_ = next((id_ for id_, row in library.named["custom_fields"].items() if name in (id_, row["name"])), 0)
            if not id_:
                raise Refused({"custom_field_query": {"0": [f"{name!r} is not a valid custom field."]}})
            if operator == "exists":
                return lambda values: (id_ in values) == bool(wanted)
            if operator == "isnull":
                return lambda values: id_ in values and (values[id_] is None) == bool(wanted)
            return lambda values: id_ in values and values[id_] in (wanted if operator == "in" else [wanted])
    raise Refused({"custom_field_query": ["Invalid custom field query expression"]})
