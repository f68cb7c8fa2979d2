"""Finds whom a page names: under or beside a caption, and else by a legal form or the shape of an address."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from awbflow.domain.layout import Frame
from awbflow_match.extract.facts import addresses
from awbflow_match.extract.facts.addresses import Shape, shape_of
from awbflow_match.extract.facts.form import Form, Known
from awbflow_match.extract.facts.form_words import SHORT_CAPTIONS, Field, Meaning
from awbflow_match.extract.facts.sheets import Row
from awbflow_match.extract.phrases import capitals
from awbflow_match.page_facts import Party, Role

_SHORT_ROLES = {word.replace("O", one): role for role, some in SHORT_CAPTIONS.items() for word in some for one in "O0"}
_SHORT_CAPTION = re.compile(rf"({'|'.join(_SHORT_ROLES)})(?: ?:|$|(?<=T[O0]) |(?<=FROM) )")
_CAPTION_GOES_ON = re.compile(r"[ .]*(?:[(*][^()*:]*(?:[)*]|$)|/[^:/]*)")
_ANY_CAPTION = re.compile(r"[^\d:]{2,40}: ?")
_SEPARATOR = re.compile(r" ?[,;|·•\uff0c] ?| [-*] ")
_PHONE_OR_MAIL = re.compile(r"[\d\W]{7,}$(?<!^\d{5}-\d{4})(?<!^\d{3}-\d{4})|\S+@\S+|\S+\.(?:COM|NET|ORG)\b")
_PERSON = re.compile(r"(?:MRS?|MS|HERRN?|FRAU|MME|SRA?|SIG|C/O)\b")
_AMOUNT = re.compile(r"[\d ,.]*\d[.,]\d\d")
_NEXT_TO, _BESIDE, _FIRST_GAP, _LINE_GAP, _WIDE_GAP, _ALIGNED = 2.5, 18, 2.2, 1.3, 3.5, 1.2
"""In heights of the writing."""
_MOST_ROWS, _MOST_NAMES, _MOST_PARTIES, _LONGEST_ROW = 12, 3, 60, 240


class _Written(NamedTuple):
    """What a row adds to a block."""

    row: Row
    text: str


class Parties:
    def __init__(self, form: Form) -> None:
        self._form, self._sheet = form, form.sheet
        self.found: list[Party] = []
        self.rows: set[Row] = set()
        """Those that belong to a party."""
        self._captions = {row: captions for row in form.worded if (captions := self._captions_in(row))}
        for row, captions in self._captions.items():
            for caption, end in zip(captions, [*(one.start for one in captions[1:]), len(row.plain)], strict=True):
                if len(self.found) < _MOST_PARTIES:
                    self._read_captioned(row, caption, end)
        for row in form.worded:
            if row not in self.rows and len(row.plain) < _LONGEST_ROW and len(self.found) < _MOST_PARTIES:
                self._read_uncaptioned(row)

    def _captions_in(self, row: Row) -> list[Known]:
        """A row's captions of parties, each with all its words, as in "Sold to / Importer (if different):"."""
        plain, known, opening = row.plain, self._form.known.get(row, []), self._form.opening(row)
        captions: list[Known] = []
        if not opening and (short := _SHORT_CAPTION.match(plain)):
            captions.append(Known(0, short.end(1), Meaning(role=_SHORT_ROLES[short[1]], is_weak=True)))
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
        return captions

    def _read_captioned(self, row: Row, caption: Known, end: int) -> None:
        role, start = caption.meaning.role, caption.end
        assert role
        while more := _CAPTION_GOES_ON.match(row.plain, start, end):
            start = more.end()
        rest = row.plain[start:end]
        if any(
            one.start >= start and not row.plain[start : one.start].strip() for one in self._form.known.get(row, ())
        ) or re.match(r" ?(?:N[OR]\b|#|ID\b|CODE\b)", rest):
            return  # the shipper's reference, account or signature
        mark = re.match(r"[^\d,:]{0,30}:", rest)
        start += mark.end() if mark else 0
        text = row.text[start:end].strip(" .-_")
        is_trusted = not caption.meaning.is_weak and (bool(mark) or not text)
        blocks = [[_Written(row, text), *self._lines_after(row, start, text)]] if text else list(self._blocks_by(row))
        # Of two places for its value, the first that holds a whole address is the likelier.
        for must_be_whole in (True, False) if is_trusted else (True,):
            for block in blocks:
                if self._add(role, block, must_be_whole=must_be_whole):
                    self.rows.add(row)
                    return

    def _blocks_by(self, caption: Row) -> Iterator[list[_Written]]:
        sheet, here = self._sheet, caption.frame
        beside = sheet.after(caption, _BESIDE)
        if beside and not beside.plain.strip(": "):
            beside = sheet.after(beside, _BESIDE)
        below = sheet.under(here._replace(right=here.right + here.height), _FIRST_GAP)
        is_next_to = beside is not None and beside.frame.left - here.right < _NEXT_TO * here.height
        for first in (beside, below) if is_next_to else (below, beside):
            if first and first not in self.rows and (block := self._block_from(first)):
                yield block

    def _lines_after(self, row: Row, start: int, text: str) -> list[_Written]:
        """The rest of an address that starts on its caption's row. It is set under the name, or under the caption."""
        here = row.frame
        below = self._sheet.under(here._replace(left=row.x_of(start) - 2 * here.height), _LINE_GAP)
        if not below or below.frame.left < here.left - _ALIGNED * here.height or shape_of(capitals(text)) & Shape.TOWN:
            return []
        return self._block_from(below)

    def _block_from(self, first: Row) -> list[_Written]:
        """The lines of the block that starts at a row, without its phone and tax numbers."""
        block: list[_Written] = []
        row, seen = first, Shape.NONE
        for _ in range(_MOST_ROWS):
            written = self._written(row)
            if written is None or row in self.rows:
                break
            shape = shape_of(capitals(written.text))
            if written.text:
                if seen & Shape.TOWN and not shape and (addresses.firm_rank(row.plain) or row.plain.count(" ") > 2):
                    break
                block.append(written)
                seen |= shape
            below = self._next_line(row)
            if not below or (shape & Shape.COUNTRY and len(block) > 1 and not shape_of(below.plain) & Shape.TOWN):
                break
            row = below
        return block

    def _next_line(self, row: Row) -> Row | None:
        here = row.frame
        below = self._sheet.under(here, _WIDE_GAP)
        if not below or not _are_aligned(here, below.frame):
            return None
        is_near = below.frame.top - here.bottom < _LINE_GAP * min(here.height, below.size)
        is_missed = shape_of(below.plain) & (Shape.TOWN | Shape.STREET) and not shape_of(row.plain) & Shape.TOWN
        return below if is_near or is_missed else None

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
            if opening.meaning.field is not Field.ADDRESS:
                return None
        if _PHONE_OR_MAIL.match(plain):
            return _Written(row, "")
        if _ANY_CAPTION.match(plain) or (addresses.is_sentence(plain) and not shape_of(plain)):
            return None
        later = (one for one in self._form.known.get(row, ()) if one.start and one.meaning.field is Field.CONTACT)
        end = next((one.start for one in later if re.match(r"\W*\d", plain[one.end :])), len(plain))
        return _Written(row, row.text[:end].strip(" ,:"))

    def _read_uncaptioned(self, row: Row) -> None:
        plain = row.plain
        caption = _ANY_CAPTION.match(plain)
        text = row.text[caption.end() :] if caption else row.text
        parts = _parts(text)
        is_firm = bool(parts) and addresses.is_firm(capitals(parts[0]))
        shape = shape_of(capitals(text))
        if not (is_firm or shape & (Shape.STREET | Shape.TOWN)):
            return
        if not is_firm and any(_AMOUNT.fullmatch(one.plain) for one in self._sheet.level_with(row)):
            return  # a line of goods
        if caption or (is_firm and self._written(row) is None):
            block = [_Written(row, text), *self._lines_after(row, len(plain) - len(text), text)]
            self._add(Role.UNKNOWN, block, must_be_whole=True)
        else:
            is_first = (is_firm and not addresses.is_only_form(plain)) or len(parts) > 2
            if not (is_first and self._add(Role.UNKNOWN, self._block_from(row), must_be_whole=True)):
                self._add(Role.UNKNOWN, self._block_from(self._top_of(row)), must_be_whole=True)

    def _top_of(self, row: Row) -> Row:
        for step in range(_MOST_NAMES + 1):
            over = self._sheet.above(row.frame, _LINE_GAP if step else _WIDE_GAP)
            if not over or over in self.rows or not _are_aligned(over.frame, row.frame) or not self._written(over):
                break
            row = over
        return row

    def _add(self, role: Role, block: Sequence[_Written], *, must_be_whole: bool) -> bool:
        """Adds a block's party. If it `must_be_whole`, it needs a legal form or an address."""
        if not (split := _name_and_address([one.text for one in block], is_captioned=role is not Role.UNKNOWN)):
            return False
        name, address = split
        if must_be_whole and not _is_whole(capitals(name), address, is_captioned=role is not Role.UNKNOWN):
            return False
        if role is Role.UNKNOWN and addresses.is_agent(capitals(name)):
            role = Role.AGENT
        self.found.append(Party(role, name, address))
        self.rows.update(one.row for one in block)
        return True


