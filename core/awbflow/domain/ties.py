"""Ties: the recorded evidence that puts a document under a shipment. They hold no page text."""

from dataclasses import dataclass
from enum import StrEnum


class TieKind(StrEnum):
    OWN_NUMBER = "own_number"
    MASTER_NUMBER = "master_number"
    INVOICE_NUMBER = "invoice_number"
    PARTIES = "parties"
    LIST_REFERENCE = "list_reference"
    FILE_NAME = "filename"
    FOLDER = "folder"
    SUBJECT = "subject"
    MAIL_TEXT = "mail_text"
    UPLOAD = "upload"
    COVER = "cover"
    ATTACHED = "attached"
    ONLY_SHIPMENT = "only_shipment"
    CONTINUES = "continues"
    SAME_MAIL = "same_mail"
    MENTION = "mention"
    """Only ever behind a proposal."""
    REPEAT = "repeat"
    PERSON = "person"


@dataclass(frozen=True, slots=True)
class Carrier:
    """The PDF that a file was attached inside, itself or in a container."""

    submission: str
    position: int
    """Which of its attachments that is."""
    page: int | None = None
    """None if it is attached to the whole PDF."""


@dataclass(frozen=True, slots=True)
class Tie:
    kind: TieKind
    page: int | None = None
    """Where the number, the cover, or the document that it shares something with is."""
    submission: str | None = None
    """The other file of the same mail or ZIP file that has that page."""
    column: str | None = None
    """The list's column that has its reference."""
    piece: str | None = None
    """The piece's own number, on a label that is filed under the master."""

    @property
    def in_words(self) -> str:
        page = f"page {self.page}" + (" of a file that came with it" if self.submission else "")
        if self.page is None:  # it is withheld, as an unaided case's is
            page = "a page of a file that came with it"
        return _WORDS[self.kind].format(page=page, column=self.column, piece=self.piece)


_WORDS = {
    TieKind.OWN_NUMBER: "{page} shows the AWB",
    TieKind.MASTER_NUMBER: "it is for piece {piece}, and {page} shows the master's AWB",
    TieKind.INVOICE_NUMBER: "it has the same invoice number as {page}",
    TieKind.PARTIES: "it has the same shipper and consignee as {page}",
    TieKind.LIST_REFERENCE: 'the list has its reference under "{column}"',
    TieKind.FILE_NAME: "the file's name gives the AWB",
    TieKind.FOLDER: "the name of its folder or ZIP file gives the AWB",
    TieKind.SUBJECT: "the mail's subject gives the AWB",
    TieKind.MAIL_TEXT: "the mail's text gives the AWB",
    TieKind.UPLOAD: "the AWB was given with the upload",
    TieKind.COVER: "it lies behind our cover on {page}",
    TieKind.ATTACHED: "it was attached to {page}",
    TieKind.ONLY_SHIPMENT: "it is a supporting paper, and the file holds no other shipment",
    TieKind.CONTINUES: "it names nobody, and follows {page}",
    TieKind.SAME_MAIL: "it is a mail's text, and goes with {page}",
    TieKind.MENTION: "{page} mentions the AWB",
    TieKind.REPEAT: "it repeats a page that was refiled",
    TieKind.PERSON: "a person said so",
}
