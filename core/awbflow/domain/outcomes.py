"""What can become of a submission, and the reason codes that say why."""

from enum import StrEnum

from awbflow.domain import file_kinds


class Status(StrEnum):
    PENDING = "pending"
    MATCHED = "matched"
    NEEDS_REVIEW = "needs_review"
    QUARANTINED = "quarantined"
    EXPANDED = "expanded"
    REJECTED = "rejected"
    """By a person."""
    ERASED = "erased"
    """Only its id, channel and time of receipt are left."""


HELD = (Status.NEEDS_REVIEW, Status.QUARANTINED)


class Reason(StrEnum):
    NO_NUMBER = "no_number"
    NO_TIE = "no_tie"
    SEVERAL_TIES = "several_ties"
    ONLY_MENTIONED = "only_mentioned"
    OTHER_CARRIER = "other_carrier"
    CORRECTED_NUMBER = "corrected_number"
    UNCONFIRMED_REFERENCE = "unconfirmed_reference"
    NOT_LISTED = "not_listed"
    SEVERAL_NUMBERS = "several_numbers"
    NAME_CONTRADICTED = "name_contradicted"
    READINGS_DISAGREE = "readings_disagree"
    UNCONFIRMED_NUMBER = "unconfirmed_number"
    UNREADABLE_NUMBER = "unreadable_number"
    WRONG_CHECK_DIGIT = "wrong_check_digit"
    DOUBTFUL_NUMBER = "doubtful_number"
    MASTER_ONLY = "master_only"
    NO_HOUSE = "no_house"
    UNKNOWN_HOUSE = "unknown_house"
    OTHER_MASTER = "other_master"
    TOO_MANY_NUMBERS = "too_many_numbers"
    DYNAMIC_FORM = "dynamic_form"
    NO_ATTACHMENT = "no_attachment"
    PROCESSING_INCOMPLETE = "processing_incomplete"
    ORIGINAL_REFILED = "original_refiled"
    ORIGINAL_WITHDRAWN = "original_withdrawn"
    CAME_WITH_CHANGED = "came_with_changed"

    TOO_UNCERTAIN = "too_uncertain"
    CANDIDATE_REJECTED = "candidate_rejected"
    SLICE_FAILS_GATE = "slice_fails_gate"
    NOT_AUTOMATED = "not_automated"
    SHADOW_MODE = "shadow_mode"
    BLIND_CHECK = "blind_check"
    ALL_TO_REVIEW = "all_to_review"

    EMPTY_FILE = "empty_file"
    NOT_A_DOCUMENT = "not_a_document"
    NEEDS_LIBREOFFICE = "needs_libreoffice"
    DAMAGED_FILE = "damaged_file"
    PASSWORD_PROTECTED = "password_protected"
    ENCRYPTED_MAIL = "encrypted_mail"
    FILE_TOO_LARGE = "file_too_large"
    TOO_MANY_PAGES = "too_many_pages"
    IMAGE_TOO_LARGE = "image_too_large"
    NESTED_TOO_DEEP = "nested_too_deep"
    TOO_MANY_MEMBERS = "too_many_members"
    UNPACKS_TOO_LARGE = "unpacks_too_large"
    UNKNOWN_COMPRESSION = "unknown_compression"
    TIME_LIMIT = "time_limit"
    MEMORY_LIMIT = "memory_limit"
    PROCESSING_FAILED = "processing_failed"
    WORKER_DIED = "worker_died"
    PRINT_FAILED = "print_failed"
    LOST_FROM_STORE = "lost_from_store"
    UNDECODABLE = "undecodable"
    MAIL_MOVED = "mail_moved"

    @property
    def in_words(self) -> str:
        return _WORDS[self]

    @property
    def is_after_filing(self) -> bool:
        """Whether it opens a case for a file that had been filed, and so rests on no reading."""
        return self in _AFTER_FILING


ORIGINAL_LEFT = (Reason.ORIGINAL_REFILED, Reason.ORIGINAL_WITHDRAWN)
_AFTER_FILING = (*ORIGINAL_LEFT, Reason.PRINT_FAILED, Reason.CAME_WITH_CHANGED)
FOREMOST = (Reason.ALL_TO_REVIEW, *_AFTER_FILING)
"""A file takes the first of these that any of its documents has as its reason, since cases are looked up by them."""
# These were held for a second number or shipment. That one leaving the list does not make the pages the first's.
ONLY_A_PERSON_RELEASES = (
    Reason.SEVERAL_NUMBERS,
    Reason.NAME_CONTRADICTED,
    Reason.READINGS_DISAGREE,
    Reason.UNCONFIRMED_NUMBER,
    Reason.CORRECTED_NUMBER,
    Reason.SEVERAL_TIES,
    *_AFTER_FILING,
)
UNAIDED = (Reason.SHADOW_MODE, Reason.BLIND_CHECK)
"""Whoever decides such a case must not be shown what the system read."""

