"""PATCH, bulk edits and new names, with paperless's refusals."""

import re
from typing import Any

from devstack.paperless.exchange import INSUFFICIENT, NOT_PERMITTED, Refused, Reply
from devstack.paperless.library import TOKEN_USER, Access, Document, Library
from devstack.paperless.reading import Row
from devstack.paperless.workflow import Trigger

_DATA_TYPES = (
    "string", "longtext", "url", "date", "boolean", "integer", "float", "monetary", "documentlink", "select",
)  # fmt: skip
_TOO_LONG = "Ensure this field has no more than 128 characters."


def patch(library: Library, document: Document, sent: Row) -> None:
    """All or nothing. The lists of tags and custom fields are replaced whole."""
    if document.access is not Access.CHANGE:
        raise Refused(NOT_PERMITTED)
    changes: Row = {key: _text(key, sent[key]) for key in ("title", "content") if key in sent}
    for key in sent.keys() & {"document_type", "correspondent"}:
        changes[key] = None if sent[key] is None else _known(library, f"{key}s", key, sent[key])
    if "tags" in sent:
        wanted = {_known(library, "tags", "tags", tag) for tag in _list("tags", sent["tags"])}
        dropped = library.with_descendants(document.tags - wanted) - library.with_ancestors(wanted - document.tags)
        changes["tags"] = library.with_ancestors(wanted) - dropped
    if sent.get("remove_inbox_tags"):
        inbox = library.with_descendants(tag for tag in document.tags if library.named["tags"][tag]["is_inbox_tag"])
        changes["tags"] = changes.get("tags", document.tags) - (inbox & document.tags)
    if "custom_fields" in sent:
        entries = _list("custom_fields", sent["custom_fields"])
        errors = [_entry_errors(library, entry.get("field"), entry.get("value")) for entry in entries]
        if any(errors):
            raise Refused({"custom_fields": errors})
        changes["custom_fields"] = {int(entry["field"]): entry["value"] for entry in entries}
    vars(document).update(changes)
    library.save(document)


def bulk_edit(library: Library, sent: Row) -> Reply:
    ids, given = _list("documents", sent.get("documents")), sent.get("parameters", {})
    documents = [document for id_ in set(ids) if (document := library.untrashed(id_))]
    if len(documents) != len(ids):
        raise Refused({"documents": ["Some documents in documents don't exist or were specified twice."]})
    changes: list[Row]
    match sent.get("method"):
        case "modify_tags":
            add = library.with_ancestors(_listed(library, "tags", given, "add_tags"))
            remove = library.with_descendants(_listed(library, "tags", given, "remove_tags"))
            changes = [{"tags": document.tags - remove | add} for document in documents]
        case "modify_custom_fields":
            values = _new_values(library, given)
            gone = _listed(library, "custom_fields", given, "remove_custom_fields")
            merged = (document.custom_fields | values for document in documents)
            changes = [{"custom_fields": {id_: each[id_] for id_ in each if id_ not in gone}} for each in merged]
        case "set_document_type" | "set_correspondent" as method:
            key = method.removeprefix("set_")
            if (value := _required(given, key)) is not None and value not in library.named[f"{key}s"]:
                raise _invalid(f"{key.replace('_', ' ').capitalize()} does not exist")
            changes = [{} if getattr(document, key) == value else {key: value} for document in documents]
        case method:
            raise Refused({"method": [f'"{method}" is not a valid choice.']})
    if any(document.access is not Access.CHANGE for document in documents):
        raise Refused(INSUFFICIENT)
    for document, change in zip(documents, changes, strict=True):
        if change:
            vars(document).update(change)
            library.workflows.fire(Trigger.UPDATED, document.id)
    return Reply.json({"result": "OK"})


def create(library: Library, kind: str, sent: Row) -> Reply:
    name = _text("name", sent.get("name"))
    if not name:
        raise Refused({"name": ["This field may not be blank."]})
    is_field = kind == "custom_fields"
    if is_field and sent.get("data_type") not in _DATA_TYPES:
        raise Refused({"data_type": [f'"{sent.get("data_type")}" is not a valid choice.']})
    owner = None if is_field else sent.get("owner", TOKEN_USER)
    if any((row["name"], row.get("owner")) == (name, owner) for row in library.named[kind].values()):
        raise Refused({"error": [f"Object violates {'' if is_field else 'owner / '}name unique constraint"]})
    attributes = {key: value for key, value in sent.items() if key not in ("kind", "name")} | {"owner": owner}
    return Reply.json(library.named[kind][library.create(kind, name, **attributes)], 201)


