"""Brings one document up to date. It sends only what differs, so a repeat changes nothing and fires no workflow."""

import time
from dataclasses import dataclass
from typing import Any

from msgspec import structs

from awbflow.domain.actions import Kind
from awbflow.domain.ids import now
from awbflow.domain.paperless import LONGEST_NAME, Part, awb_value
from awbflow.domain.targets import PaperlessTarget
from awbflow.enrichment import transcripts
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.paperless import catalogue, document_links, documents
from awbflow.paperless.api import PaperlessApi, Refusal
from awbflow.paperless.catalogue import Named
from awbflow.paperless.document_links import Link
from awbflow.paperless.documents import Document, Gone
from awbflow_outbox.targets.adapters import Adapter
from awbflow_outbox.targets.attempt import Attempt, DeliveryError
from awbflow_outbox.targets.paperless import desired_state
from awbflow_outbox.targets.paperless.desired_state import DesiredState


class Paperless(Adapter):
    sends = Kind.UPDATE

    def __init__(self, target: PaperlessTarget, ports: Ports, settings: Settings) -> None:
        self._target, self._seconds = target, settings.paperless_timeout_seconds

    def send(self, attempt: Attempt) -> str:
        ports, site, target = attempt.ports, attempt.site.name, self._target
        assert attempt.action.due_at  # when its lease ends, and a later update may follow
        until = time.monotonic() + (attempt.action.due_at - now()).total_seconds()
        with ports.database.reading() as db:
            link = document_links.of(db, attempt.action.subject_id)
            latest = link and document_links.latest(db, site, link.document_id)
            if link is None or link != latest:
                return "a later file has taken its place"
            if (desired := desired_state.for_file(db, site, target, link.submission_id)) is None:
                return "its outcome is not complete yet, and is sent when it is"
        try:
            with PaperlessApi(target, ports.home, self._seconds, until) as api:
                document = documents.get(api, link.document_id)
                if document.added != link.added_at:
                    cause = f"document {document.id} is not the one that was fetched: is this another server?"
                    raise DeliveryError(cause)
                return _Update(attempt, api, target, link, document, desired).run()
        except Gone:
            return "it is gone from paperless"
        except Refusal as refusal:
            answer = str(refusal.reply) if refusal.reply else None
            raise DeliveryError(str(refusal).rstrip("."), answer=answer) from None


@dataclass
class _Update:
    attempt: Attempt
    api: PaperlessApi
    target: PaperlessTarget
    link: Link
    document: Document
    wish: DesiredState

    def __post_init__(self) -> None:
        self._written = self.link.written
        self._changed: list[str] = []

    def run(self) -> str:
        """Sets each part. A refusal holds back no other: a wrong AWB must not stay because a tag cannot be made."""
        refusals = []
        for part in self._tags, self._type, self._correspondent, self._text:
            try:
                part()
            except Refusal as refusal:
                refusals.append(refusal)
        self._fields(is_complete=not refusals)
        if refusals:
            raise refusals[0]
        return f"set {', '.join(self._changed)}" if self._changed else "it was up to date"

    def _tags(self) -> None:
        names, summary, present = self.target.names, self.wish.summary, self.document.tags
        flags = {names.review_tag: summary.needs_review, names.duplicate_tag: summary.is_duplicate}
        raised = {catalogue.id_of(self.api, Part.TAGS, name) for name, is_so in flags.items() if name and is_so}
        unraised = (name for name, is_so in flags.items() if name and not is_so and present)
        lowered = {tag.id for name in unraised if (tag := catalogue.find(self.api, "tags", name))}
        fresh = (name for name in self.wish.tags if name not in self._written.tags)
        wanted = raised | {catalogue.id_of(self.api, Part.TAGS, name) for name in fresh}
        remove = present - self._ours(wanted) if Part.TAGS in self.target.overwrites else present & lowered
        if wanted - present or remove:
            self._edit("tags", "modify_tags", add_tags=sorted(wanted - present), remove_tags=sorted(remove))
        self._record_written(tags=self._written.tags.union(self.wish.tags))

    def _ours(self, wanted: set[int]) -> set[int]:
        """The tags to keep: these, the model's earlier ones, and their parents, whose removal takes children too."""
        every = {tag.id: tag for tag in self.api.every("tags", Named)}
        said = set(map(str.casefold, self.wish.tags))
        ours = wanted | {tag.id for tag in every.values() if tag.name.casefold() in said}
        while parents := {every[one].parent or one for one in ours & every.keys()} - ours:
            ours |= parents
        return ours

    def _type(self) -> None:
        self._set_name(Part.TYPE, "document_type", self.document.document_type)

    def _correspondent(self) -> None:
        self._set_name(Part.CORRESPONDENT, "correspondent", self.document.correspondent)

    def _set_name(self, part: Part, field: str, present: int | None) -> None:
        """Sets the type or correspondent, if it is to be overwritten or nobody else has set it."""
        earlier = self._written.parts.get(part)
        if part not in self.wish.names or not (present == earlier or part in self.target.overwrites):
            return
        if (wanted := catalogue.id_of(self.api, part, self.wish.names[part])) != present:
            self._edit(part, f"set_{field}", **{field: wanted})
        self._record_written(parts=self._written.parts | {part: wanted})

    def _text(self) -> None:
        if (key := self.wish.transcript) is None or self._written.text:
            return
        try:
            text = self.attempt.ports.objects.read(key).decode()
        except MissingObject:
            with self.attempt.ports.database.transaction() as db:
                transcripts.requeue(db, self.attempt.site.name, self.link.submission_id)
            return
        if text.strip():
            self.api.ask("PATCH", f"documents/{self.document.id}", dict[str, Any], body={"content": text})
            self._changed.append("text")
        self._record_written(text=key)

    def _fields(self, *, is_complete: bool) -> None:
        """Sets the AWB and the processed flag. This comes last, so that the flag says that all else is there."""
        awb, flag = catalogue.fields(self.api, self.target.names)
        value = awb_value(self.wish.summary.awbs, LONGEST_NAME if awb.data_type == "string" else None)
        present, add = self.document.value_of(awb.id), dict[str, object]()
        if value and value != present:
            add[str(awb.id)] = value
        if is_complete and self.document.value_of(flag.id) is not True:
            add[str(flag.id)] = True
        remove = [awb.id] if present and not value and self._was_ours(str(present)) else []
        if add or remove:
            self._edit("fields", "modify_custom_fields", add_custom_fields=add, remove_custom_fields=remove)

    def _was_ours(self, value: str) -> bool:
        """Whether we ever filed it under this value. A number that a person typed is left, while we have none."""
        if value == self._written.inherited_awb:
            return True
        with self.attempt.ports.database.reading() as db:
            return any(
                awb in value for awb in desired_state.ever_filed_under(db, self.attempt.site.name, self.document.id)
            )

    def _record_written(self, **parts: object) -> None:
        """Records what was written at once, since the next call may fail."""
        if (written := structs.replace(self._written, **parts)) != self._written:
            with self.attempt.ports.database.transaction() as db:
                document_links.note_written(db, self.link.submission_id, written)
            self._written = written

    def _edit(self, what: str, method: str, **parameters: object) -> None:
        documents.edit(self.api, self.document.id, method, **parameters)
        self._changed.append(what)
