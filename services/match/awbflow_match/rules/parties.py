"""Compares the parties of two documents, allowing for a scan's slips and a label's abbreviations."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

from rapidfuzz.distance import LCSseq, Levenshtein

from awbflow.domain.references import reference_key
from awbflow_match.address_shapes import Shape, shape_of, without_country
from awbflow_match.page_facts import Party, Role
from awbflow_match.thresholds import ALIKE_NAMES, LETTERS_A_SLIP, SAME_STREETS, UNLIKE_STREETS

_WORD = re.compile(r"[^\W_]+")
_HOUSE_NUMBER = re.compile(r"[0-9]+")
_PHONE = re.compile(r"\d(?:[ -]?\d){9}")
_TOWNS_WORD = re.compile(r"[^\W\d_]{4,}")
_IN_A_BUILDING = re.compile(r"(?:SUITE|STE|UNIT|FLOOR|FL|LEVEL|ROOM|APT|BUILDING|BLDG|DOCK|#)\W*\w{1,5}\W*|\w+ FLOOR")
_SHORTEST_PART = 5
_LEGAL_FORMS = frozenset(
    reference_key(word)
    for words in (
        "ltd limited inc incorporated corp corporation co company llc llp plc pty pvt pte gmbh ag kg mbh sa sas sarl",
        "srl spa sl slu lda ltda bv nv ab as aps oy oyj sp zoo sro sti san tic ve and und et kk bhd sdn",
    )
    for word in words.split()
)
_STREET_WORDS = frozenset(
    reference_key(word)
    for words in ("road rd street st avenue ave av drive dr lane ln boulevard blvd bd", "rue via calle rua ul str")
    for word in words.split()
)


Words = tuple[str, ...]


class _Address(NamedTuple):
    lines: tuple[str, ...]
    """All but its town and country."""
    street: str
    town: str


class Likeness(IntEnum):
    DIFFERENT = 0
    MAYBE = 1
    SAME_NAME = 2
    """At another address, as a firm's office and warehouse are, and as its branches are."""
    SAME = 3


class Side(Enum):
    SENDER = auto()
    RECEIVER = auto()


# The first role that a document has speaks for its side.
_ROLES = {Side.SENDER: (Role.SHIPPER, Role.SELLER), Side.RECEIVER: (Role.CONSIGNEE, Role.BUYER)}
SENDERS, RECEIVERS = set(_ROLES[Side.SENDER]), set(_ROLES[Side.RECEIVER])
_SIDES = {role: side for side, roles in _ROLES.items() for role in roles}


@dataclass(frozen=True)
class Comparison:
    """What two documents' parties say of whether they are one shipment's."""

    shares_one: bool = False
    shares_both: bool = False
    conflicts: bool = False
    goes_elsewhere: bool = False
    """They conflict over the receiver, and not because one has the buyer where the other has the consignee."""


def principals(parties: Sequence[Party]) -> list[Party]:
    """Those that may be the sender or the receiver."""
    return [one for one in parties if one.role not in (Role.AGENT, Role.MAKER)]


def is_plain(party: Party) -> bool:
    """Whether it is surely named as a party. A bare firm's name may be a brand, or a broker whose caption is unread."""
    return party.role is not Role.AGENT and (party.role is not Role.UNKNOWN or bool(party.address))


def compare(ours: Sequence[Party], theirs: Sequence[Party], *, is_exact: bool) -> Comparison:
    ours, theirs = principals(ours), principals(theirs)
    # Where both name a buyer and a consignee, one's buyer does not stand in for the other's consignee.
    receivers = set(_ROLES[Side.RECEIVER])
    has_both = all(receivers <= {one.role for one in some} for some in (ours, theirs))
    pairs = {
        (one, other): _in_their_roles(one, other, is_exact)
        for one in ours
        for other in theirs
        if not (has_both and {one.role, other.role} == receivers)
    }
    same = [pair for pair, found in pairs.items() if found is Likeness.SAME and any(map(is_plain, pair))]
    alike = {party for pair, found in pairs.items() if found for party in pair}
    matched = {party for pair in same for party in pair}

    conflicts, is_each_side_matched = {}, True
    for side in Side:
        known = _speaking_for(side, ours), _speaking_for(side, theirs)
        is_each_side_matched &= not any(known) or not matched.isdisjoint([*known[0], *known[1]])
        left, right = (
            named or [one for one in parties if one.role is Role.UNKNOWN and is_plain(one) and one not in alike]
            for named, parties in zip(known, (ours, theirs), strict=True)
        )
        if left and right and alike.isdisjoint([*left, *right]):
            conflicts[side] = {left[0].role, right[0].role}
    has_two = any(all(map(_are_two, one, other)) for one, other in combinations(same, 2))
    return Comparison(
        shares_one=bool(alike),
        shares_both=has_two and is_each_side_matched and not conflicts,
        conflicts=bool(conflicts),
        goes_elsewhere=Side.RECEIVER in conflicts and conflicts[Side.RECEIVER] != {Role.BUYER, Role.CONSIGNEE},
    )


