"""Display text for the review pages. Templates call its functions by name."""

from collections.abc import Sequence

from awbflow.domain.channels import Channel
from awbflow.domain.decisions import SYSTEM, Filing, Observation, Source
from awbflow.domain.formats import grouped
from awbflow.domain.outcomes import UNAIDED, Reason
from awbflow.domain.reading import PPOCR, SPOTTER, TESSERACT
from awbflow_console.pages import TEMPLATES

_OVER_A_LIMIT = (
    Reason.FILE_TOO_LARGE,
    Reason.TOO_MANY_PAGES,
    Reason.IMAGE_TOO_LARGE,
    Reason.NESTED_TOO_DEEP,
    Reason.TOO_MANY_MEMBERS,
    Reason.UNPACKS_TOO_LARGE,
)
_PROCESSING_FAULTS = (
    Reason.PROCESSING_INCOMPLETE,
    Reason.TIME_LIMIT,
    Reason.MEMORY_LIMIT,
    Reason.PROCESSING_FAILED,
    Reason.WORKER_DIED,
    Reason.UNDECODABLE,
)
RETRYABLE = (*_PROCESSING_FAULTS, *_OVER_A_LIMIT, Reason.LOST_FROM_STORE)
"""For any other reason, the same bytes give the same reading."""
_UNUSABLE = (
    Reason.EMPTY_FILE,
    Reason.NOT_A_DOCUMENT,
    Reason.DAMAGED_FILE,
    Reason.UNKNOWN_COMPRESSION,
    Reason.NO_ATTACHMENT,
    Reason.DYNAMIC_FORM,
)
_ADVICE = {
    Reason.NO_NUMBER: "Find the number and type it, or reject the file.",
    Reason.NOT_LISTED: "If it was read rightly, park it until the list has it, or file it with a reason.",
    Reason.SEVERAL_NUMBERS: "Split it between them, or choose the one that it belongs to.",
    Reason.NAME_CONTRADICTED: "Choose the shipment that the pages belong to.",
    Reason.READINGS_DISAGREE: "Compare each reading with the print, digit by digit.",
    Reason.UNREADABLE_NUMBER: "Read it yourself. It may be a second shipment's.",
    Reason.MASTER_ONLY: "Look for the piece's own number.",
    Reason.TOO_MANY_NUMBERS: "Not every number is shown here, so go by the pages.",
    Reason.CANDIDATE_REJECTED: "Go by the page, and not by the reading.",
    Reason.PASSWORD_PROTECTED: "Ask the sender for the password.",
    Reason.LOST_FROM_STORE: "Retry it once it has been restored. Or ask the sender for it again, and reject this one.",
    Reason.PRINT_FAILED: "Filing it again tries the printing again.",
    Reason.ORIGINAL_REFILED: "Check where its other pages belong. The repeats are not printed meanwhile.",
    Reason.ORIGINAL_WITHDRAWN: "File it to have them printed after all, or reject it too.",
    **dict.fromkeys(UNAIDED, "Find the number and type it."),
    **dict.fromkeys(_PROCESSING_FAULTS, "Another try may get further."),
    **dict.fromkeys(_OVER_A_LIMIT, "Ask for it in smaller parts, or retry it once the limit has been raised."),
    **dict.fromkeys(_UNUSABLE, "Ask the sender for a plain PDF, then reject this one."),
}
_READERS = {
    Source.FILE_NAME: "File name",
    Source.SUBJECT: "Mail subject",
    Source.TEXT: "The PDF's text",
    Source.BARCODE: "Barcode",
    Source.REPAIR: "Mended from doubted digits",
    PPOCR: "Main reader",
    SPOTTER: "Quick reader",
    TESSERACT: "Tesseract",
}
_CHANNELS = {one.value: one.label for one in Channel}


def advice(reason: Reason) -> str:
    return _ADVICE.get(reason, "Check the number against the print.")


def reader(seen: Observation) -> str:
    if seen.source is Source.OCR:
        return f"{_READERS.get(seen.reader, seen.reader)} {int(seen.confidence * 100)}% sure"
    return _READERS.get(seen.source, seen.source)


def person(actor: str) -> str:
    return "awbflow" if actor == SYSTEM else actor.removeprefix("user ")


def channel(code: str) -> str:
    return _CHANNELS.get(code, code.capitalize())


def outcome(filings: Sequence[Filing], was_filed: bool = False) -> str:
    if len(filings) > 1:
        return f"split between {len(filings):,} shipments"
    if filings:
        return f"filed under {grouped(filings[0].awb)}"
    return "withdrawn" if was_filed else "rejected"


TEMPLATES.globals["review"] = {one.__name__: one for one in (advice, reader, person, channel, outcome)}
