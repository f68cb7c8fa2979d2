"""A replay: one site's submissions of some time, decided once more beside the live flow."""

import math
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from msgspec import structs

from awbflow.domain import page_changes
from awbflow.domain.decisions import Recommendation
from awbflow.domain.dispositions import PROVED_NEEDLESS, pages_of
from awbflow.domain.errors import Refused
from awbflow.domain.page_changes import PageChange
from awbflow.domain.policy import Policy

DEFAULT_RATE = 20.0
_RATES = 0.01, 1000


class Mode(StrEnum):
    ORIGINAL = "original"
    WHAT_IF = "what-if"
    CORRECTED = "corrected"


class Start(StrEnum):
    """The stage at which a replay starts."""

    MATCH = "match"
    OCR = "ocr"
    RENDER = "render"


class State(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    PREVIEWED = "previewed"
    """It has corrections, which wait to be confirmed."""
    DONE = "done"
    CANCELLED = "cancelled"


class Result(StrEnum):
    """What a replay found for one submission. Where its decisions have several, the first of these counts."""

    ERROR = "error"
    DIFFERS = "differs"
    CORRECTED = "corrected"
    STALE = "stale"
    """It changed between the preview and the correction, and was left alone."""
    SAME = "same"
    SKIPPED = "skipped"
    WAITING = "waiting"
    UNDER_WAY = "under_way"


@dataclass(frozen=True)
class Plan:
    mode: Mode
    since: datetime
    """This and the next are times of receipt."""
    until: datetime
    stage: Start = Start.MATCH
    rate: float = DEFAULT_RATE
    """Submissions a second."""
    policy: Policy | None = None
    calibrator: str | None = None

    def check(self) -> None:
        if self.since >= self.until:
            raise Refused("A replay must start in the past, and before it ends.")
        check_rate(self.rate)
        if self.mode is not Mode.WHAT_IF and (self.policy or self.calibrator):
            raise Refused("Only a what-if replay takes a policy or a calibrator. To correct by one, publish it first.")
        if self.mode is Mode.ORIGINAL and self.stage is not Start.MATCH:
            raise Refused("An original replay starts from the stored observations. To read files again, use what-if.")
        if self.policy:
            self.policy.check()

    def policy_instead_of(self, published: Policy) -> Policy:
        policy = self.policy or published
        calibrator = self.calibrator or policy.automation.calibrator
        return structs.replace(policy, automation=structs.replace(policy.automation, calibrator=calibrator))


@dataclass(frozen=True)
class Finding:
    """What a replay makes of one decision."""

    result: Result
    version: int = 0
    before: Recommendation | None = None
    after: Recommendation | None = None
    note: str | None = None
    release: str | None = None
    """The one that made the decision, if its built-in rules were not ours."""

    @property
    def page_changes(self) -> list[PageChange]:
        """The pages that would change. There are none if the file changes as a whole."""
        if not (self.before and self.after):
            return []
        changes = page_changes.between(self.before, self.after)
        needless = pages_of(self.after.documents, *PROVED_NEEDLESS)
        written = page_changes.last_page(self.before, self.after) - len(needless)
        return [] if len(changes) == 1 and len(changes[0].pages) == written else changes

    @property
    def summary(self) -> str:
        """A line that is the same for like findings, so that a report can count them."""
        if not (self.result is Result.DIFFERS and self.before and self.after):
            return self.note or ""
        was, would_be = (one.reason or one.status for one in (self.before, self.after))
        if changes := self.page_changes:
            change = f"some pages {', '.join(sorted({one.kind for one in changes}))}"
        elif was != would_be:
            change = f"{was} -> {would_be}"
        else:
            change = "filed otherwise" if self.before.filings != self.after.filings else "on other grounds"
        return f"{change}; {self.note}" if self.note else change


def has_same_effect(one: Recommendation, other: Recommendation) -> bool:
    """Whether the other would change nothing: no page's number, and no page's reason for waiting."""
    if not page_changes.last_page(one, other):
        return (one.status, one.reason) == (other.status, other.reason)
    return one.status == other.status and not page_changes.between(one, other)


def check_rate(rate: float) -> None:
    if math.isnan(rate) or not _RATES[0] <= rate <= _RATES[1]:
        raise Refused(f"The rate must be from {_RATES[0]} to {_RATES[1]} submissions a second.")
