"""Writes rows or lines of text as flat OpenDocument, in which nothing is taken for a number or a formula."""

import re
from html import escape

from awbflow_render.office import odf

LONGEST_LINE = 132
_USUAL_LINE = 86  # that fits the page at 10 points
_TEXT_STYLES = """<office:automatic-styles>
<style:page-layout style:name="page"><style:page-layout-properties fo:page-width="8.5in" fo:page-height="11in"
 fo:margin-top="0.6in" fo:margin-bottom="0.6in" fo:margin-left="0.6in" fo:margin-right="0.6in"/></style:page-layout>
<style:style style:name="line" style:family="paragraph">{font}</style:style>
<style:style style:name="top" style:family="paragraph"><style:paragraph-properties fo:break-before="page"/>{font}
</style:style></office:automatic-styles>
<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="page"/></office:master-styles>"""
_SHEET_STYLES = """<office:automatic-styles><style:style style:name="cell" style:family="table-cell">
<style:table-cell-properties style:vertical-align="top"/></style:style></office:automatic-styles>
<office:master-styles/>"""
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def sheet_of(rows: list[list[str]]) -> bytes:
    body = "".join(f"<table:table-row>{''.join(map(_cell, row or ['']))}</table:table-row>" for row in rows)
    return odf.new_document("spreadsheet", _SHEET_STYLES, f'<table:table table:name="Sheet">{body}</table:table>')


def pages_of(text: str) -> bytes:
    """In a fixed-width font, which is made smaller if that keeps a report's columns in line."""
    widest = max(len(line.expandtabs().rstrip()) for line in text.splitlines())
    size = 10 * _USUAL_LINE / widest if _USUAL_LINE < widest <= LONGEST_LINE else 10
    font = f'<style:text-properties fo:font-family="Liberation Mono" fo:font-size="{size - 0.05:.1f}pt"/>'
    body = (
        f'<text:p text:style-name="{"top" if page and not number else "line"}">{_escaped(line)}</text:p>'
        for page, part in enumerate(filter(str.strip, text.split("\f")))
        for number, line in enumerate(part.rstrip().splitlines())
    )
    return odf.new_document("text", _TEXT_STYLES.format(font=font), "".join(body))


def _cell(text: str) -> str:
    paragraphs = "".join(f"<text:p>{_escaped(line)}</text:p>" for line in text.strip().splitlines())
    return f'<table:table-cell table:style-name="cell" office:value-type="string">{paragraphs}</table:table-cell>'


def _escaped(line: str) -> str:
    line = escape(_NOT_IN_XML.sub("", line).expandtabs().rstrip(), quote=False)
    return re.sub(r"^ +| {2,}", lambda spaces: f'<text:s text:c="{len(spaces[0])}"/>', line)
