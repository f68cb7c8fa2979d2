"""Prepares the Office files that are ZIP files: docx, xlsx, xlsb, pptx and OpenDocument."""

import re
from dataclasses import replace
from zipfile import ZipFile, ZipInfo

from awbflow.domain.containers import Skip, Skipped
from awbflow.domain.errors import BadDocument
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.job import Job
from awbflow.infra.sandbox.parser_errors import damage_from
from awbflow_render.office import fields, formulas
from awbflow_render.office.formats import Flat, Prepared, check_length, check_size
from awbflow_render.office.hidden import without_hidden_shapes

_OOXML = {
    rb"wordprocessingml\.(document|template)\.main|ms-word\.\w+\.macroEnabled\w*\.main": Prepared(Flat.TEXT, "docx"),
    rb"spreadsheetml\.(sheet|template)\.main|ms-excel\.(sheet|template)\.macroEnabled\.main": Prepared(
        Flat.SHEETS, "xlsx"
    ),
    rb"ms-excel\.sheet\.binary\.macroEnabled\.main": Prepared(Flat.SHEETS, "xlsb"),
    rb"presentationml\.\w+\.main|ms-powerpoint\.\w+\.macroEnabled\.main": Prepared(Flat.SLIDES, "pptx"),
}
_ODF = {
    rb"opendocument\.text": Prepared(Flat.TEXT, "odt"),
    rb"opendocument\.spreadsheet": Prepared(Flat.SHEETS, "ods"),
    rb"opendocument\.presentation": Prepared(Flat.SLIDES, "odp"),
}
_FORMATS = {"[Content_Types].xml": _OOXML, "mimetype": _ODF}
_MARKUP = re.compile(r".*\.(xml|rels|vml)|xl/(worksheets/)?\w+\.bin", re.IGNORECASE)
# A font that a document brings would stay loaded for other senders' documents.
_NOT_NEEDED = re.compile(r"(word/|ppt/)?fonts/.*|.*/vbaProject\.bin|xl/calcChain\..*|(Basic|Scripts)/.*", re.IGNORECASE)
_SHEET = re.compile(r"xl/worksheets/[^/]+", re.IGNORECASE)
_WORD_PART = re.compile(r"word/[^/]+\.xml")
_HIDDEN_SHEET = re.compile(rb'state="(hidden|veryHidden)"')
_FILLED_ROW = re.compile(rb"</(?:\w+:)?c>(?:\s*<(?:\w+:)?c\b[^<>]*/>)*+\s*</(?:\w+:)?row>")
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row\b[^<>]*\shidden="(1|true)"')
_PAGE_BREAK = re.compile(rb'<w:br w:type="page"')
_EMBEDDED = re.compile(rb'relationships/(oleObject|package|aFChunk)"')
_ENCRYPTED = 1


def prepare_package(job: Job) -> Prepared | None:
    with damage_from("zipfile", NotImplementedError), ZipFile(job.source) as package:
        if (prepared := _format_of(package, job.limits)) is None:
            return None
        parts = [one for one in package.infolist() if not _NOT_NEEDED.fullmatch(one.filename)]
        # zipfile stops at the size that a part declares, so a bomb is refused before a byte is inflated.
        check_size(sum(one.file_size for one in parts if _MARKUP.fullmatch(one.filename)), job.limits)
        if sum(one.file_size for one in parts) > job.limits.file_bytes:
            raise BadDocument(Reason.UNPACKS_TOO_LARGE)
        if any(one.flag_bits & _ENCRYPTED for one in parts):
            raise BadDocument(Reason.PASSWORD_PROTECTED)
        contents = {one.filename: package.read(one) for one in parts}
    if b":encryption-data" in contents.get("META-INF/manifest.xml", b""):
        raise BadDocument(Reason.PASSWORD_PROTECTED)
    _check_length(contents, job.limits)
    recalculates = re.search(rb'fullCalcOnLoad="(1|true)"', contents.get("xl/workbook.xml", b"")) is not None
    shown = {name: without_hidden_shapes(part) for name, part in contents.items() if _WORD_PART.fullmatch(name)}
    if any(part != contents[name] for name, part in shown.items()):
        prepared, contents = replace(prepared, skipped=(Skipped("shape", Skip.HIDDEN),)), contents | shown
    with ZipFile(job.output, "w") as copy:
        for name in sorted(contents, key=lambda name: name != "mimetype"):
            copy.writestr(ZipInfo(name), _frozen(name, contents[name], prepared.suffix, recalculates=recalculates))
    # LibreOffice says nothing of those that it cannot open. A chart's own workbook is no loss.
    inserted = (part for name, part in contents.items() if name.endswith(".rels") and "/charts/" not in name)
    objects = [Skipped("object", Skip.EMBEDDED_FILE)] if any(map(_EMBEDDED.search, inserted)) else []
    # Nor does it read the pictures in a sheet's header or footer.
    logos = (part for name, part in contents.items() if _SHEET.fullmatch(name) and b"legacyDrawingHF" in part)
    objects += [Skipped("picture in a header or footer", Skip.EMBEDDED_FILE)] if any(logos) else []
    return replace(prepared, skipped=(*prepared.skipped, *objects))


def _format_of(package: ZipFile, limits: Limits) -> Prepared | None:
    for part in package.infolist():
        if part.filename in _FORMATS and not part.flag_bits & _ENCRYPTED:
            check_size(part.file_size, limits)
            types = package.read(part)
            return next((one for pattern, one in _FORMATS[part.filename].items() if re.search(pattern, types)), None)
    return None


def _check_length(contents: dict[str, bytes], limits: Limits) -> None:
    text = contents.get("word/document.xml", b"")
    paragraphs = text.count(b"</w:p>") if b"</w:tc>" not in text else text.count(b"</w:tr>")
    sheets = (part for name, part in contents.items() if _SHEET.fullmatch(name))
    rows = sorted(max(0, len(_FILLED_ROW.findall(one)) - len(_HIDDEN_ROW.findall(one))) for one in sheets)
    hidden = len(_HIDDEN_SHEET.findall(contents.get("xl/workbook.xml", b"")))  # taken to be the longest sheets
    lines = paragraphs + sum(rows[: max(0, len(rows) - hidden)])
    check_length(limits, lines=lines, pages=len(_PAGE_BREAK.findall(text)))


def _frozen(name: str, part: bytes, suffix: str, *, recalculates: bool) -> bytes:
    if suffix == "xlsx" and _SHEET.fullmatch(name):
        return formulas.freeze_xlsx(part, zeros_are_placeholders=recalculates)
    if suffix == "xlsb" and _SHEET.fullmatch(name):
        return formulas.freeze_xlsb(part)
    if suffix == "docx" and name.endswith(".xml"):
        return fields.freeze_word_xml(part)
    if suffix.startswith("od") and name.endswith(("content.xml", "styles.xml")):
        return formulas.freeze_odf(part) if suffix == "ods" else fields.freeze_odf(part)
    return part
