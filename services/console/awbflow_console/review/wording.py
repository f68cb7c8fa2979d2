"""Display text for the review pages. Templates call its functions by name."""

from awbflow.decisions.candidates import Candidate
from awbflow.domain.channels import Channel
from awbflow.domain.decisions import SYSTEM, Caption, Disposition, Document, Observation, PageKind, Source
from awbflow.domain.formats import grouped
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.domain.outcomes import UNAIDED, Reason
from awbflow.domain.page_results import DocumentResult
from awbflow.domain.reading import PPOCR, SPOTTER, TESSERACT
from awbflow.domain.wording import counted, numbered, ranges_of
from awbflow_console.pages import TEMPLATES, sentence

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
RETRYABLE = (
    *_PROCESSING_FAULTS,
    *_OVER_A_LIMIT,
    Reason.LOST_FROM_STORE,
    Reason.NEEDS_LIBREOFFICE,
    Reason.NO_ATTACHMENT,
)
"""For any other reason, the same bytes give the same reading."""
_UNUSABLE = (
    Reason.EMPTY_FILE,
    Reason.NOT_A_DOCUMENT,
    Reason.DAMAGED_FILE,
    Reason.UNKNOWN_COMPRESSION,
    Reason.DYNAMIC_FORM,
)
_ADVICE = {
    Reason.NO_NUMBER: "Find the number and type it, or reject the file.",
    Reason.NO_TIE: "Compare its shipper, consignee and invoice number with the other documents'.",
    Reason.SEVERAL_TIES: "Compare its goods, weights and dates with each shipment's.",
    Reason.ONLY_MENTIONED: "Read the sentence. If it speaks of another shipment, find this one's own number.",
    Reason.OTHER_CARRIER: "It may have strayed here. If it is not yours, leave it out.",
    Reason.CORRECTED_NUMBER: "Read the correction, and type the number that holds.",
    Reason.UNCONFIRMED_REFERENCE: "Check that the proposed shipment is between the same parties.",
    Reason.NOT_LISTED: "If it was read rightly, park it until the list has it, or file it with a reason.",
    Reason.SEVERAL_NUMBERS: "Split it between them, or choose the one that it belongs to.",
    Reason.NAME_CONTRADICTED: "Choose the shipment that the pages belong to.",
    Reason.READINGS_DISAGREE: "Compare each reading with the print, digit by digit.",
    Reason.UNREADABLE_NUMBER: "Read it yourself. It may be a second shipment's.",
    Reason.MASTER_ONLY: "Look for the piece's own number.",
    Reason.NO_HOUSE: "Find its house by the consignee. Only the master's own waybill and manifest go under the master.",
    Reason.UNKNOWN_HOUSE: "Read the house number. If it is of a new series, park it until the list has one.",
    Reason.OTHER_MASTER: "The house may have moved to another flight, or a number is mistyped. Go by the consignee.",
    Reason.TOO_MANY_NUMBERS: "Not every number is shown here, so go by the pages.",
    Reason.CANDIDATE_REJECTED: "Go by the page, and not by the reading.",
    Reason.NEEDS_LIBREOFFICE: "Have LibreOffice Writer and Calc installed where awbflow runs. It then goes on.",
    Reason.PASSWORD_PROTECTED: "Ask the sender for the password.",
    Reason.ENCRYPTED_MAIL: "Open it in the mailbox and upload what is inside, or ask for it unencrypted.",
    Reason.NO_ATTACHMENT: "Retry it, to have any text of its own filed. If it is empty, reject it.",
    Reason.LOST_FROM_STORE: "Retry it once it has been restored. Or ask the sender for it again, and reject this one.",
    Reason.PRINT_FAILED: "Filing it again tries the printing again.",
    Reason.ORIGINAL_REFILED: "Check where its other pages belong. The repeats are not printed meanwhile.",
    Reason.ORIGINAL_WITHDRAWN: "File it to have them printed after all, or reject it too.",
    Reason.CAME_WITH_CHANGED: "Look at what it came with. File it where it belongs, or reject it too.",
    **dict.fromkeys(UNAIDED, "Find the number and type it."),
    **dict.fromkeys(_PROCESSING_FAULTS, "Another try may get further."),
    **dict.fromkeys(_OVER_A_LIMIT, "Ask for it in smaller parts, or retry it once the limit has been raised."),
    **dict.fromkeys(_UNUSABLE, "Ask the sender for a plain PDF, then reject this one."),
}
_READERS = {
    Source.UPLOAD: "Given with the upload",
    Source.FILE_NAME: "File name",
    Source.FOLDER: "Folder or ZIP file's name",
    Source.SUBJECT: "Mail subject",
    Source.MAIL_TEXT: "Mail text",
    Source.TEXT: "The PDF's text",
    Source.BARCODE: "Barcode",
    Source.REPAIR: "Mended from doubted digits",
    PPOCR: "Main reader",
    SPOTTER: "Quick reader",
    TESSERACT: "Tesseract",
}
_CAUTIONS = {
    Caption.OTHER_SHIPMENT: "It is given as another shipment's, such as one that is replaced or returned.",
    Caption.REPLY: "It is in the subject of a reply, and may be left over from the last shipment.",
    Caption.SENTENCE: "It is only mentioned in a sentence.",
}
_KINDS = {PageKind.CCD: "Cargo control document", PageKind.OTHER: "Document"}
_UNFILED = {
    Disposition.BLANK: "blank, so left out",
    Disposition.OLD_COVER: "one of our old covers, so left out",
    Disposition.LEFT_OUT: "left out by a person",
    Disposition.NOT_PRINTED: "kept, but not printed",
    Disposition.ERASED: "erased with its shipment",
}
_LONGEST_RANGES = 40
_CHANNELS = {one.value: one.label for one in Channel}


