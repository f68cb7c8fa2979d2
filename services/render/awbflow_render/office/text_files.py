"""Prepares the files that are text: plain text, CSV, web pages, and Office's XML formats."""

import codecs
import csv
import re
from dataclasses import replace
from io import StringIO

from charset_normalizer import from_bytes

from awbflow.domain.containers import Skip, Skipped
from awbflow.domain.errors import BadDocument
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.job import Job
from awbflow_render.containers.body import charsets
from awbflow_render.office import fields, formulas, plain_odf
from awbflow_render.office.formats import Flat, Prepared, check_length, check_size
from awbflow_render.office.web_pages import prepare_web_page

_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_OTHER_ALPHABETS = ["cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp874", "gb18030", "cp932", "cp949", "big5"]
_NAMED_ENCODING = re.compile(rb"""\s*<.{0,2000}?\b(?:charset|encoding)\s*=\s*["']?([\w-]{1,30})""", re.DOTALL)
_WORD, _NOT_LATIN = re.compile(rb'[^\s,;"]+'), re.compile(rb"[\x80-\x9f\xa1-\xff]{4}")
_SAMPLE = 64 * 1024

_OFFICE_XML = {
    r"<(\w+:)?Workbook\b[^>]*urn:schemas-microsoft-com:office:spreadsheet": Prepared(Flat.SHEETS, "xml"),
    r"<w:wordDocument\b": Prepared(Flat.TEXT, "xml"),
    r'<office:document\b[^>]*opendocument\.text"': Prepared(Flat.TEXT, "fodt"),
    r'<office:document\b[^>]*opendocument\.spreadsheet"': Prepared(Flat.SHEETS, "fods"),
}
_DECLARED_ENCODING = re.compile(r"\A(<\?xml[^>]*?)\s+encoding=\S+?(?=[\s?])")
_WORKSHEET = re.compile(rb"(?=<(?:\w+:)?Worksheet\s)")
_TABLE = re.compile(rb"<(?:\w+:)?Table\b.*</(?:\w+:)?Table>", re.DOTALL)
_IS_HIDDEN = re.compile(rb"Visible>\s*Sheet(Very)?Hidden")
_WEB_PAGE = re.compile(r"<(!doctype html|html|head|body|table|meta|div|p|br|h[1-6]|style)[\s/>]", re.IGNORECASE)
_TABLE_AFTER_TITLE = re.compile(r"[^<,;\t|]*+<(?:.*?<)??table\b", re.IGNORECASE | re.DOTALL)  # not in a CSV cell
# Other XML, JSON, a printer's PostScript or ZPL, a script, and what is encrypted.
_FOR_PROGRAMS = re.compile(r'<[?!]|<[\w:]+[^<>@]*>\s*<|\{\s*"|\[\s*[{"]|%!|#!|(~\w+\s*)?\^XA|-----BEGIN (?!PGP SIGNED)')
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ufffe\uffff]")
_ENCODED = re.compile(r"[!-+\-/-:<-{]{60,}")  # as base64 is: long, and without a space or a separator
_RARE_SIGNS = re.compile(r"[!#$%&<=>?@\[\\\]^_`{}]")
_RULE = re.compile(r"([^\w\s]|_)\1{3,}")

_SEPARATORS = "\t;|,"
_COMMA_IN_PROSE = re.compile(r", |(?<=\d),(?=\d)")
_LINES_A_PAGE = 60


