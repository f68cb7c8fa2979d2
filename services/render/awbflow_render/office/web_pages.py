"""Prepares HTML, which many systems export under the name .xls or .doc.

It is written out again with only its visible text and plain tags, so that it links to nothing.
"""

import re
from html import escape
from html.parser import HTMLParser
from typing import NamedTuple

from awbflow.domain.containers import Skip, Skipped
from awbflow.infra.sandbox.job import Job
from awbflow_render.office import plain_odf
from awbflow_render.office.formats import Flat, Prepared, check_length
from awbflow_render.office.web_tables import rows_of

_KEPT = {
    *("table", "tr", "td", "th", "caption", "p", "div", "br", "hr", "pre", "center", "ul", "ol", "li", "dt", "dd"),
    *("b", "strong", "i", "em", "u", "s", "strike", "del", "sub", "sup", "h1", "h2", "h3", "h4", "h5", "h6"),
}
_NO_CONTENT = {"script", "style", "title", "xml", "template", "svg"}
_NO_END = {"br", "hr", "img", "meta", "link", "input", "col", "base", "area", "embed", "source", "wbr", "frame"}
_ENDED_BY = {"td": ("td", "th"), "th": ("td", "th"), "tr": ("tr",), "p": ("p",), "li": ("li",)}
_ATTRIBUTES = ("colspan", "rowspan", "align", "border")
_RULE = re.compile(r"([^{}]{1,500})\{([^{}]*)\}")
_OTHER_MEDIA = re.compile(r"@media[^{}]*\{(?:[^{}]*\{[^{}]*\})*[^{}]*\}|/\*.*?\*/|<!--|-->", re.DOTALL)
_UNSEEN = re.compile(r"display:none|visibility:(hidden|collapse)|(font-size|opacity):0(?![.\d])|mso-hide:all")
_WHITE = r"(?:white|#fff(?:fff)?|rgb\(255,255,255\))(?!\w)"
_WHITE_TEXT, _SHADED = re.compile(rf"(?<![\w-])color:{_WHITE}"), re.compile(rf"background(-color)?:(?!{_WHITE})")
_GARBLED_NUMBER = re.compile(r"\s*(#+|\d[.,]?\d*E\+\d+)\s*")
_PICTURE = re.compile(r"data:image/(png|jpeg|gif);base64,[\w+/=\s]+")
_DEEPEST = 200
_HEAD = '<!DOCTYPE html><html><head><meta http-equiv="content-type" content="text/html; charset=utf-8"></head><body>'


class _Tag(NamedTuple):
    tag: str
    is_unseen: bool
    is_white: bool
    is_shaded: bool
    written_as: str = ""
    number: str = ""
    """The whole value, which Excel gives beside a cell's text."""


def prepare_web_page(html: str, job: Job) -> Prepared:
    check_length(job.limits, lines=html.lower().count("<tr"))
    page = _Page()
    page.feed(html)
    page.close()
    body, skipped = "".join(page.written), tuple(page.skipped)
    if rows := rows_of(body):
        job.output.write(plain_odf.sheet_of(rows))
        return Prepared(Flat.SHEETS, skipped=skipped)
    job.output.write(f"{_HEAD}{body}</body></html>".encode(errors="replace"))
    return Prepared(Flat.TEXT, "doc", skipped)  # under that suffix it gets pages, and not one long screen


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.written: list[str] = []
        self.skipped: dict[Skipped, None] = {}
        self._rules: dict[str, str] = {}
        self._open = [_Tag("", is_unseen=False, is_white=False, is_shaded=False)]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._end_implied(tag)
        given, outer = {name: value or "" for name, value in attrs}, self._open[-1]
        style = self._style_of(tag, given)
        is_unseen = outer.is_unseen or tag in _NO_CONTENT or "hidden" in given or bool(_UNSEEN.search(style))
        is_white = bool(_WHITE_TEXT.search(style)) or (outer.is_white and not re.search(r"(?<![\w-])color:", style))
        is_shaded = outer.is_shaded or bool(_SHADED.search(style))
        name = "s" if "line-through" in style and tag not in _KEPT else tag
        if tag == "img" and not is_unseen:
            self._add_picture(given.get("src", ""))
        elif tag == "input" and not is_unseen and given.get("type", "text") == "text":
            self.written.append(escape(given.get("value", "")))
        elif name in _KEPT and not is_unseen:
            kept = "".join(f' {one}="{given[one]}"' for one in _ATTRIBUTES if given.get(one, "").isalnum())
            self.written.append(f"<{name}{kept}>")
        if tag not in _NO_END and len(self._open) < _DEEPEST:
            self._open.append(_Tag(tag, is_unseen, is_white, is_shaded, name, given.get("x:num") or outer.number))

    def handle_endtag(self, tag: str) -> None:
        if any(one.tag == tag for one in self._open):
            while True:
                ended = self._open.pop()
                if ended.written_as in _KEPT and not ended.is_unseen:
                    self.written.append(f"</{ended.written_as}>")
                if ended.tag == tag:
                    return

    def handle_data(self, data: str) -> None:
        inner = self._open[-1]
        if inner.tag == "style":
            for selectors, style in _RULE.findall(_OTHER_MEDIA.sub("", data)):
                for selector in map(str.strip, selectors.lower().split(",")):
                    self._rules[selector] = f"{self._rules.get(selector, '')};{style}"
        elif not (inner.is_unseen or (inner.is_white and not inner.is_shaded)):
            self.written.append(escape(inner.number if inner.number and _GARBLED_NUMBER.fullmatch(data) else data))
        elif data.strip() and not any(one.tag in _NO_CONTENT for one in self._open):
            self.skipped[Skipped("text", Skip.HIDDEN)] = None

    def _end_implied(self, tag: str) -> None:
        """Ends the cell, row or paragraph whose end tag was left out."""
        for one in reversed(self._open):
            if one.tag in _ENDED_BY.get(tag, ()):
                self.handle_endtag(one.tag)
            if one.tag in ("table", "ul", "ol", *_ENDED_BY.get(tag, ())):
                return

    def _style_of(self, tag: str, given: dict[str, str]) -> str:
        names = [*(f".{one}" for one in given.get("class", "").lower().split()), f"#{given.get('id', '').lower()}"]
        rules = [self._rules.get(one, "") for one in (tag, *names, *(tag + name for name in names))]
        old = (f"{name}:{given[one]}" for one, name in (("color", "color"), ("bgcolor", "background")) if one in given)
        return "".join(";".join((*rules, *old, given.get("style", ""))).lower().split())

    def _add_picture(self, source: str) -> None:
        if _PICTURE.fullmatch(source):
            self.written.append(f'<img src="{source}">')
        else:
            self.skipped[Skipped("picture", Skip.LINKED_FILE)] = None
