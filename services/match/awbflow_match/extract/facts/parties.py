"""Finds whom a page names: under or beside a caption, and else by a legal form or the shape of an address."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from awbflow.domain.layout import Frame
from awbflow.domain.reading import TEXT
from awbflow_match import address_shapes
from awbflow_match.address_shapes import Shape, shape_of
from awbflow_match.extract.facts.addresses import MOST_NAMES, is_whole, name_and_address, split_name
from awbflow_match.extract.facts.form import Form, Known
from awbflow_match.extract.facts.form_words import SHORT_CAPTIONS, Field, Meaning
from awbflow_match.extract.facts.sheets import Row
from awbflow_match.extract.phrases import capitals
from awbflow_match.page_facts import Party, Role

_SHORT_ROLES = {word: role for role, some in SHORT_CAPTIONS.items() for word in some}
_SHORT_CAPTION = re.compile(rf"({'|'.join(_SHORT_ROLES)})(?: ?[:*]|$|(?<=FROM) )|(T ?[O0]|T[Q9]|[1I7]O)(?: ?:|$| )")
"""A label's small "to" is often misread."""
_CAPTION_GOES_ON = re.compile(r"[ .]*(?:[(*][^()*:]*(?:[)*]|$)|/[^:/]*)")
_ANY_CAPTION = re.compile(r"(?:[^\d:]|(?<=[A-Z])\d(?=[A-Z])){2,40}: ?|\w{4,}(?:: ?|\* (?=\w))")
"""The spotter reads many a colon as a sign that it does not know."""
_INITIAL = re.compile(r"\S \w{4,} \w")
_PHONE_OR_MAIL = re.compile(r"[\d\W]{7,}$(?<!^\d{5}-\d{4})(?<!^\d{3}-\d{4})|\S+@\S+|\S+\.(?:COM|NET|ORG)\b")
_NEXT_TO, _BESIDE, _FIRST_GAP, _LINE_GAP, _WIDE_GAP, _ALIGNED = 2.5, 18, 2.2, 1.3, 3.5, 1.2
"""In heights of the writing."""
_LARGE, _LOGO = 1.35, 4.5
_MOST_ROWS, _MOST_PARTIES = 12, 60


class _Written(NamedTuple):
    """What a row adds to a block."""

    row: Row
    text: str