def prepare_text(job: Job) -> Prepared | None:
    content = job.source.read(job.limits.office_bytes + 1)
    text = _decoded(content)
    start = text[:_SAMPLE].lstrip()
    if not start:
        raise BadDocument(Reason.EMPTY_FILE)
    is_markup = start.startswith("<")
    office = next((one for pattern, one in _OFFICE_XML.items() if is_markup and re.search(pattern, start)), None)
    is_web_page = (is_markup and _WEB_PAGE.search(start[:2000])) or _TABLE_AFTER_TITLE.match(start)
    if not (office or is_web_page) and _is_junk(start):
        return None
    check_size(len(content), job.limits)
    if office:
        xml, skipped = _without_hidden_sheets(_frozen(_DECLARED_ENCODING.sub(r"\1", text.lstrip()).encode(), office))
        job.output.write(xml)
        return replace(office, skipped=skipped)
    if is_web_page:
        return prepare_web_page(text, job)
    text = _CONTROL.sub("", text)
    lines = text.replace("\f", "\n").splitlines()
    if rows := _rows(text):
        _check_length(len(rows), job.limits)
        job.output.write(plain_odf.sheet_of(rows))
        return Prepared(Flat.SHEETS)
    _check_length(sum(1 + len(line) // plain_odf.LONGEST_LINE for line in lines), job.limits)
    job.output.write(plain_odf.pages_of(text))
    return Prepared(Flat.TEXT)


def _decoded(content: bytes) -> str:
    if encoding := next((name for mark, name in _MARKS.items() if content.startswith(mark)), None):
        return content.decode(encoding, "replace")
    if b"\0" in content[:2]:
        return content.decode("utf-16-le" if content[0] else "utf-16-be", "replace")
    content = content.rstrip(b"\0\x1a")
    try:
        return codecs.getincrementaldecoder("utf-8")().decode(content)
    except UnicodeDecodeError:
        pass
    if named := _NAMED_ENCODING.match(content):
        return charsets.decoded(content, named[1].decode())
    # The detector is misled by English around the words in question, and takes lone accents for another alphabet.
    words = b" ".join(one for one in _WORD.findall(content[:_SAMPLE]) if not one.isascii())
    best = from_bytes(words, cp_isolation=_OTHER_ALPHABETS).best() if _NOT_LATIN.search(words) else None
    return content.decode(best.encoding if best else "cp1252", "replace")


def _is_junk(sample: str) -> bool:
    """Whether it is text that nobody would read."""
    if _FOR_PROGRAMS.match(sample) or not any(map(str.isalnum, sample)):
        return True
    encoded = sum(map(len, _ENCODED.findall(_RULE.sub(" ", sample))))
    garbled = len(_CONTROL.findall(sample)) + sample.count("\ufffd") + len(re.findall("[\ue000-\uf8ff]", sample))
    signs = _RARE_SIGNS.findall(_RULE.sub(" ", sample))
    is_random = len(set(signs)) >= 14 and len(signs) > 0.05 * len(sample)
    return is_random or encoded > 0.8 * len(sample) or garbled > max(1, 0.03 * len(sample))


def _frozen(xml: bytes, office: Prepared) -> bytes:
    if office.flat is Flat.SHEETS:
        return formulas.freeze_odf(formulas.freeze_xml_2003(xml))
    return fields.freeze_odf(fields.freeze_word_xml(xml))


def _without_hidden_sheets(xml: bytes) -> tuple[bytes, tuple[Skipped, ...]]:
    """Empties the hidden sheets of Excel 2003's XML, which LibreOffice would show."""
    parts, skipped = _WORKSHEET.split(xml), []
    for number, sheet in enumerate(parts[1:], 1):
        if _IS_HIDDEN.search(sheet) and (table := _TABLE.search(sheet)):
            parts[number] = sheet[: table.start()] + sheet[table.end() :]
            skipped.append(Skipped(f"sheet {number}", Skip.HIDDEN))
    return b"".join(parts), tuple(skipped)


def _check_length(lines: int, limits: Limits) -> None:
    check_length(limits, pages=2 * lines / _LINES_A_PAGE)  # half the pages: a long text is a log or a data dump


def _rows(text: str) -> list[list[str]] | None:
    """Its cells, if most of its lines are divided by one separator."""
    if named := re.match(r"sep=(.)\r?\n", text):
        separator, text = named[1], text[named.end() :]
    else:
        lines = [line.strip(" ") for line in text[:_SAMPLE].splitlines() if line.strip()]
        divided = {one: sum(_is_divided(line, one) for line in lines) for one in _SEPARATORS}
        separator = max(divided, key=lambda one: divided[one] * (1 if one == "," else 1.5))
        is_one_row = len(lines) == divided[separator] == 1 and lines[0].count(separator) > 1
        if divided[separator] < max(2, len(lines) / 2) and not is_one_row:
            return _spaced_rows(text)
    try:  # strictly, or one stray quotation mark would swallow the rows after it
        return list(csv.reader(StringIO(text.replace("\f", ""), newline=""), delimiter=separator, strict=True))
    except (csv.Error, ValueError):
        return None


def _spaced_rows(text: str) -> list[list[str]] | None:
    """A comma and a space divide cells only if all lines have as many, which those of a letter do not."""
    rows = [line.split(", ") for line in text.splitlines() if line.strip()]
    return rows if len(rows) > 1 and len(set(map(len, rows))) == 1 and len(rows[0]) > 2 else None


def _is_divided(line: str, separator: str) -> bool:
    if separator == "," and " " in line:
        line = _COMMA_IN_PROSE.sub("", line)
    return separator in line.lstrip()
