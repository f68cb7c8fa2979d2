"""Compares the parties of two documents, allowing for a scan's slips and a label's abbreviations."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from functools import lru_cache
from itertools import combinations

from rapidfuzz.distance import Levenshtein

from awbflow.domain.references import reference_key
from awbflow_match.page_facts import Party, Role
from awbflow_match.thresholds import ALIKE_NAMES, LETTERS_A_SLIP, SAME_STREETS, UNLIKE_STREETS

_WORD = re.compile(r"[^\W_]+")
_HOUSE_NUMBER = re.compile(r"[0-9]+")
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
    street = _of_streets(one, other, is_exact)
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


def _names_to_compare(one: Party, other: Party) -> list[tuple[str, str]]:
    """The names, and each with the other's next line, since a label puts a person's name above the firm's."""
    pairs = [(one.name, other.name)]
    for first, second in (one, other), (other, one):
        pairs += [(first.name, line) for line in second.address[:1] if not _HOUSE_NUMBER.search(line)]
    return [(_letters(a, _LEGAL_FORMS), _letters(b, _LEGAL_FORMS)) for a, b in pairs]


def _of_names(one: str, other: str, is_exact: bool) -> Likeness:
    shorter, longer = sorted((one, other), key=len)
    if not shorter:
        return Likeness.DIFFERENT
    if Levenshtein.distance(one, other) <= (0 if is_exact else len(longer) // LETTERS_A_SLIP):
        return Likeness.SAME
    is_part = len(shorter) >= _SHORTEST_PART and (shorter in longer or one[:_SHORTEST_PART] == other[:_SHORTEST_PART])
    if not is_exact and len(shorter) >= LETTERS_A_SLIP:  # a label cuts a name short, and a scan slips in it too
        is_part |= any(Levenshtein.distance(shorter, longer[: len(shorter) + more]) <= 1 for more in (-1, 0, 1))
    is_alike = is_part or Levenshtein.normalized_similarity(one, other) >= ALIKE_NAMES
    return Likeness.MAYBE if is_alike else Likeness.DIFFERENT


def _of_streets(one: Party, other: Party, is_exact: bool) -> Likeness:
    """Compares each one's street with the other's address. A town is everyone's, so it says nothing."""
    found = [
        _of_lines(street, line, is_exact)
        for first, second in ((one, other), (other, one))
        if (street := _street(first)) and _street(second)
        for line in second.address[:-1] or second.address
    ]
    return max(found, default=Likeness.MAYBE)


def _street(party: Party) -> str | None:
    lines = party.address[:-1] or party.address
    return next((line for line in lines if _HOUSE_NUMBER.search(line)), None)


def _of_lines(one: str, other: str, is_exact: bool) -> Likeness:
    numbers = [next(iter(_HOUSE_NUMBER.findall(line)), "") for line in (one, other)]
    if is_exact and numbers[0] != numbers[1]:
        return Likeness.DIFFERENT
    shorter, longer = sorted((_letters(line, _STREET_WORDS) for line in (one, other)), key=len)
    similarity = max(Levenshtein.normalized_similarity(shorter, part) for part in (longer, longer[: len(shorter)]))
    if len(shorter) >= _SHORTEST_PART and similarity >= SAME_STREETS and Levenshtein.distance(*numbers) <= 1:
        return Likeness.SAME
    return Likeness.DIFFERENT if similarity < UNLIKE_STREETS and numbers[0] != numbers[1] else Likeness.MAYBE


@lru_cache(maxsize=16_384)
def _letters(text: str, without: frozenset[str]) -> str:
    """Its words run together, less the common ones, and with the letters that scans confuse made one."""
    plain = "".join(one for one in unicodedata.normalize("NFKD", text) if not unicodedata.combining(one))
    return "".join(word for word in map(reference_key, _WORD.findall(plain.replace(".", ""))) if word not in without)