def advice(reason: Reason) -> str:
    return _ADVICE.get(reason, "Check the number against the print.")


def kind(code: PageKind) -> str:
    return _KINDS.get(code) or sentence(code)


def why(one: Document | DocumentResult) -> str:
    """A document's tie, or why it is not filed. A file that was decided whole by an earlier release has no tie."""
    if one.reason:
        return sentence(one.reason.in_words)
    words = _UNFILED.get(one.disposition) or (one.tie.in_words if one.tie else "filed with the rest of its file")
    return words[0].upper() + words[1:]


def caution(one: Candidate) -> str:
    """What speaks against filing under a number that was read, if anything does."""
    captions = {seen.caption for seen in one.seen}
    if any(seen.is_corrected for seen in one.seen):
        return "It is struck through, or corrected by hand or in a note."
    if one.links.houses:
        return "It is a master. A house's own papers go under the house."
    if one.is_master:
        return "It is given as the master number of several pieces."
    if one.is_something_else:
        return "It may be something else here, such as a phone or account number."
    if captions <= _CAUTIONS.keys():
        return next(words for caption, words in _CAUTIONS.items() if caption in captions)
    return "It is partly covered." if one.seen[0].hidden else ""


def reader(seen: Observation) -> str:
    if seen.source is Source.OCR:
        return f"{_READERS.get(seen.reader, seen.reader)} {int(seen.confidence * 100)}% sure"
    return _READERS.get(seen.source, seen.source)


def person(actor: str) -> str:
    return "awbflow" if actor == SYSTEM else actor.removeprefix("user ")


def channel(code: str) -> str:
    return _CHANNELS.get(code, code.capitalize())


def outcome(ruling: ManualDecision, was_filed: bool = False) -> str:
    """What a decision does, such as "filed under 7946 2763 9561, with page 1 left out"."""
    unfiled = {"left out": ruling.left_out, "kept unprinted": ruling.not_printed}
    rest = " and ".join(f"{_pages(pages)} {fate}" for fate, pages in unfiled.items() if pages)
    if not ruling.filings:
        return f"settled, with {rest}" if rest else "withdrawn" if was_filed else "rejected"
    count = len(ruling.filings)
    filed = f"split between {count:,} shipments" if count > 1 else f"filed under {grouped(ruling.filings[0].awb)}"
    return f"{filed}, with {rest}" if rest else filed


def _pages(pages: tuple[int, ...]) -> str:
    """Their numbers, or their count if that would be long."""
    return words if len(words := numbered("page", pages)) <= _LONGEST_RANGES else counted(len(pages), "page")


TEMPLATES.globals["review"] = {
    one.__name__: one for one in (advice, kind, why, caution, reader, person, channel, outcome)
}
TEMPLATES.globals["ranges"] = ranges_of
