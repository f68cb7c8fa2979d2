"""Tells which of a PDF's attachments are there for programs, and are no paperwork."""

import re

from awbflow.documents.pages.attachments import SOURCE, Attached, is_source_of
from awbflow.documents.pages.pdf import Document
from awbflow.domain.containers import Skip
from awbflow.domain.file_kinds import HEAD_BYTES, PDF, PICTURES, kind_of

_FOR_PROGRAMS = re.compile(
    r".*\.(joboptions|icc|icm|xmp|xsd|xslt?|css|mml|c2pa|p7s|p7b|sig|cer|crt|pem|crl|tsr|tst)"
    r"|(factur-x|zugferd-invoice|xrechnung|order-x)\.xml|.*\.isdoc|Content Credentials",
    re.I | re.S,
)
# How electronic invoices and signatures begin: ZUGFeRD, Factur-X and Order-X, UBL, Italy, Mexico, Brazil, Spain,
# Austria, Czechia and XAdES.
_ELECTRONIC = re.compile(
    rb"<(\w+:)?(CrossIndustry(Invoice|Document)|SCRDMCCBDACIOMessageStructure|FatturaElettronica|Comprobante|nfeProc"
    rb"|Facturae|XAdESSignatures)\b|urn:oasis:names:specification:ubl:|ebinterface\.at/schema|isdoc\.cz/namespace"
)
_DATA = re.compile(r".*\.(xml|json)", re.I | re.S)
_DECLARED_AS_DATA = ("Alternative", "Data", "Schema", "Source")
_OFFICE_XML = re.compile(rb"schemas-microsoft-com:office|schemas\.microsoft\.com/office|opendocument:xmlns")
_SOURCES = re.compile(rf".*\.(od[tsgp]|docx?|xlsx?|pptx?|tex)|{SOURCE}", re.I | re.S)
_WITHIN = 4096


def why_left_out(file: Attached, content: bytes, document: Document) -> Skip | None:
    """None for anything that a person may have attached to be read. A PDF or a picture always is that."""
    if kind_of(content[:HEAD_BYTES]) in (PDF, *PICTURES):
        return None
    head = content[:_WITHIN]
    is_data = _DATA.fullmatch(file.name) and (file.relationship in _DECLARED_AS_DATA or _ELECTRONIC.search(head))
    if _FOR_PROGRAMS.fullmatch(file.name) or (is_data and not _OFFICE_XML.search(head)):
        return Skip.MACHINE_DATA
    return Skip.SOURCE_FILE if _SOURCES.fullmatch(file.name) and is_source_of(document, file) else None