def _adds_to_caption(plain: str, caption: Known, more: Known) -> bool:
    is_caption_word = more.meaning.role or more.meaning.field is Field.ADDRESS
    return bool(is_caption_word) and not re.match(r" ?[A-Z]{3}", plain[more.end :]) and more.start >= caption.end


def _is_name_or_street(plain: str, opening: Known) -> bool:
    """Whether a row only starts like a caption, as "Total Marine Ltd" and "Suite 4" do."""
    if ":" in plain or opening.end == len(plain):
        return False
    is_street = shape_of(plain) & Shape.STREET and not opening.meaning.role
    return bool(is_street) or (addresses.firm_rank(plain) > 1 and (not opening.meaning.role or opening.meaning.is_weak))


def _are_aligned(one: Frame, other: Frame) -> bool:
    left, right = other.left - one.left, other.right - one.right
    return min(abs(left), abs(right), abs(left + right) / 2) < _ALIGNED * min(one.height, other.height)


def _parts(line: str) -> list[str]:
    """The parts of a name and address that are written on one line. "Acme Co., Ltd." is one."""
    parts: list[str] = []
    for part in filter(None, _SEPARATOR.split(line)):
        if parts and addresses.is_only_form(capitals(part)) and not shape_of(capitals(parts[-1])):
            parts[-1] += f", {part}"
        elif not parts and (end := addresses.firm_end(capitals(part))):
            parts += part[:end], part[end + 1 :]
        else:
            parts.append(part)
    return parts


