"""What the server holds, and what its users do to it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import IntEnum, auto
from itertools import count
from threading import RLock
from typing import Any

from devstack.paperless.workflow import Trigger, Workflows

TOKEN_USER, OTHER_USER = 3, 4
KINDS = ("tags", "document_types", "correspondents", "custom_fields")


class Access(IntEnum):
    """What the token's user may do with a document."""

    NONE = auto()
    VIEW = auto()
    CHANGE = auto()


@dataclass
class Document:
    id: int
    original: bytes | None
    """None if the file has gone from the disk."""
    name: str | None
    title: str
    content: str
    mime_type: str
    access: Access
    tags: set[int]
    custom_fields: dict[int, Any]
    document_type: int | None = None
    correspondent: int | None = None
    trashed: bool = False
    added: datetime = field(default_factory=lambda: datetime.now(UTC))
    modified: datetime = field(default_factory=lambda: datetime.now(UTC))


class Library:
    """Change `documents` and `named` directly to do so without setting off a workflow."""

    def __init__(self, major: int) -> None:
        self.major = major
        self.documents: dict[int, Document] = {}
        self.named: dict[str, dict[int, dict[str, Any]]] = {kind: {} for kind in KINDS}
        """By kind and id, as the API shows them."""
        self.workflows = Workflows(knows_doc_id=major >= 3)
        self.lock = RLock()
        self._document_ids = count(1)
        self._name_ids = count(101)  # no two kinds share an id, so that a client can't mix them up unnoticed

    def add(
        self,
        original: bytes,
        name: str | None = "scan.pdf",
        *,
        content: str = "",
        tags: Iterable[str] = (),
        custom_fields: Mapping[str, Any] | None = None,
        mime_type: str = "application/pdf",
        access: Access = Access.CHANGE,
    ) -> Document:
        """Tags and fields are given by name, and made if they are new."""
        with self.lock:
            tag_ids = self.with_ancestors(self.id_of("tags", tag) for tag in tags)
            values = {self.id_of("custom_fields", key): value for key, value in (custom_fields or {}).items()}
            title = (name or "").rsplit(".", 1)[0][:127]
            id_ = next(self._document_ids)
            self.documents[id_] = Document(id_, original, name, title, content, mime_type, access, tag_ids, values)
            self.workflows.fire(Trigger.ADDED, id_)
            return self.documents[id_]

    def edit(
        self,
        document: Document,
        *,
        add_tags: Iterable[str] = (),
        remove_tags: Iterable[str] = (),
        custom_fields: Mapping[str, Any] | None = None,
        document_type: str | None = None,
        correspondent: str | None = None,
    ) -> None:
        """As a user's Save does. What is not named stays."""
        with self.lock:
            document.tags -= self.with_descendants(self.id_of("tags", tag) for tag in remove_tags)
            document.tags |= self.with_ancestors(self.id_of("tags", tag) for tag in add_tags)
            for key, value in (custom_fields or {}).items():
                document.custom_fields[self.id_of("custom_fields", key)] = value
            if document_type:
                document.document_type = self.id_of("document_types", document_type)
            if correspondent:
                document.correspondent = self.id_of("correspondents", correspondent)
            self.save(document)

    def save(self, document: Document) -> None:
        document.modified = datetime.now(UTC)
        self.workflows.fire(Trigger.UPDATED, document.id)

    def create(self, kind: str, name: str, **attributes: Any) -> int:
        """Attributes are the API's, such as `owner`, `parent`, `is_inbox_tag`, `data_type` and `extra_data`."""
        defaults: dict[str, Any] = {"owner": None, "match": "", "matching_algorithm": 1, "is_insensitive": True}
        if kind == "tags":
            defaults |= {"color": "#a6cee3", "is_inbox_tag": False, "parent": None}
        elif kind == "custom_fields":
            defaults = {"data_type": "string", "extra_data": None}
        with self.lock:
            id_ = next(self._name_ids)
            known = {key: attributes.get(key, default) for key, default in defaults.items()}
            self.named[kind][id_] = {"id": id_, "name": name} | known
            return id_

    def id_of(self, kind: str, name: str) -> int:
        """Makes it if it is new."""
        with self.lock:
            found = (id_ for id_, named in self.named[kind].items() if named["name"] == name)
            return next(found, None) or self.create(kind, name)

    def names(self, kind: str) -> list[str]:
        with self.lock:
            return [named["name"] for named in self.named[kind].values()]

    def shown(self, document: Document) -> dict[str, Any]:
        """As a user reads it: with names in place of ids."""
        with self.lock:
            name = {id_: named["name"] for kind in KINDS for id_, named in self.named[kind].items()}
            return {
                "tags": {name[tag] for tag in document.tags},
                "custom_fields": {name[id_]: value for id_, value in document.custom_fields.items()},
                "document_type": document.document_type and name[document.document_type],
                "correspondent": document.correspondent and name[document.correspondent],
                "content": document.content,
            }

    def untrashed(self, id_: int) -> Document | None:
        document = self.documents.get(id_)
        return document if document and not document.trashed else None

    def with_ancestors(self, tags: Iterable[int]) -> set[int]:
        found = set(tags)
        parents = {self.named["tags"][tag]["parent"] for tag in found} - {None}
        return found | self.with_ancestors(parents) if parents else found

    def with_descendants(self, tags: Iterable[int]) -> set[int]:
        roots = set(tags)
        return {tag for tag in self.named["tags"] if self.with_ancestors([tag]) & roots}
