"""A site's document archive (EDM): where it is, what it calls things, and what it says."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum

from msgspec import Struct, structs

from awbflow.domain.addresses import check_url
from awbflow.domain.errors import Refused
from awbflow.domain.ids import derived_id
from awbflow.domain.screening import Unchecked

TOKEN = "archive.token"
"""The name of the site's secret."""

_NEEDED_NAMES = ("awb_parameter", "documents_field", "id_field")


class Names(Struct, frozen=True):
    """The archive's parameter and field names. A field may be a path, such as result.items, or empty for none."""

    awb_parameter: str = "awb"
    company_parameter: str = "operatingCompany"
    awb_field: str = "awb"
    documents_field: str = "documents"
    id_field: str = "id"
    file_field: str = "fileName"
    archived_field: str = "archivedAt"
    submission_field: str = "submissionId"
    code_field: str = "code"
    none_code: str = "NO_DOCUMENTS"
    """In the code field of a 404, it means that the AWB has no documents."""


class Archive(Struct, frozen=True):
    metadata_url: str
    download_url: str
    """Either may hold {awb} and {company}, which are then not sent as parameters."""
    company: str = "FXE"
    names: Names = Names()
    ca_file: str | None = None
    allow_http: bool = False
    matches_unlisted: bool = True
    enabled: bool = True
    recent_days: int = 14
    """An unlisted number is filed only if the archive got a document for it so lately."""

    @property
    def identity(self) -> str:
        """A cache key. What is cached under another came from another archive, or was understood otherwise."""
        return derived_id(self.metadata_url, self.download_url, self.company, *structs.astuple(self.names))

    def yes(self, awb: str, last_archived_at: datetime | None, asked_at: datetime) -> "ArchiveAnswer":
        """The yes for a number whose newest document has this date. One far in the future is no true date."""
        is_recent = last_archived_at and abs(asked_at - last_archived_at) <= timedelta(days=self.recent_days)
        return ArchiveAnswer(awb, Answer.YES, self.company, asked_at, None, last_archived_at, is_dormant=not is_recent)

    def check(self, secrets: Mapping[str, str]) -> None:
        for call, url in ("metadata", self.metadata_url), ("download", self.download_url):
            check_url(url, call, allow_http=self.allow_http)
            if re.search(r"[{}]", re.sub(r"\{(awb|company)\}", "", url)):
                raise Refused(f"The {call} URL may hold {{awb}} and {{company}}, but no other braces.")
        if not re.fullmatch(r"\w[\w -]{0,39}", self.company):
            raise Refused(f"{self.company!r} cannot be an operating company: use a short code, such as FXE.")
        for name, given in structs.asdict(self.names).items():
            if not given.isprintable() or given != given.strip() or (not given and name in _NEEDED_NAMES):
                raise Refused(f"{given!r} cannot be the archive's {name.replace('_', '-')}.")
        if not re.match(r"env:|file:([/\\]|[A-Za-z]:)", secrets.get(TOKEN, "")):
            raise Refused(f"The archive needs the secret {TOKEN!r}, by a full path: see awbflow archive set --token.")


@dataclass(frozen=True, slots=True)
class Entry:
    """A document, as the metadata lists it."""

    id: str
    file: str | None = None
    archived_at: datetime | None = None
    submission_id: str | None = None


class Answer(StrEnum):
    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class ArchiveAnswer:
    """An observation without a page: whether the archive has documents for a number."""

    value: str
    answer: Answer
    company: str
    asked_at: datetime
    cause: Unchecked | None = None
    """Why it is unknown."""
    last_archived_at: datetime | None = None
    is_dormant: bool = False
    """It has documents, but no recent one. The shipment may be long finished, so the number is only proposed."""
    others: tuple["ArchiveAnswer", ...] = ()
    """In a decision's pins: the answers about the file's further unlisted numbers."""


def joined(answers: Sequence[ArchiveAnswer]) -> ArchiveAnswer | None:
    """A file's answers, as a decision pins them."""
    return replace(answers[0], others=tuple(answers[1:])) if answers else None


def each_of(pinned: ArchiveAnswer | None) -> tuple[ArchiveAnswer, ...]:
    return (replace(pinned, others=()), *pinned.others) if pinned else ()