def is_among(party: Party, others: Sequence[Party]) -> bool:
    """Whether it may be one of them, in whatever role."""
    return any(likeness(party, other, False) for other in others)


@lru_cache(maxsize=65_536)
def likeness(one: Party, other: Party, is_exact: bool) -> Likeness:
    name = max(_of_names(a, b, is_exact) for a, b in _names_to_compare(one, other))
    street = _of_addresses(one, other, is_exact)
    if street is Likeness.SAME:
        return Likeness.SAME if name else Likeness.MAYBE
    if street is Likeness.DIFFERENT:
        return Likeness.SAME_NAME if name is Likeness.SAME else Likeness.DIFFERENT
    return name


def _in_their_roles(one: Party, other: Party, is_exact: bool) -> Likeness:
    """A return has the same two firms the other way round, and a chain's branches are different consignees."""
    roles = {one.role, other.role}
    if len({_SIDES[role] for role in roles if role in _SIDES}) > 1:
        return Likeness.DIFFERENT
    if (found := likeness(one, other, is_exact)) is not Likeness.SAME_NAME:
        return found
    if Role.CONSIGNEE in roles or roles == {Role.UNKNOWN}:
        return Likeness.MAYBE if Role.BUYER in roles else Likeness.DIFFERENT
    return Likeness.SAME


def _are_two(one: Party, other: Party) -> bool:
    """Whether one document's two blocks are two parties. A firm may well send to itself at another address."""
    return _in_their_roles(one, other, False) is Likeness.DIFFERENT or likeness(one, other, False) is not Likeness.SAME


def _speaking_for(side: Side, parties: Sequence[Party]) -> list[Party]:
    return next(filter(None, ([one for one in parties if one.role is role] for role in _ROLES[side])), [])


def _names_to_compare(one: Party, other: Party) -> list[tuple[Words, Words]]:
    """The names, and each with the other's next line, since a label puts a person's name above the firm's."""
    pairs = [(one.name, other.name)]
    for first, second in (one, other), (other, one):
        pairs += [(first.name, line) for line in second.address[:1] if not _HOUSE_NUMBER.search(line)]
    return [(_words(a, _LEGAL_FORMS), _words(b, _LEGAL_FORMS)) for a, b in pairs]


