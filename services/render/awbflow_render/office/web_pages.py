"""Prepares HTML, which many systems export under the name .xls or .doc.

It is written out again with only its visible text and plain tags, so that it links to nothing.
"""

import re
from collections.abc import Iterator
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from awbflow.domain.containers import Skip, Skipped
from awbflow.infra.sandbox.job import Job
from awbflow_render.html_styles import NO_CONTENT, Look, Styles
from awbflow_render.office import plain_odf
from awbflow_render.office.formats import Flat, Prepared, check_length
from awbflow_render.office.web_tables import rows_of

_KEPT = {
    *("table", "tr", "td", "th", "caption", "p", "div", "br", "hr", "pre", "center", "ul", "ol", "li", "dt", "dd"),
    *("b", "strong", "i", "em", "u", "sub", "sup", "h1", "h2", "h3", "h4", "h5", "h6"),
}
_ATTRIBUTES = ("colspan", "rowspan", "align", "border")
_GARBLED_NUMBER = re.compile(r"\s*(#+|\d[.,]?\d*E\+\d+)\s*")
_PICTURE = re.compile(r"data:image/(png|jpeg|gif);base64,[\w+/=\s]+")
_HEAD = '<!DOCTYPE html><html><head><meta http-equiv="content-type" content="text/html; charset=utf-8"></head><body>'
_HIDDEN, _LINKED = Skipped("text", Skip.HIDDEN), Skipped("picture", Skip.LINKED_FILE)


def prepare_web_page(html: str, job: Job) -> Prepared:
    check_length(job.limits, lines=html.lower().count("<tr"))
    parts = list(_parts_of(LexborHTMLParser(html.encode(errors="replace").decode())))
    body = "".join(one for one in parts if isinstance(one, str))
    skipped = tuple(dict.fromkeys(one for one in parts if isinstance(one, Skipped)))
    if rows := rows_of(body):
        job.output.write(plain_odf.sheet_of(rows))
        return Prepared(Flat.SHEETS, skipped=skipped)
    job.output.write(f"{_HEAD}{body}</body></html>".encode())
    return Prepared(Flat.TEXT, "doc", skipped)  # under that suffix it gets pages, and not one long screen


def _parts_of(tree: LexborHTMLParser) -> Iterator[str | Skipped]:
    """The markup to print, and what is left out. Without recursion, since tags that are never ended nest deeply."""
    styles = Styles(tree)
    # Each node or end tag, the look around it, and the whole value that Excel gives beside a cell's text.
    ahead: list[tuple[LexborNode | str, Look, str]] = [(tree.root or "", Look(), "")]
    while ahead:
        node, around, number = ahead.pop()
        if isinstance(node, str):
            yield node
        elif node.tag == "-text":
            text = node.text_content or ""
            yield _written(number if number and _GARBLED_NUMBER.fullmatch(text) else text, around)
        elif node.tag in NO_CONTENT:
            continue
        elif look := styles.look_of(node, around):
            yield _start_of(node, look)
            if node.tag in _KEPT - {"br", "hr"}:
                ahead.append((f"</{node.tag}>", look, ""))
            number = node.attributes.get("x:num") or number
            ahead += reversed([(one, look, number) for one in node.iter(include_text=True)])
        elif node.text().strip():
            yield _HIDDEN


def _start_of(node: LexborNode, look: Look) -> str | Skipped:
    given = {name: value or "" for name, value in node.attributes.items()}
    if node.tag == "img":
        return f'<img src="{given["src"]}">' if _PICTURE.fullmatch(given.get("src", "")) else _LINKED
    if node.tag == "input" and given.get("type", "text") == "text":
        return _written(given.get("value", ""), look)
    kept = "".join(f' {one}="{given[one]}"' for one in _ATTRIBUTES if given.get(one, "").isalnum())
    return f"<{node.tag}{kept}>" if node.tag in _KEPT else ""


def _written(text: str, look: Look) -> str | Skipped:
    if not text.strip():
        return text
    if look.is_faint:
        return _HIDDEN
    return f"<s>{escape(text)}</s>" if look.is_struck else escape(text)