class Parties:
    def __init__(self, form: Form) -> None:
        self._form, self._sheet = form, form.sheet
        self.found: list[Party] = []
        self._places: list[Frame] = []
        self.rows: set[Row] = set()
        """Those that belong to a party."""
        self._captions = {row: captions for row in form.worded if (captions := self._captions_in(row))}
        for row, captions in self._captions.items():
            for caption, end in zip(captions, [*(one.start for one in captions[1:]), len(row.plain)], strict=True):
                if len(self.found) < _MOST_PARTIES:
                    self._read_captioned(row, caption, end)
        for row in form.worded:
            if row not in self.rows and len(self.found) < _MOST_PARTIES:
                self._read_uncaptioned(row)

    def give_roles_by_place(self, *, is_label: bool) -> None:
        """A carrier's paper has its sender first, then its receiver, and on a waybill the agents below them."""
        roles = [party.role for party in self.found]
        unknown = [at for at, role in enumerate(roles) if role is Role.UNKNOWN]
        if Role.CONSIGNEE in roles:
            receiver = self._places[roles.index(Role.CONSIGNEE)]
            for at in unknown:
                if not is_label and self._places[at].top > receiver.bottom:
                    roles[at] = Role.AGENT
                elif Role.SHIPPER not in roles:
                    roles[at] = Role.SHIPPER
        elif is_label and roles in ([Role.UNKNOWN] * 2, [Role.SHIPPER, Role.UNKNOWN]):
            roles = [Role.SHIPPER, Role.CONSIGNEE]
        self.found = [replace(party, role=role) for party, role in zip(self.found, roles, strict=True)]

    def _captions_in(self, row: Row) -> list[Known]:
        """A row's captions of parties, each with all its words, as in "Sold to / Importer (if different):"."""
        plain, known, opening = row.plain, self._form.known.get(row, []), self._form.opening(row)
        captions: list[Known] = []
        if not opening and (short := _SHORT_CAPTION.match(plain)):
            captions.append(
                Known(0, max(short.end(1), short.end(2)), Meaning(role=_SHORT_ROLES[short[1] or "TO"], is_weak=True))
            )
        for one in known:
            last = captions[-1] if captions else None
            if (
                last
                and not re.search(r"[\w:]{3}|:", plain[last.end : one.start])
                and _adds_to_caption(plain, last, one)
            ):
                captions[-1] = last._replace(end=one.end)
            elif one.meaning.role and (one == opening or re.match(r"[^\d,:]{0,16}:", plain[one.end :])):
                is_another = not last or re.search(r":.*\w", plain[last.end : one.start])
                captions += [one] if is_another else []
            elif one.meaning.role and not last and one.end == len(plain) and self._form.is_short_caption(row, one, 4):
                captions.append(one._replace(meaning=Meaning(role=one.meaning.role, is_weak=True)))
        return captions

    def _read_captioned(self, row: Row, caption: Known, end: int) -> None:
        role, start = caption.meaning.role, caption.end
        assert role
        while not row.plain.startswith("* ", start) and (more := _CAPTION_GOES_ON.match(row.plain, start, end)):
            start = more.end()
        rest = row.plain[start:end]
        if any(
            one.start >= start and not row.plain[start : one.start].strip() for one in self._form.known.get(row, ())
        ) or re.match(r" ?(?:N[OR]\b|# ?\d|ID\b|CODE\b)", rest):
            return  # the shipper's reference, account or signature
        mark = re.match(r"[*;]|[^\d,:]{0,30}:", rest)
        start += mark.end() if mark else 0
        text = row.text[start : min(end, self._contact_start(row, start))].lstrip(" .-_#*").rstrip(" -_,")
        is_trusted = not caption.meaning.is_weak and (bool(mark) or not text)
        blocks = [[_Written(row, text), *self._lines_after(row, start, text)]] if text else list(self._blocks_by(row))
        # A bare caption may be a tick box's or a column's, with something else beside or under it.
        named = [block for block in blocks if is_trusted and (mark or not row.frame.shares_row(block[0].row.frame))]
        if any(self._add(role, block, must_be_whole=True) for block in blocks) or any(
            self._add(role, block, must_be_whole=False) for block in named
        ):
            self.rows.add(row)

    def _blocks_by(self, caption: Row) -> Iterator[list[_Written]]:
        sheet, here = self._sheet, caption.frame
        beside = sheet.after(caption, _BESIDE)
        if beside and not beside.plain.strip(": "):
            beside = sheet.after(beside, _BESIDE)
        below = sheet.under(here._replace(right=here.right + here.height), _FIRST_GAP)
        is_next_to = beside is not None and beside.frame.left - here.right < _NEXT_TO * here.height
        for first in (beside, below) if is_next_to else (below, beside):
            is_goods = first and sheet.is_in_table(first) and not address_shapes.is_firm(first.plain)
            if first and not is_goods and (block := self._block_from(first)):
                yield block

    def _lines_after(self, row: Row, start: int, text: str) -> list[_Written]:
        """The rest of an address that starts on its caption's row. It is set under the name, or under the caption."""
        here = row.frame
        of_name = here._replace(left=row.x_of(start) - 2 * here.height)
        below = self._sheet.under(of_name, _LINE_GAP) or self._sheet.under(here, _LINE_GAP)
        if not below or below.frame.left < here.left - _ALIGNED * here.height or shape_of(capitals(text)) & Shape.TOWN:
            return []
        return self._block_from(below)

    def _block_from(self, first: Row) -> list[_Written]:
        """The lines of the block that starts at a row, without its phone and tax numbers."""
        block: list[_Written] = []
        row: Row | None = first
        seen = Shape.NONE
        for _ in range(_MOST_ROWS):
            if row is None or row in self.rows or (written := self._written(row)) is None:
                break
            if written.text:
                plain = capitals(written.text)
                shape = shape_of(plain)
                if _is_past_address(plain, shape, seen):
                    break
                block.append(written)
                if seen & Shape.TOWN and not shape & (Shape.STREET | Shape.TOWN | Shape.NUMBERED):
                    break  # the country
                seen |= shape if len(block) > 1 else shape & ~Shape.COUNTRY
            row = self._next_line(row)
        return block

    def _next_line(self, row: Row) -> Row | None:
        here = row.frame
        below = self._sheet.under(here, _WIDE_GAP)
        if not below:
            return None
        is_aligned = _are_aligned(here._replace(left=here.left + self._logo_width(row)), below.frame)
        if not (is_aligned or _is_indented_by_logo(row, below)):
            return None
        may_be_title = below.size > _LARGE * self._sheet.usual_size
        is_near = below.frame.top - here.bottom < _LINE_GAP / (1 + may_be_title) * min(here.height, below.size)
        is_missed = shape_of(below.plain) & (Shape.TOWN | Shape.STREET) and not shape_of(row.plain) & Shape.TOWN
        return below if is_near or is_missed else None

    def _logo_width(self, row: Row) -> float:
        """That of a large initial before a letterhead's name, which OCR takes for its first word."""
        is_large = row.line.reader != TEXT and row.size > _LARGE * self._sheet.usual_size
        return 1.5 * row.size if is_large and _INITIAL.match(row.plain) else 0

    def _written(self, row: Row) -> _Written | None:
        """What a row adds to an address. It is empty for a phone number, and None for what ends the address."""
        plain, opening = row.plain, self._form.opening(row)
        if row in self._captions and not _is_name_or_street(plain, self._captions[row][0]):
            return None
        if opening and opening.meaning.field is Field.ADDRESS and (caption := _ANY_CAPTION.match(plain)):
            beside = None if caption.end() < len(plain) else self._sheet.after(row, _BESIDE / 2)
            if beside and beside not in self._form.known and ":" not in beside.plain:
                return _Written(beside, beside.text)
            return _Written(row, row.text[caption.end() :])
        if opening and not opening.meaning.role and not _is_name_or_street(plain, opening):
            if opening.meaning.field is Field.CONTACT:
                return _Written(row, "")
            if opening.meaning.field is not Field.ADDRESS and not self._is_name_over_street(row, opening):
                return None
        if len(plain) > address_shapes.LONGEST_LINE:
            return None
        if _PHONE_OR_MAIL.match(plain):
            return _Written(row, "")
        if _caption_of(plain) or (address_shapes.is_sentence(plain) and not shape_of(plain)):
            return None
        return _Written(row, row.text[bool(self._logo_width(row)) : self._contact_start(row, 0)].strip(" ,:"))

    def _is_name_over_street(self, row: Row, opening: Known) -> bool:
        """Whether it only starts like a caption, as "Data Dynamics" does."""
        has_more = not opening.meaning.kind and row.plain[opening.end :].replace(" ", "").isalpha()
        below = self._next_line(row) if has_more else None
        return below is not None and bool(shape_of(below.plain) & (Shape.STREET | Shape.NUMBERED))

    def _contact_start(self, row: Row, start: int) -> int:
        """Where a phone number or the like follows a name or an address on its row."""
        later = (
            one for one in self._form.known.get(row, ()) if one.start > start and one.meaning.field is Field.CONTACT
        )
        return next((one.start for one in later if re.match(r"\W*[\d:]", row.plain[one.end :])), len(row.plain))

    def _read_uncaptioned(self, row: Row) -> None:
        plain, written = row.plain, self._written(row)
        caption = _caption_of(plain)
        start = caption.end() if caption else 0
        name, more = split_name(text := row.text[start:])
        is_firm = address_shapes.is_firm(capitals(name))
        is_located = shape_of(plain[start:]) & (Shape.STREET | Shape.TOWN)
        may_head_address = caption and text and row not in self._form.known
        if not (is_firm or is_located or may_head_address) or (not is_firm and self._sheet.is_in_table(row)):
            return
        if caption or (is_firm and written is None):
            self._add(Role.UNKNOWN, [_Written(row, text), *self._lines_after(row, start, text)], must_be_whole=True)
            return
        top = self._top_of(row)
        is_under_firm = address_shapes.firm_rank(top.plain) > address_shapes.firm_rank(capitals(name))
        for first in (row, top) if is_firm or (more and not is_under_firm) else (top,):
            if self._add(Role.UNKNOWN, self._block_from(first), must_be_whole=True):
                return

    def _top_of(self, row: Row) -> Row:
        for step in range(MOST_NAMES):
            over = self._sheet.above(row.frame, _LINE_GAP if step else _WIDE_GAP)
            if not over or over in self.rows or not self._written(over):
                break
            if not (_are_aligned(over.frame, row.frame) or _is_indented_by_logo(over, row)):
                break
            row = over
        return row

    def _add(self, role: Role, block: Sequence[_Written], *, must_be_whole: bool) -> bool:
        """Adds a block's party. If it `must_be_whole`, it needs a legal form or an address."""
        if not (split := name_and_address([one.text for one in block], is_captioned=role is not Role.UNKNOWN)):
            return False
        name, address = split
        if must_be_whole and not is_whole(name, address, is_captioned=role is not Role.UNKNOWN):
            return False
        if role is Role.UNKNOWN and address_shapes.is_agent(capitals(name)):
            role = Role.AGENT
        self.found.append(Party(role, name, address))
        self._places.append(block[0].row.frame)
        self.rows.update(one.row for one in block)
        return True