def _of_names(one: Words, other: Words, is_exact: bool) -> Likeness:
    shorter, longer = _run_together(one, other)
    if not shorter:
        return Likeness.DIFFERENT
    if Levenshtein.distance(shorter, longer) <= (0 if is_exact else len(longer) // LETTERS_A_SLIP):
        return Likeness.SAME
    if len(shorter) >= _SHORTEST_PART and shorter in longer:
        return Likeness.MAYBE
    # Many firms share a town's name or a trade's, so the words that differ decide.
    shared = set(one) & set(other)
    short, long = _run_together(*([word for word in name if word not in shared] for name in (one, other)))
    slips = 0 if is_exact else len(shorter) // LETTERS_A_SLIP
    is_abbreviated = long.startswith(short[:1]) and LCSseq.similarity(short, long) >= len(short) - slips
    is_alike = (is_abbreviated and len(shorter) >= _SHORTEST_PART) or (
        bool(short) and _similarity(short, long) >= ALIKE_NAMES
    )
    return Likeness.MAYBE if is_alike else Likeness.DIFFERENT


def _of_addresses(one: Party, other: Party, is_exact: bool) -> Likeness:
    """Compares each one's street with the other's lines. A shared town is everyone's, so it says nothing."""
    ours, theirs = _address_of(one), _address_of(other)
    if ours.town and theirs.town and _are_two_towns(ours.town, theirs.town):
        return Likeness.DIFFERENT
    both_ways = (ours, theirs), (theirs, ours)
    if ours.street and theirs.street:
        return max(_of_lines(a.street, line, is_exact) for a, b in both_ways for line in b.lines)
    if ours.street or theirs.street or not (ours.lines and theirs.lines):
        return Likeness.MAYBE
    # With no house numbers, the first line may as well be the town: it can only tell them apart.
    pairs = ((_words(a.lines[0]), _words(line)) for a, b in both_ways for line in b.lines)
    is_alike = any(_similarity(*_run_together(*pair)) >= UNLIKE_STREETS for pair in pairs)
    return Likeness.MAYBE if is_alike else Likeness.DIFFERENT


@lru_cache(maxsize=4096)
def _address_of(party: Party) -> _Address:
    lines: list[str] = []
    for line in map(without_country, map(_capitals, party.address)):
        if lines and _IN_A_BUILDING.fullmatch(lines[-1]):  # on an estate it is the house number
            unit = lines.pop()
            line = line if _HOUSE_NUMBER.search(line.partition(",")[0]) else f"{unit}, {line}"
        if _WORD.search(line) and not _PHONE.search(line):
            lines.append(line)
    town = next((line for line in reversed(lines) if _HOUSE_NUMBER.search(line)), "")
    shape = shape_of(town)
    may_be_street = shape & Shape.STREET or (shape & Shape.NUMBERED and town == lines[0])
    if shape & Shape.TOWN and not may_be_street:
        lines.remove(town)
    else:
        town = ""
    street = next((line for line in lines if _HOUSE_NUMBER.search(line)), "")
    if not town and lines[1:] and lines[-1] != street:
        lines.pop()  # a town with no postcode that we know
    return _Address(tuple(lines), street, town)


def _are_two_towns(one: str, other: str) -> bool:
    """Whether both name and postcode differ. A town has other names abroad, and a scan gets a digit wrong."""
    names = ([reference_key(word) for word in _TOWNS_WORD.findall(line)] for line in (one, other))
    codes = ("".join(_HOUSE_NUMBER.findall(line)) for line in (one, other))
    alike = [_similarity(*_run_together([a], [b])) >= ALIKE_NAMES for a, b in product(*names)]
    return bool(alike) and not any(alike) and Levenshtein.distance(*codes) > 1


def _of_lines(one: str, other: str, is_exact: bool) -> Likeness:
    numbers = [next(iter(_HOUSE_NUMBER.findall(line)), "") for line in (one, other)]
    if is_exact and numbers[0] != numbers[1]:
        return Likeness.DIFFERENT
    shorter, longer = _run_together(_words(one, _STREET_WORDS), _words(other, _STREET_WORDS))
    similarity = _similarity(shorter, longer)
    if len(shorter) >= _SHORTEST_PART and similarity >= SAME_STREETS and Levenshtein.distance(*numbers) <= 1:
        return Likeness.SAME
    return Likeness.DIFFERENT if similarity < UNLIKE_STREETS and numbers[0] != numbers[1] else Likeness.MAYBE


def _similarity(shorter: str, longer: str) -> float:
    """Allows for one's being cut short."""
    return max(Levenshtein.normalized_similarity(shorter, part) for part in (longer, longer[: len(shorter)]))


def _run_together(one: Sequence[str], other: Sequence[str]) -> list[str]:
    """Each one's words without spaces, which scans lose and add. The shorter comes first."""
    return sorted(map("".join, (one, other)), key=lambda letters: (len(letters), letters))


@lru_cache(maxsize=16_384)
def _words(text: str, without: frozenset[str] = frozenset()) -> Words:
    """Its words, less the common ones, and with the letters that scans confuse made one."""
    keys = map(reference_key, _WORD.findall(_capitals(text).replace(".", "")))
    return tuple(word for word in keys if word not in without)


def _capitals(text: str) -> str:
    return "".join(one for one in unicodedata.normalize("NFKD", text) if not unicodedata.combining(one)).upper()
