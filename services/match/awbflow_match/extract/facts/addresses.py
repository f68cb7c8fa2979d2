"""Divides the lines of a block into a name and an address."""

import re
from collections.abc import Sequence

from awbflow_match import address_shapes
from awbflow_match.address_shapes import Shape, shape_of
from awbflow_match.extract.phrases import capitals

_SEPARATOR = re.compile(
    r" ?[,;|·•\uff0c] ?|(?: -|\+|(?<=\d)[-:*]) "
    r"|\. (?=\d{4})|(?<=[A-Z]{4})(?<!AVDA)\. |(?<=\d)[-.] ?(?=\d{4,5} [^\W\d])"
)
"""OCR makes a full stop or a dash of many a comma."""
_AFTER_NAME = re.compile(r"[,;|·•\uff0c]| - |\.(?= \d)|(?= \d)")
_HOUSE_NUMBER = re.compile(r"\d{1,4}[A-Za-z]?")
_PERSON = re.compile(r"(?:MRS?|MS|HERRN?|FRAU|MME|SRA?|SIG|C/O|GOODS ?IN|RECEIVING|WAREHOUSE|ACCOUNTS)\b|[A-Z]\.? \w+$")
"""Or a department."""
_LOCATING = Shape.STREET | Shape.NUMBERED | Shape.TOWN
MOST_NAMES = 4
"""Lines above the street."""


def name_and_address(lines: Sequence[str], *, is_captioned: bool) -> tuple[str, tuple[str, ...]] | None:
    """The name is the line above the street that is most like a firm's, since a person's may stand above it."""
    names: list[str] = []
    rest = list(lines)
    while rest and len(names) < MOST_NAMES:
        if names and address_shapes.is_only_form(capitals(rest[0])):
            names[-1] += f" {rest.pop(0)}"
            continue
        name, more = split_name(rest[0])
        shape = shape_of(plain := capitals(name))
        is_address = shape & (Shape.STREET | Shape.TOWN) or (shape & Shape.NUMBERED and (names or not is_captioned))
        if address_shapes.firm_rank(plain) < 2 and (is_address or (names and shape_of(capitals(more)))):
            break
        names.append(name)
        rest[:1] = [more] if more else []
    ranks = [_rank(capitals(name), may_be_caption=not is_captioned and name is not names[-1]) for name in names]
    if not ranks or max(ranks) < -1:
        return None
    at = ranks.index(max(ranks))
    above = [] if ranks[at] > 1 else [name for name, rank in zip(names[:at], ranks, strict=False) if rank >= 0]
    return names[at].strip(" :"), (*above, *names[at + 1 :], *(part for line in rest for part in _parts(line)))


def split_name(line: str) -> tuple[str, str]:
    """The name that a line starts with, and any address that follows it there."""
    plain = capitals(line)
    end = address_shapes.firm_end(plain)
    if end is None and (found := _AFTER_NAME.search(plain, 3)):
        is_marked = bool(found[0]) and not any(map(str.isdigit, plain[: found.start()]))
        shape = shape_of(plain[found.end() :].strip())
        is_street_next = shape & Shape.STREET and " " in plain[: found.start()] and plain[0].isalpha()
        end = found.start() if (is_marked and shape) or is_street_next else None
    return (line, "") if end is None else (line[:end], line[end:].lstrip(" .,;|·•\uff0c*+-"))


def is_whole(name: str, address: Sequence[str], *, is_captioned: bool) -> bool:
    """Whether it is surely a party, by its legal form or by enough of an address."""
    shapes = [shape_of(capitals(line)) for line in address]
    has_town = any(one & Shape.TOWN for one in (*shapes, shape_of(capitals(", ".join(address)))))
    has_street = any(one & Shape.STREET for one in shapes)
    has_number = sum(bool(one & _LOCATING) for one in shapes) > has_town
    has_country = any(one & Shape.COUNTRY for one in shapes)
    rank = address_shapes.firm_rank(capitals(name))
    return rank > 2 or 2 * has_town + has_street + has_number + has_country + is_captioned + bool(rank) >= 3


def _parts(line: str) -> list[str]:
    """A line that has both street and town, in its parts."""
    parts: list[str] = []
    for part in filter(None, _SEPARATOR.split(line)):
        if parts and (_HOUSE_NUMBER.fullmatch(parts[-1]) or _HOUSE_NUMBER.fullmatch(part)):
            parts[-1] += f", {part}"
        else:
            parts.append(part)
    first = next((at for at, part in enumerate(parts) if shape_of(capitals(part)) & _LOCATING), len(parts))
    town = next((at for at in range(first + 1, len(parts)) if not shape_of(capitals(parts[at])) & Shape.STREET), None)
    is_street_first = town and shape_of(capitals(parts[first])) & (Shape.STREET | Shape.NUMBERED)
    street, rest = ", ".join(parts[:town]), ", ".join(parts[town:])
    return [street, rest] if is_street_first and (shape_of(capitals(rest)) or len(parts) > 2) else [line]


def _rank(name: str, *, may_be_caption: bool) -> int:
    if not address_shapes.could_be_name(name.strip(" :")):
        return -2
    return address_shapes.firm_rank(name) or (-1 if (may_be_caption and " " not in name) or _PERSON.match(name) else 0)