_WORDS = {
    Reason.NO_NUMBER: "no air waybill number was found",
    Reason.NO_TIE: "it shows no number, and nothing ties it to a shipment that came with it",
    Reason.SEVERAL_TIES: "it shows no number, and could belong to more than one shipment",
    Reason.ONLY_MENTIONED: "it only mentions a number, which may be another shipment's",
    Reason.OTHER_CARRIER: "it gives another carrier's number as its own",
    Reason.CORRECTED_NUMBER: "its number is struck through, or corrected by hand or in a note",
    Reason.UNCONFIRMED_REFERENCE: "the list has its reference, but it is unclear or nothing else on that row agrees",
    Reason.NOT_LISTED: "its number is not on the list",
    Reason.SEVERAL_NUMBERS: "it shows the numbers of more than one shipment",
    Reason.NAME_CONTRADICTED: "its name gives one shipment and its pages another",
    Reason.READINGS_DISAGREE: "readers disagree about a number, and either reading could be right",
    Reason.UNCONFIRMED_NUMBER: "a likely number was read, but no second reading confirms it",
    Reason.UNREADABLE_NUMBER: "what may be a shipment's number is illegible, or too long or short",
    Reason.WRONG_CHECK_DIGIT: "its number fails the check digit and is not on the list",
    Reason.DOUBTFUL_NUMBER: "its only listed number may be something else, such as a phone or account number",
    Reason.MASTER_ONLY: "it shows the master number of a multi-piece shipment, but not the piece's own",
    Reason.NO_HOUSE: "it gives only the master of a consolidation, and nothing ties it to one of the houses",
    Reason.UNKNOWN_HOUSE: "its house number is cut short, or fits none of the site's patterns",
    Reason.OTHER_MASTER: "it puts a house under another master than the list does",
    Reason.TOO_MANY_NUMBERS: "it is too crowded with numbers to judge",
    Reason.DYNAMIC_FORM: "it is a dynamic XFA form, of which only a placeholder page can be shown",
    Reason.NO_ATTACHMENT: "it is a mail with no document attached",
    Reason.PROCESSING_INCOMPLETE: "its reading is unfinished, because time ran out or the system is overloaded",
    Reason.ORIGINAL_REFILED: "it repeats pages that were refiled, and it may belong with them",
    Reason.ORIGINAL_WITHDRAWN: "it repeats pages that were withdrawn or erased",
    Reason.CAME_WITH_CHANGED: "what it came with was refiled or withdrawn, and it is unclear where it belongs",
    Reason.TOO_UNCERTAIN: "the risk of filing it wrongly costs more than a look",
    Reason.CANDIDATE_REJECTED: "the number that was found is most likely wrong",
    Reason.SLICE_FAILS_GATE: "files like it have not been shown to be filed rightly often enough",
    Reason.NOT_AUTOMATED: "the policy leaves files like it to a person",
    Reason.SHADOW_MODE: "the system only watches, and a person decides unaided",
    Reason.BLIND_CHECK: "it was drawn at random, for a person to decide unaided",
    Reason.ALL_TO_REVIEW: "automatic filing is stopped",
    Reason.EMPTY_FILE: "the file is empty",
    Reason.NOT_A_DOCUMENT: f"it is not {file_kinds.IN_WORDS}",
    Reason.NEEDS_LIBREOFFICE: "it is an Office or text file, and will be read once LibreOffice is installed",
    Reason.DAMAGED_FILE: "the file is cut short or damaged",
    Reason.PASSWORD_PROTECTED: "it needs a password to open",
    Reason.ENCRYPTED_MAIL: "it is encrypted, and only its recipient's own mail program can open it",
    Reason.FILE_TOO_LARGE: "the file is over the size limit",
    Reason.TOO_MANY_PAGES: "it is over the page limit",
    Reason.IMAGE_TOO_LARGE: "an image in it has too many pixels to decode",
    Reason.NESTED_TOO_DEEP: "it is over the limit of containers inside containers",
    Reason.TOO_MANY_MEMBERS: "it holds too many files",
    Reason.UNPACKS_TOO_LARGE: "it unpacks to over the size limit",
    Reason.UNKNOWN_COMPRESSION: "it is packed by a method that cannot be undone here",
    Reason.TIME_LIMIT: "it took too long to process",
    Reason.MEMORY_LIMIT: "it took too much memory to process",
    Reason.PROCESSING_FAILED: "processing it failed on every attempt",
    Reason.WORKER_DIED: "workers kept dying while they processed it",
    Reason.PRINT_FAILED: "it could not be printed",
    Reason.LOST_FROM_STORE: "its stored original is missing or damaged",
    Reason.UNDECODABLE: "a message could not be decoded",
    Reason.MAIL_MOVED: "this mail seems to have been moved before it was taken, so move it back if it is paperwork",
}
