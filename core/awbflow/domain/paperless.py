"""What a document in paperless-ngx should show, by what became of its file here."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from msgspec import Struct, field, structs

from awbflow.domain.decisions import PageKind
from awbflow.domain.errors import Refused
from awbflow.domain.formats import NumberFormat, is_valid
from awbflow.domain.house_numbers import carriers_among, houses_in, patterns_among
from awbflow.domain.outcomes import HELD, Status
from awbflow.domain.screening import Screened

PAPERLESS = "paperless"
"""The name of the channel, of its stage and of a site's target."""
LONGEST_NAME = 128
"""Of a name, and of a text field's value."""
LARGEST_ID = 2**31 - 1
_MOST_HINTS, _MOST_HINT_CHARACTERS = 200, 1_000_000
_MOST_GROUPS = 6
_WORD_OR_BREAK = re.compile(r"1Z[0-9A-Z]*|[0-9]+|[A-Z][0-9A-Z]{1,2}\b|[^ .-]")


class Part(StrEnum):
    """What people, and paperless itself, may also set on a document."""

    TAGS = "tags"
    TYPE = "type"
    CORRESPONDENT = "correspondent"


class Names(Struct, frozen=True):
    """What our fields, tags and types are called there. An empty tag or type is never set."""

    awb_field: str = "AWB"
    processed_field: str = "awbflow processed"
    review_tag: str = "awbflow review"
    duplicate_tag: str = "awbflow duplicate"
    new_names_tag: str = "awbflow new names"
    label_type: str = "Shipping label"
    waybill_type: str = "Air waybill"
    invoice_type: str = "Commercial invoice"
    packing_list_type: str = "Packing list"
    ccd_type: str = "Cargo control document"

    @property
    def tags(self) -> list[str]:
        return [name for name in (self.review_tag, self.duplicate_tag, self.new_names_tag) if name]

    @property
    def types(self) -> list[str]:
        return [name for kind in PageKind if (name := self.type_of([kind]))]

    def type_of(self, kinds: Iterable[PageKind]) -> str | None:
        """The document type of most pages, or of the first among equals. Some kinds have none, and do not count."""
        commonest = Counter(kind for kind in kinds if hasattr(self, f"{kind}_type")).most_common(1)
        return (getattr(self, f"{commonest[0][0]}_type") or None) if commonest else None

    def check(self) -> None:
        for ours, name in structs.asdict(self).items():
            is_sound = name.isprintable() and name == name.strip() and len(name) <= LONGEST_NAME
            if not is_sound or (not name and ours.endswith("_field")):
                raise Refused(f"{name!r} cannot be the {ours.replace('_', '-')}.")
        for alike in (self.awb_field, self.processed_field), self.tags:
            if len({name.casefold() for name in alike}) < len(alike):
                raise Refused("Each field and each tag needs a name of its own.")


class Written(Struct, frozen=True):
    """What we have set once. If a person has changed it since, it stays changed."""

    tags: frozenset[str] = frozenset()
    """By name, so that one which was deleted is not made again."""
    parts: dict[Part, int] = field(default_factory=dict)
    text: str | None = None
    """The key of the transcript."""
    inherited_awb: str | None = None
    """What the AWB field held beside our flag when we first saw the document. It is another document's."""


@dataclass(frozen=True)
class FileOutcome:
    """What became of a file, or of one member of a container."""

    status: str
    awbs: Sequence[str] = ()
    screenings: Sequence[str | None] = ()
    kinds: Sequence[PageKind] = ()
    has_unscreened_pages: bool = False
    """Some are open, or a person left them out or keeps them unprinted."""

    @property
    def is_all_repeats(self) -> bool:
        return set(self.screenings) == {Screened.REJECTED} and not self.has_unscreened_pages


@dataclass(frozen=True)
class Summary:
    awbs: list[str]
    needs_review: bool
    is_duplicate: bool
    """Every page is a repeat. Someone may delete a document on this word, so one new page is enough to withhold it."""
    kinds: list[PageKind]


def summary_of(fates: Iterable[FileOutcome]) -> Summary | None:
    """What a document should show for its files. None while any of them is still being read or screened."""
    own = [fate for fate in fates if fate.status not in (Status.EXPANDED, Status.ERASED)]
    if any(fate.status == Status.PENDING or None in fate.screenings for fate in own):
        return None
    return Summary(
        list(dict.fromkeys(awb for fate in own for awb in fate.awbs)),
        any(fate.status in HELD for fate in own),
        bool(own) and all(fate.is_all_repeats for fate in own),
        [kind for fate in own for kind in fate.kinds],
    )


def awb_value(awbs: Sequence[str], most_characters: int | None) -> str | None:
    """The AWB field's text, with as many numbers as fit. None is cut short, since its start is another's."""
    for count in range(len(awbs), 0, -1):
        value = ", ".join(awbs[:count]) + (f" and {len(awbs) - count} more" if count < len(awbs) else "")
        if most_characters is None or len(value) <= most_characters:
            return value
    return None


def hints_in(text: str, formats: Sequence[NumberFormat]) -> list[str]:
    """The valid numbers in paperless's own text, printed whole or in groups."""
    groups, found = _WORD_OR_BREAK.findall(text[:_MOST_HINT_CHARACTERS]), dict[str, None]()
    patterns, formats = patterns_among(formats), carriers_among(formats)
    longest = max((one.length for one in formats), default=0)
    for start in (at for at, group in enumerate(groups) if group[0].isdigit()):
        value = ""
        for group in groups[start : start + _MOST_GROUPS]:
            if len(value := value + group) > longest:
                break
            if is_valid(value, formats):
                found[value] = None
    houses = houses_in(text[:_MOST_HINT_CHARACTERS].upper(), patterns, is_optical=False)
    return list(found | dict.fromkeys(one.value for one in houses))[:_MOST_HINTS]
