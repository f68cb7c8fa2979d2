"""Reads an HTML body into lines. Of the sender's markup only emphasis, tables and the places of pictures are kept."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from html import escape
from itertools import takewhile

from selectolax.lexbor import LexborHTMLParser, LexborNode

from awbflow_render.containers.body.lines import MOST_CHARACTERS, PICTURE, TOO_LONG, Line, Placed, of_plain, printable
from awbflow_render.html_styles import NO_CONTENT, Look, Styles

_PARAGRAPHS = {"p", "hr", "table", "pre", "ul", "ol", "h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = {*_PARAGRAPHS, "div", "li", "tr", "dt", "dd", "blockquote", "section", "article", "center", "address"}
_EMPHASIS = {"b": "b", "strong": "b", "th": "b", "h1": "b", "h2": "b", "h3": "b", "i": "i", "em": "i", "u": "u"}
_QUOTE = re.compile(r"gmail_quote|gmail_attr|yahoo_quoted|protonmail_quote|moz-forward-container")
_THREAD_FOLLOWS = re.compile(r"divRplyFwdMsg|OLK_SRC_BODY_SECTION|mail-editor-reference-message")
_LONG_WORD = re.compile(r"[!-~]{40}(?=[!-~])")
_MOST_SPANNED, _LONGEST_CELL, _MOST_NODES = 50, 1500, 100_000
_LEAST_COLOUR = 60


@dataclass(frozen=True)
class _Look:
    """What an element of a mail takes over from those around it."""

    style: Look = field(default_factory=Look)
    emphasis: frozenset[str] = frozenset()
    is_link: bool = False
    is_quoted: bool = False

    @property
    def hue(self) -> str:
        ink = self.style.ink
        return "grey" if max(ink) - min(ink) < _LEAST_COLOUR else ("red", "green", "blue")[ink.index(max(ink))]

    @property
    def is_highlighted(self) -> bool:
        """Whether it is in red or on yellow, as answers within a quoted mail are."""
        (red, green, blue), (*warm, cold) = self.style.ink, self.style.background or (0, 0, 0)
        return red > 2 * max(green, blue, 75) or min(warm) > 2 * max(cold, 100)


def of_html(body: str) -> list[Line]:
    tree = LexborHTMLParser(body.encode(errors="replace").decode())
    reader = _Reader(Styles(tree), Counter())
    try:
        lines = reader.lines_of(tree.root, _Look()) if tree.root else []
        return [*lines, TOO_LONG] if reader.is_full else lines
    except RecursionError:  # shown, but what is hidden or quoted in it is unknown
        tree.strip_tags(["style", "script"])
        return [replace(one, deciding="") for one in of_plain(tree.text(separator="\n"))]


class _Reader:
    def __init__(self, styles: Styles, read: Counter[str]) -> None:
        self._styles, self._so_far = styles, read
        self._lines: list[Line] = []
        self._pieces: list[Line] = []

    @property
    def is_full(self) -> bool:
        return self._so_far["characters"] > MOST_CHARACTERS or self._so_far["nodes"] > _MOST_NODES

    def lines_of(self, node: LexborNode, look: _Look) -> list[Line]:
        self._read(node, look)
        self._end_line()
        return self._lines

    def _read(self, node: LexborNode, around: _Look) -> None:
        if self.is_full:
            return
        self._so_far["nodes"] += 1
        if (tag := node.tag or "") == "-text":
            self._so_far["characters"] += len(words := node.text_content or "")
            self._write(printable(words[:MOST_CHARACTERS]), around)
            return
        if tag in NO_CONTENT or (look := self._look_of(node, around)) is None:
            return
        given = node.attributes
        if _THREAD_FOLLOWS.search(given.get("id") or ""):
            self._end_line()
            self._lines.append(Line(starts_thread=True))
        if tag == "br":
            self._end_line(even_if_empty=True)
        elif tag == "img":
            width = re.fullmatch(r"(\d{1,5})(?:px)?", given.get("width") or "")
            source, label = (given.get("src") or "").strip(), given.get("alt") or ""
            placed = Placed(source, label, look.is_link, int(width[1]) if width else None)
            self._pieces.append(Line(markup=PICTURE, pictures=(placed,), is_quoted=look.is_quoted))
        else:
            # Outlook writes each line as a paragraph without margins.
            is_paragraph = tag in _PARAGRAPHS and not (given.get("class") or "").lower().startswith("mso")
            self._break(tag, is_paragraph=is_paragraph)
            if tag == "table" and _is_data(rows := _rows_of(node)):
                self._read_table(node, rows, look)
            else:
                self._read_children(node, look)
            self._break(tag, is_paragraph=is_paragraph)

    def _read_children(self, node: LexborNode, look: _Look) -> None:
        if node.tag == "li":
            self._write("• ", look)
        # Gmail puts answers between the quotations, inside the element that holds the thread.
        has_answers = node.tag != "blockquote" and _is_quote(node) and not self._is_within_a_quote(node)
        for child in node.iter(include_text=True):
            self._read(child, look)
            if has_answers and child.tag == "blockquote" and "forwarded" not in node.text()[:60].lower():
                look, has_answers = replace(look, is_quoted=False), False

    @staticmethod
    def _is_within_a_quote(node: LexborNode) -> bool:
        outer = node.parent
        while outer and outer.tag != "blockquote":
            outer = outer.parent
        return outer is not None

    def _read_table(self, table: LexborNode, rows: list[LexborNode], look: _Look) -> None:
        for caption in (one for one in table.iter() if one.tag == "caption"):
            self._read(caption, look)
            self._end_line()
        for row in takewhile(lambda _: not self.is_full, rows):
            group = look if row.parent is None else self._look_of(row.parent, look)
            if group and (row_look := self._look_of(row, group)):
                cells = [self._cell(one, row_look) for one in _cells_of(row) if self._look_of(one, row_look)]
                self._lines.append(replace(_joined(cells, "\t", ""), is_row=True, is_quoted=look.is_quoted))

    def _cell(self, node: LexborNode, look: _Look) -> Line:
        cell = _joined(
            [one for one in _Reader(self._styles, self._so_far).lines_of(node, look) if one.markup], " ", "<br>"
        )
        spans = ((name, node.attributes.get(name) or "") for name in ("colspan", "rowspan"))
        spanned = (f' {name}="{min(int(n), _MOST_SPANNED)}"' for name, n in spans if re.fullmatch("[1-9][0-9]?", n))
        return replace(cell, markup=f"<td{''.join(spanned)}>{cell.markup}</td>")

    def _look_of(self, node: LexborNode, around: _Look) -> _Look | None:
        """None if it is not shown."""
        if (style := self._styles.look_of(node, around.style)) is None:
            return None
        emphasis = _EMPHASIS.get(node.tag or ""), "b" if style.is_bold else None, "s" if style.is_struck else None
        is_link = around.is_link or (node.tag == "a" and "href" in node.attributes)
        return _Look(style, around.emphasis.union(filter(None, emphasis)), is_link, around.is_quoted or _is_quote(node))

    def _write(self, words: str, look: _Look) -> None:
        first, *more = words.split("\n") if look.style.keeps_spaces else [re.sub(r"[ \t\r\n\f]+", " ", words)]
        is_struck = "s" in look.emphasis and bool(first.strip())
        if self._pieces or first.strip(" "):
            markup = _LONG_WORD.sub("\\g<0>\u200b", first) if not look.style.keeps_spaces else first.expandtabs()
            markup = f'<tt class="spaced">{escape(markup)}</tt>' if look.style.keeps_spaces else escape(markup)
            for tag in sorted(look.emphasis | ({"b"} if look.is_highlighted else set())):
                markup = f"<{tag}>{markup}</{tag}>"
            text, deciding = f"[struck out: {first}]" if is_struck else first, first
            deciding = " " if is_struck or look.style.is_faint else deciding
            piece = Line(text, deciding, markup, is_quoted=look.is_quoted)
            if first.strip() and not look.is_link:
                piece = replace(piece, is_highlighted=look.is_highlighted, inks=frozenset({look.hue}))
            self._pieces.append(piece)
        for line in more:
            self._end_line(even_if_empty=True)
            self._write(line, look)

    def _break(self, tag: str, *, is_paragraph: bool) -> None:
        if tag in _BLOCKS:
            self._end_line()
        elif tag in ("td", "th") and self._pieces:
            self._pieces.append(Line(" ", " ", " ", is_quoted=self._pieces[-1].is_quoted))
        if is_paragraph and self._lines and self._lines[-1].markup:
            self._lines.append(Line())

    def _end_line(self, *, even_if_empty: bool = False) -> None:
        if self._pieces or even_if_empty:
            line = _joined(self._pieces, "", "")
            text, deciding = " ".join(line.text.split()), " ".join(line.deciding.split())
            self._lines.append(replace(line, text=text, deciding=deciding) if text or line.pictures else Line())
        self._pieces = []


def _joined(parts: list[Line], between: str, between_markup: str) -> Line:
    return Line(
        between.join(one.text for one in parts),
        between.join(one.deciding for one in parts),
        between_markup.join(one.markup for one in parts),
        tuple(picture for one in parts for picture in one.pictures),
        is_quoted=all(one.is_quoted for one in parts),
        is_highlighted=any(one.is_highlighted for one in parts),
        inks=frozenset(ink for one in parts for ink in one.inks),
    )


def _is_quote(node: LexborNode) -> bool:
    given = node.attributes
    if node.tag == "blockquote":  # Gmail also indents with one, and takes its border away
        return "border:none" not in _squeezed(given.get("style") or "") or "gmail_quote" in (given.get("class") or "")
    return bool(_QUOTE.search(f"{given.get('id')} {given.get('class')}"))


def _rows_of(table: LexborNode) -> list[LexborNode]:
    return [row for group in table.iter() for row in group.iter() if row.tag == "tr"]


def _cells_of(row: LexborNode) -> list[LexborNode]:
    return [one for one in row.iter() if one.tag in ("td", "th")]


def _is_data(rows: list[LexborNode]) -> bool:
    """Whether these rows are a table to the reader, and not only a means of laying the mail out."""
    cells = [_cells_of(row) for row in rows]
    if any(cell.css_first("table, blockquote") for row in cells for cell in row):
        return False
    lengths = [[len(cell.text(strip=True)) for cell in row] for row in cells]
    return sum(sum(map(bool, row)) > 1 for row in lengths) > 1 and max(map(max, filter(None, lengths))) < _LONGEST_CELL


def _squeezed(style: str) -> str:
    return "".join(style.split()).lower()