def _name_and_address(lines: list[str], *, is_captioned: bool) -> tuple[str, tuple[str, ...]] | None:
    """The name is the line before the street that is most like a firm's, since a person's may stand above it."""
    names: list[list[str]] = []
    for line in lines[: _MOST_NAMES + 1]:
        parts = _parts(line)
        if names and addresses.is_only_form(capitals(line)):
            names[-1][0] += f" {line}"
            names.append([""])
            continue
        first = capitals(parts[0]) if parts else ""
        is_address = shape_of(first) & ~Shape.COUNTRY and addresses.firm_rank(first) < 2
        if not parts or (is_address and (names or not is_captioned or shape_of(first) & (Shape.STREET | Shape.TOWN))):
            break
        names.append(parts)
        if shape_of(capitals(", ".join(parts[1:]))):
            break
    ranks = [_rank(capitals(parts[0]), is_last=parts is names[-1], is_captioned=is_captioned) for parts in names]
    if not ranks or max(ranks) < -1:
        return None
    at = ranks.index(max(ranks))
    above = [] if ranks[at] > 1 else [line for line, rank in zip(lines[:at], ranks, strict=False) if rank >= 0]
    below = [line for line in lines[at + 1 :] if not addresses.is_only_form(capitals(line)) or len(line) == 2]
    return names[at][0].strip(" :"), (*above, *names[at][1:], *below)


def _rank(name: str, *, is_last: bool, is_captioned: bool) -> int:
    if not addresses.could_be_name(name.strip(" :")):
        return -2
    may_be_caption = not is_captioned and not is_last and " " not in name
    return addresses.firm_rank(name) or (-1 if may_be_caption or _PERSON.match(name) else 0)


def _is_whole(name: str, address: Sequence[str], *, is_captioned: bool) -> bool:
    shapes = [shape_of(capitals(line)) for line in address]
    shapes.append(shape_of(capitals(", ".join(address))) & Shape.TOWN)
    street, town, country = (any(one & shape for one in shapes) for shape in (Shape.STREET, Shape.TOWN, Shape.COUNTRY))
    is_numbered = any(one & Shape.NUMBERED and not one & Shape.TOWN for one in shapes)
    signs = 2 * street + 2 * town + country + (is_numbered and not street) + is_captioned
    return addresses.is_firm(name) or signs + min(addresses.firm_rank(name), 1) >= 3
