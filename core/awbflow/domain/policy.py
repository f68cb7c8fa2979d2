"""A site's policy: one document with every rule that it may choose. A published version never changes."""

import re
from collections.abc import Sequence
from enum import StrEnum
from graphlib import CycleError, TopologicalSorter
from typing import Annotated

from msgspec import Meta, Struct, structs

from awbflow.domain.calibration import SHIPPED, check_pattern
from awbflow.domain.decisions import Source
from awbflow.domain.errors import Refused
from awbflow.domain.formats import DEFAULT_FORMATS, MOST_FORMATS, as_name, named
from awbflow.domain.screening import Evidence

Share = Annotated[float, Meta(ge=0, le=1)]
Cost = Annotated[float, Meta(gt=0, le=1e9)]
_RANKED = (Source.FILE_NAME, Source.SUBJECT, Source.TEXT, Source.BARCODE, Source.OCR)
_MOST_CAPTIONS = 200


class _Section(Struct, frozen=True):
    """A section of a policy. A stored one may have a newer release's keys: `policy_toml` refuses misspelt ones."""


class Rules(_Section, frozen=True):
    """The hard rules: what counts as a shipment's number."""

    formats: tuple[str, ...] = ()
    """Carriers' names and house patterns. With none, they are taken from the list: see `Policy.with_formats`."""
    captions: tuple[str, ...] = ()
    """Beside the built-in ones."""
    trust_names: bool = False
    """A listed number in a file's name decides, and its scans are not read."""
    outranks: tuple[str, ...] = ()
    """Such as "barcode > ocr". With none, two sources that disagree go to review."""
    prefixed_needs_no_list: bool = False
    split_stacks: bool = True
    """Off, a file is one document: one number takes all its pages, blank ones too."""

    @property
    def ranking(self) -> set[tuple[Source, Source]]:
        pairs = set()
        for rule in self.outranks:
            sources = re.split(r"\s*>\s*", rule.strip().lower())
            if len(sources) != 2 or not set(sources) <= set(_RANKED):
                raise Refused(f'{rule!r} cannot be a ranking: write "barcode > ocr", with two of {", ".join(_RANKED)}.')
            pairs.add((Source(sources[0]), Source(sources[1])))
        return pairs

    def edited(
        self, formats: Sequence[str] | None, captions: Sequence[str] | None, trust_names: bool | None = None
    ) -> "Rules":
        """A copy in which what is given replaces what there was. An empty caption stands for none."""
        return structs.replace(
            self,
            formats=tuple(dict.fromkeys(map(as_name, formats))) if formats else self.formats,
            captions=tuple(dict.fromkeys(filter(None, map(str.strip, captions)))) if captions else self.captions,
            trust_names=self.trust_names if trust_names is None else trust_names,
        )

    def check(self) -> None:
        if len(named(self.formats)) > MOST_FORMATS:
            raise Refused(f"A policy may have up to {MOST_FORMATS} number formats.")
        if len(self.captions) > _MOST_CAPTIONS:
            raise Refused(f"A policy may have up to {_MOST_CAPTIONS} captions.")
        for caption in self.captions:
            if sum(map(str.isalpha, caption)) < 2 or len(caption) > 60 or not caption.isprintable():
                raise Refused(f"{caption!r} cannot be a caption: use up to 60 characters, with at least two letters.")
        order: TopologicalSorter[Source] = TopologicalSorter()
        for higher, lower in self.ranking:
            order.add(lower, higher)
        try:
            order.prepare()
        except CycleError as circle:
            raise Refused(f"The ranking goes in a circle: {' > '.join(circle.args[1])}.") from None


class Duplicates(_Section, frozen=True):
    hold: tuple[Evidence, ...] = (Evidence.SAME_FILE, Evidence.SAME_PAGE, Evidence.SAME_CONTENT)
    """The proofs on which a page is not printed."""
    keep_whole: bool = False
    """A file with any new page is printed with its repeated pages too."""
    look_back_days: Annotated[float, Meta(gt=0, le=36_500)] = 90


class PrintText(StrEnum):
    AUTO = "auto"
    """When it says more than a greeting, a pointer to the attachments and a signature, and when in doubt."""
    ALWAYS = "always"
    NEVER = "never"


class Mail(_Section, frozen=True):
    print_text: PrintText = PrintText.AUTO
    """Of a mail with attachments. One with none is a document."""


class Mode(StrEnum):
    AUTOMATIC = "automatic"
    SUGGEST = "suggest"
    """A person decides, starting from the system's answer."""
    SHADOW = "shadow"
    """A person decides without seeing it, so that the two can be compared."""


class Automation(_Section, frozen=True):
    mode: Mode = Mode.AUTOMATIC
    slices: tuple[str, ...] = ("*",)
    """Those that are filed without a person."""
    blind_check_share: Share = 0
    calibrator: str = SHIPPED
    gate: Share = 0.01
    """The most wrong filings that a slice's record may leave possible."""


class ApprovalReason(StrEnum):
    """What may need a second person."""

    OVERRIDE_LIST = "override_list"
    REVERSE_DELIVERED = "reverse_delivered"
    CORRECTED_REPLAY = "corrected_replay"


class People(_Section, frozen=True):
    two_for: tuple[ApprovalReason, ...] = ()


class Choice(StrEnum):
    ACCEPT = "accept"
    REVIEW = "review"
    REJECT = "reject"


class Loss(_Section, frozen=True):
    """The costs of errors and of review, in any one unit. A right answer costs nothing."""

    wrong_acceptance: Cost = 200
    wrong_rejection: Cost = 8
    review: Cost = 1

    @property
    def thresholds(self) -> tuple[float, float]:
        """The q to accept up to, and the q to reject from. If review costs too much to pay, they meet."""
        even = self.wrong_rejection / (self.wrong_acceptance + self.wrong_rejection)
        return min(self.review / self.wrong_acceptance, even), max(1 - self.review / self.wrong_rejection, even)

    def choice(self, q: float) -> Choice:
        """The one of least expected loss, where q is the chance that accepting is wrong."""
        accept_to, reject_from = self.thresholds
        return Choice.ACCEPT if q <= accept_to else Choice.REJECT if q >= reject_from else Choice.REVIEW


class Policy(_Section, frozen=True):
    numbers: Rules = Rules()
    duplicates: Duplicates = Duplicates()
    mail: Mail = Mail()
    automation: Automation = Automation()
    people: People = People()
    loss: Loss = Loss()

    def with_formats(self, of_list: Sequence[str]) -> "Policy":
        """The policy with the formats in force: its own if it names any, or else the list's, or else the default."""
        formats = self.numbers.formats or tuple(of_list) or DEFAULT_FORMATS
        return structs.replace(self, numbers=structs.replace(self.numbers, formats=formats))

    def check(self) -> None:
        self.numbers.check()
        if Evidence.ALIKE in self.duplicates.hold:
            raise Refused("duplicates.hold cannot have alike: it is no proof, and amendments would be lost.")
        for pattern in self.automation.slices:
            check_pattern(pattern)
