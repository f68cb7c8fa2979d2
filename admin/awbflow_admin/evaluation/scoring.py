"""Scores decisions against their labels, and works out a slice's figures."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from statistics import fmean

from awbflow.domain.calibration import Tally
from awbflow.domain.decisions import Weighing
from awbflow.domain.errors import Refused
from awbflow.domain.outcomes import HELD, Reason, Status
from awbflow.domain.policy import Loss
from awbflow_admin.evaluation.labels import Label
from awbflow_admin.identify import Identified


class Verdict(StrEnum):
    RIGHT = "right"
    MISSED = "missed"
    """Held, though it should have been filed, or held in another way."""
    WRONG = "wrong"


@dataclass(frozen=True)
class Document:
    file: str
    slice: str
    accepted: tuple[str, ...]
    verdict: Verdict
    status: Status
    awb: str | None
    reason: Reason | None
    weighing: Weighing | None

    @property
    def has_wrong_candidate(self) -> bool:
        return self.weighing is not None and self.weighing.awb not in self.accepted

    @property
    def in_words(self) -> str:
        return f"filed under {self.awb}" if self.awb else f"{self.status}: {self.reason and self.reason.in_words}"

    def cost(self, loss: Loss) -> float:
        if self.status is Status.MATCHED:
            return loss.wrong_acceptance * (self.verdict is Verdict.WRONG)
        is_wrongly_rejected = self.reason is Reason.CANDIDATE_REJECTED and not self.has_wrong_candidate
        return loss.wrong_rejection if is_wrongly_rejected else loss.review


@dataclass(frozen=True)
class Figures:
    documents: int
    fileable: int
    """Those whose every accepted answer is a number."""
    touchless: int
    touchless_rate: float | None
    wrong: int
    wrong_rate: float
    wrong_at_most: float
    review: int
    review_rate: float
    expected_loss: float
    brier: float | None


def score(labels: Mapping[Path, Label], found: Iterable[Identified | OSError]) -> Iterator[Document]:
    """Scores each result. `found` is in the order of the labels. A container's members are each held to its label."""
    waiting = iter(labels.values())
    for one in found:
        if isinstance(one, OSError):
            raise Refused(f"Cannot read {one.filename}: {one.strerror}.")
        if one.parent is None:
            label = next(waiting)
        if (outcome := one.outcome).status is not Status.EXPANDED:
            awb = outcome.filings[0].awb if outcome.filings else None
            is_right = (awb or outcome.status) in label.accepted
            verdict = Verdict.RIGHT if is_right else Verdict.WRONG if awb else Verdict.MISSED
            name = _full_name(one, label)
            yield Document(
                name, label.slice, label.accepted, verdict, outcome.status, awb, outcome.reason, outcome.weighing
            )


def figures(documents: Sequence[Document], loss: Loss) -> Figures:
    fileable = [one for one in documents if set(one.accepted).isdisjoint(HELD)]
    touchless = sum(one.verdict is Verdict.RIGHT for one in fileable)
    wrong = sum(one.verdict is Verdict.WRONG for one in documents)
    review = sum(one.status is not Status.MATCHED for one in documents)
    errors = [(one.weighing.q - one.has_wrong_candidate) ** 2 for one in documents if one.weighing]
    return Figures(
        documents=len(documents),
        fileable=len(fileable),
        touchless=touchless,
        touchless_rate=touchless / len(fileable) if fileable else None,
        wrong=wrong,
        wrong_rate=wrong / len(documents),
        wrong_at_most=Tally(len(documents), wrong).at_most,
        review=review,
        review_rate=review / len(documents),
        expected_loss=fmean(one.cost(loss) for one in documents),
        brier=fmean(errors) if errors else None,
    )


def _full_name(one: Identified, label: Label) -> str:
    return f"{_full_name(one.parent, label)}/{one.file}" if one.parent else label.file
