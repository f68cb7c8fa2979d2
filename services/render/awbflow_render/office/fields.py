"""Keeps the fields of a text document at the values that were saved, such as a date or a merged address.

LibreOffice works out again each field that it knows. Of one that it does not know, it shows the saved text.
"""

import re

_LIVE = re.compile(
    rb"\s*(PAGE|NUMPAGES|SECTIONPAGES|PAGEREF|FORM\w+|SYMBOL|EQ|MACROBUTTON|TOC|TC|XE|AUTONUM\w*|LISTNUM|SHAPE|EMBED"
    rb"|HYPERLINK|CONTROL|ADVANCE)\b",
    re.IGNORECASE,
)
_UNKNOWN = b"SAVED"
_WORD_FIELD = re.compile(rb'fldCharType="begin"(?:(?!fldCharType=).)*', re.DOTALL)
_WORD_CODE = re.compile(rb"(<\w+:instrText\b[^<>/]*>)([^<]*)")
_WORD_SIMPLE_FIELD = re.compile(rb'(<\w+:fldSimple\b[^<>]*?:instr=")([^"]*)')
_WORD_BINDING = re.compile(rb"<\w+:dataBinding\b[^<>]*/>")
_RTF_CODE = re.compile(rb"(\\fldinst\b(?:[\s{}]|\\[a-z]+-?\d*)*+)([A-Za-z=]+)")
_ODF_FIELD = re.compile(rb"(</?text:)(?:date|time|file-name|author-name|sender-[a-z-]+|database-display)(?=[\s/>])")


def freeze_word_xml(xml: bytes) -> bytes:
    def freeze_field(field: re.Match[bytes]) -> bytes:
        if _LIVE.match(b"".join(code for _, code in _WORD_CODE.findall(field[0]))):  # Word may split it anywhere
            return field[0]
        return _WORD_CODE.sub(rb"\1" + _UNKNOWN + rb" \2", field[0], count=1)

    return _WORD_SIMPLE_FIELD.sub(_frozen, _WORD_FIELD.sub(freeze_field, _WORD_BINDING.sub(b"", xml)))


def freeze_rtf(rtf: bytes) -> bytes:
    return _RTF_CODE.sub(_frozen, rtf)


def freeze_odf(xml: bytes) -> bytes:
    return _ODF_FIELD.sub(rb"\1span", xml)


def _frozen(field: re.Match[bytes]) -> bytes:
    return field[0] if _LIVE.match(field[2]) else field[1] + _UNKNOWN + b" " + field[2]
