"""Template filters that put the dashboard's codes and page ranges into words."""

from awbflow.domain.channels import Channel
from awbflow.domain.outcomes import Reason
from awbflow.domain.wording import numbered
from awbflow_console.pages import TEMPLATES

_WORDS = {
    "channel": {one.value: one.phrase for one in Channel},
    "source": {
        "upload": "the upload",
        "filename": "the file's name",
        "folder": "its folder's or ZIP file's name",
        "subject": "the mail's subject",
        "mail_text": "the mail's text",
        "text": "the text",
        "barcode": "a barcode",
        "ocr": "OCR",
        "repair": "OCR, with a repair",
        "reference": "a reference on the list",
        "archive": "the archive's word",
    },
    "tier": {"TH": "High", "TM": "Medium", "TL": "Low"},
    "note": {
        "reprint": "Reprint of",
        "correction": "Corrects",
        "supplement": "Supplement to",
        "continued": "Continued from",
        "to_be_continued": "To be continued",
    },
    "standing": {
        "held": "held back as a repeat",
        "possible": "goes to print, but may be a repeat",
        "kept_whole": "a repeat, which goes to print to keep the file whole",
        "released": "released for printing",
    },
}


def label(code: str, kind: str) -> str:
    return Reason(code).in_words if kind == "reason" else _WORDS[kind].get(code, code.replace("_", " "))


def page_ranges(pages: list[int]) -> str:
    """Formats page numbers, such as "pages 1-3, 7"."""
    return numbered("page", sorted(set(pages))).replace("-", "\u2013")


TEMPLATES.filters |= {"worded": label, "in_runs": page_ranges}
