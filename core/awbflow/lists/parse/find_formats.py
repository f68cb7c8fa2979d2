"""Finds which formats a list's numbers have: the carriers' by their check digits, and patterns for its houses."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from string import ascii_uppercase, digits

from awbflow.domain.formats import DIGIT, EITHER, FEDEX, FORMATS, IATA, LETTER, NumberFormat, in_order, named
from awbflow.lists.parse.cells import lost_zeros, number_in

CARRIERS = tuple(FORMATS.values())

_LENGTHS = {one.length for one in CARRIERS}
_AS_IATA = re.compile(r"[0-9]{3}[^0-9]+[0-9]{4} ?[0-9]{4}")
_SHARE_OF_A_SHORT_LIST = 0.1
_AS_MASK = str.maketrans(digits + ascii_uppercase, DIGIT * len(digits) + LETTER * len(ascii_uppercase))
_MOST_ALIKE, _MOST_PATTERNS = 12, 40


def carriers_in(
    texts: Collection[str],
    known: Sequence[NumberFormat] = (),
    is_named: Callable[[str, NumberFormat], bool] | None = None,
) -> list[NumberFormat]:
    """The carriers' formats that these cells have, the commonest first, after any that are `known` already.

    One in ten of any other kind of number passes a check digit. So most numbers of a format's length must pass it, not
    counting those that are another format's without their leading zeros, and a lone one needs some further sign, such
    as that its row `is_named` for the carrier.
    """
    fitting: dict[NumberFormat, dict[str, str]] = {one: {} for one in CARRIERS if one not in known}
    of_length = {one.length: written for one, written in fitting.items()}
    for text in texts:
        number = text if len(text) in _LENGTHS and text.isdigit() and text.isascii() else number_in(text, CARRIERS)
        if number and len(number) in of_length and number.strip("0"):
            of_length[len(number)][number] = text
    passing = {one: set(filter(one.passes, written)) for one, written in fitting.items()}
    found = list(known)
    for one in sorted(fitting, key=lambda one: -len(passing[one])):
        written = fitting[one]
        ruins = {number for number, text in written.items() if text == number and lost_zeros(number, found)}
        good = passing[one] - ruins
        if 2 * len(good) <= len(written) - len(ruins):
            continue
        is_plain = (
            one is FEDEX or not one.is_numeric or (not known and len(good) >= _SHARE_OF_A_SHORT_LIST * len(texts))
        )
        text = written[min(good)]
        if (
            len(good) > 1
            or is_plain
            or (one is IATA and _AS_IATA.fullmatch(text))
            or (is_named and is_named(text, one))
        ):
            found.append(one)
    return found


def likeliest_carrier(texts: Collection[str]) -> NumberFormat:
    """The format to read cells by that prove none: IATA if its lost zeros explain most of them, and else FedEx."""
    as_fedex, as_iata = (sum(lost_zeros(text, [one]) for text in texts) for one in (FEDEX, IATA))
    written = sum(bool(_AS_IATA.fullmatch(text)) for text in texts)
    return IATA if as_iata + 2 * written > max(as_fedex, len(texts) / 2, 1) else FEDEX


def formats_of_houses(houses: Collection[str]) -> tuple[NumberFormat, ...]:
    """Formats that cover all these houses. A carrier's counts only if nearly all houses of its shape pass it."""
    carriers = []
    for one in CARRIERS:
        fitting = [house for house in houses if len(house) == one.length and one.fits(house)]
        passing = sum(map(one.passes, fitting))
        if passing >= max(0.9 * len(fitting), 3 if one.is_numeric else 1):
            carriers.append(one.name)
            houses = set(houses).difference(fitting)
    return named(in_order([*carriers, *patterns_for(houses)])) if carriers or houses else ()


def patterns_for(numbers: Iterable[str]) -> list[str]:
    """A few patterns that all these numbers fit. Each keeps the letters that its numbers start with, if it can."""
    masks = set()
    for number in numbers:
        rest = number.lstrip(ascii_uppercase)
        masks.add(number[: -len(rest)] + rest.translate(_AS_MASK))
    alike = _grouped(masks, lambda mask: mask.translate(_AS_MASK))
    masks = {mask for group in alike for mask in (group if len(group) <= _MOST_ALIKE else [_merged(group)])}
    for group in sorted(_grouped(masks, len), key=len, reverse=True):
        if len(masks) > _MOST_PATTERNS:
            masks = masks.difference(group) | {_merged(group)}
    return sorted(masks)


def _grouped(masks: Iterable[str], key: Callable[[str], object]) -> list[list[str]]:
    groups = defaultdict(list)
    for mask in sorted(masks):
        groups[key(mask)].append(mask)
    return list(groups.values())


def _merged(masks: Sequence[str]) -> str:
    """The narrowest pattern that covers these, which have one length."""
    places = map(set, zip(*masks, strict=True))
    return "".join(one.pop() if len(one) == 1 else EITHER if one & {DIGIT, EITHER} else LETTER for one in places)