def _adds_to_caption(plain: str, caption: Known, more: Known) -> bool:
    is_caption_word = more.meaning.role or more.meaning.field is Field.ADDRESS
    return bool(is_caption_word) and not re.match(r" ?[A-Z]{3}", plain[more.end :]) and more.start >= caption.end


def _is_name_or_street(plain: str, opening: Known) -> bool:
    """Whether a row only starts like a caption, as "Total Marine Ltd" and "Suite 4" do."""
    if _caption_of(plain) or opening.end == len(plain):
        return False
    is_street = shape_of(plain) & Shape.STREET and not opening.meaning.role and plain.isascii()
    return bool(is_street) or (
        address_shapes.firm_rank(plain) > 1 and (not opening.meaning.role or opening.meaning.is_weak)
    )


def _is_indented_by_logo(name: Row, below: Row) -> bool:
    """Whether an address starts under a firm's name, whose box OCR has drawn around the logo before it too."""
    is_indented = name.line.reader != TEXT and 0 < below.frame.left - name.frame.left < _LOGO * name.size
    return is_indented and address_shapes.firm_rank(name.plain) > 1 and bool(shape_of(below.plain) & Shape.STREET)


def _are_aligned(one: Frame, other: Frame) -> bool:
    left, right = other.left - one.left, other.right - one.right
    return min(abs(left), abs(right), abs(left + right) / 2) < _ALIGNED * (one.height + other.height) / 2


def _caption_of(plain: str) -> re.Match[str] | None:
    """Any words and a colon that a row starts with, unless they are a street's, as in "Liman Cad. No: 5"."""
    caption = _ANY_CAPTION.match(plain)
    is_street = caption and caption[0].rstrip(" :").endswith("NO") and shape_of(plain) & Shape.STREET
    is_speck = plain.endswith(".:") and address_shapes.is_firm(plain[:-1])
    return None if is_street or is_speck else caption


def _is_past_address(plain: str, shape: Shape, seen: Shape) -> bool:
    if seen & Shape.COUNTRY:
        return bool(seen & Shape.TOWN) or not shape & Shape.TOWN
    if not seen & Shape.TOWN or shape & Shape.COUNTRY:
        return False
    if shape:
        return bool(seen & Shape.STREET)
    return not plain.isalpha()
