"""What can become of a submission, and the reason codes that say why."""

from enum import StrEnum


class Status(StrEnum):
    PENDING = "pending"
    MATCHED = "matched"
    NEEDS_REVIEW = "needs_review"
    QUARANTINED = "quarantined"


class Reason(StrEnum):
    NO_NUMBER = "no_number"
    NOT_LISTED = "not_listed"
    SEVERAL_NUMBERS = "several_numbers"
    DYNAMIC_FORM = "dynamic_form"
    ATTACHED_DOCUMENTS = "attached_documents"
    PROCESSING_INCOMPLETE = "processing_incomplete"

    EMPTY_FILE = "empty_file"
    NOT_A_DOCUMENT = "not_a_document"
    DAMAGED_FILE = "damaged_file"
    PASSWORD_PROTECTED = "password_protected"
    FILE_TOO_LARGE = "file_too_large"
    TOO_MANY_PAGES = "too_many_pages"
    IMAGE_TOO_LARGE = "image_too_large"
    TIME_LIMIT = "time_limit"
    MEMORY_LIMIT = "memory_limit"
    PROCESSING_FAILED = "processing_failed"
    WORKER_DIED = "worker_died"
    PRINT_FAILED = "print_failed"
    UNDECODABLE = "undecodable"

    @property
    def in_words(self) -> str:
        return _WORDS[self]


_WORDS = {
    Reason.NO_NUMBER: "no air waybill number was found",
    Reason.NOT_LISTED: "its number is not on the list",
    Reason.SEVERAL_NUMBERS: "it shows the numbers of more than one shipment",
    Reason.DYNAMIC_FORM: "it is a dynamic XFA form, of which only a placeholder page can be shown",
    Reason.ATTACHED_DOCUMENTS: "it is a PDF portfolio, whose documents are attachments and not pages",
    Reason.PROCESSING_INCOMPLETE: "the time for reading it ran out",
    Reason.EMPTY_FILE: "the file is empty",
    Reason.NOT_A_DOCUMENT: "it is not a PDF, TIFF, PNG or JPEG",
    Reason.DAMAGED_FILE: "the file is cut short or damaged",
    Reason.PASSWORD_PROTECTED: "it needs a password to open",
    Reason.FILE_TOO_LARGE: "the file is over the size limit",
    Reason.TOO_MANY_PAGES: "it is over the page limit",
    Reason.IMAGE_TOO_LARGE: "an image in it has too many pixels to decode",
    Reason.TIME_LIMIT: "it took too long to process",
    Reason.MEMORY_LIMIT: "it took too much memory to process",
    Reason.PROCESSING_FAILED: "processing it failed on every attempt",
    Reason.WORKER_DIED: "workers kept dying while they processed it",
    Reason.PRINT_FAILED: "its print batch could not be built",
    Reason.UNDECODABLE: "a message could not be decoded",
}