def _text(key: str, value: Any) -> str:
    if value is None:
        raise Refused({key: ["This field may not be null."]})
    text = str(value).strip()
    if "\0" in text:
        raise Refused({key: ["Null characters are not allowed."]})
    if surrogate := re.search("[\ud800-\udfff]", text):
        raise Refused({key: [f"Surrogate characters are not allowed: U+{ord(surrogate[0]):X}."]})
    if key != "content" and len(text) > 128:
        raise Refused({key: [_TOO_LONG]})
    return text


def _list(key: str, value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise Refused({key: [f'Expected a list of items but got type "{type(value).__name__}".']})
    return value


def _id_errors(library: Library, kind: str, key: str, id_: Any) -> Row:
    is_known = str(id_).isdecimal() and int(id_) in library.named[kind]
    return {} if is_known else {key: [f'Invalid pk "{id_}" - object does not exist.']}


def _known(library: Library, kind: str, key: str, id_: Any) -> int:
    if errors := _id_errors(library, kind, key, id_):
        raise Refused(errors)
    return int(id_)


def _entry_errors(library: Library, id_: Any, value: Any) -> Row:
    if (errors := _id_errors(library, "custom_fields", "field", id_)) or value is None:
        return errors
    problem = _value_problem(library, library.named["custom_fields"][int(id_)], value)
    return {"non_field_errors": [problem]} if problem else {}


def _value_problem(library: Library, field: Row, value: Any) -> str | None:
    match field["data_type"]:
        case "string" if len(str(value)) > 128:
            return f"Ensure this value has at most 128 characters (it has {len(str(value))})."
        case "integer" if not re.fullmatch(r"-?\d+", str(value)):
            return "Enter a valid integer."
        case "integer" if int(value) >= 2**31:
            return "Ensure this value is less than or equal to 2147483647."
        case "monetary" if not re.fullmatch(r"|-?\d+(\.\d\d?)?|[A-Z]{3}-?\d+\.\d\d?", str(value)):
            return "Must be a two-decimal number with optional currency code e.g. GBP123.45"
        case "select" if all(option["id"] != value for option in field["extra_data"]["select_options"]):
            return f"Value must be an id of an element in {field['extra_data']['select_options']}"
        case "documentlink" if not isinstance(value, list):
            return "Value must be a list"
        case "documentlink":
            linked = [document for id_ in set(value) if (document := library.untrashed(id_))]
            if len(linked) != len(value):
                return "Some documents in value don't exist or were specified twice."
            if library.major >= 3 and any(document.access is not Access.CHANGE for document in linked):
                raise Refused("Insufficient permissions.", 403)
    return None


def _invalid(why: str) -> Refused:
    return Refused({"non_field_errors": [why]})


def _required(given: Row, key: str) -> Any:
    if key not in given:
        raise _invalid(f"{key} not specified")
    return given[key]


def _listed(library: Library, kind: str, given: Row, key: str) -> list[int]:
    ids = _required(given, key)
    if kind == "custom_fields" and isinstance(ids, dict) and all(id_.isdecimal() for id_ in ids):
        ids = list(map(int, ids))
    if not (isinstance(ids, list) and all(isinstance(id_, int) for id_ in ids)):
        raise _invalid(f"{key} must be a list of integers")
    if len(library.named[kind].keys() & ids) != len(ids):
        raise _invalid(f"Some {kind.replace('_', ' ')} in {key} don't exist or were specified twice.")
    return ids


def _new_values(library: Library, given: Row) -> dict[int, Any]:
    ids, sent = _listed(library, "custom_fields", given, "add_custom_fields"), given["add_custom_fields"]
    values = dict(zip(ids, sent.values(), strict=True)) if isinstance(sent, dict) else dict.fromkeys(ids)
    errors = {id_: found for id_, value in values.items() if (found := _entry_errors(library, id_, value))}
    if errors and library.major >= 3:
        raise Refused({"add_custom_fields": errors})
    if errors:  # 2.x leaves it to the database to object
        raise Refused(Reply.html("Error performing bulk edit, check logs for more detail.", 400))
    return values
