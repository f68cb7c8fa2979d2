"""What became of a file's pages, as results, webhooks and `identify` give it."""

from collections.abc import Sequence
from dataclasses import dataclass

from awbflow.domain.decisions import Disposition, Document, PageKind
from awbflow.domain.dispositions import pages_of
from awbflow.domain.outcomes import Reason
from awbflow.domain.ties import Tie


@dataclass(frozen=True)
class DocumentResult:
    """Pages that belong together. `awb` is what they are filed under, and `proposed` where open ones might go."""

    pages: list[int]
    kind: PageKind
    disposition: Disposition
    awb: str | None
    proposed: str | None
    tie: Tie | None
    reason: Reason | None

    @classmethod
    def of(cls, one: Document) -> "DocumentResult":
        awb, proposed = (one.awb if one.disposition is it else None for it in (Disposition.FILED, Disposition.OPEN))
        return cls(list(one.pages), one.kind, one.disposition, awb, proposed, one.tie, one.reason)


@dataclass(frozen=True)
class PageResults:
    open_pages: list[int]
    blank_pages: list[int]
    left_out_pages: list[int]
    """Our old covers, and what a person left out or rejected."""
    not_printed_pages: list[int]
    documents: list[DocumentResult]

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "PageResults":
        return cls(
            list(pages_of(documents, Disposition.OPEN)),
            list(pages_of(documents, Disposition.BLANK)),
            list(pages_of(documents, Disposition.OLD_COVER, Disposition.LEFT_OUT)),
            list(pages_of(documents, Disposition.NOT_PRINTED)),
            [DocumentResult.of(one) for one in documents],
        )
