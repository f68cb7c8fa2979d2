"""Scores decisions against their labels, and works out a slice's figures."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path
from statistics import fmean

from awbflow.domain import decisions, dispositions
from awbflow.domain.calibration import Tally
from awbflow.domain.decisions import Disposition, Weighing
from awbflow.domain.dispositions import PROVED_NEEDLESS
from awbflow.domain.errors import Refused
from awbflow.domain.outcomes import HELD, Reason, Status
from awbflow.domain.policy import Loss
from awbflow.domain.wording import numbered
from awbflow_admin.evaluation.labels import BLANK, Label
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
    pages: tuple[int, ...] = ()
    """None are given if it is the whole file."""

    @property
    def has_wrong_candidate(self) -> bool:
        return self.weighing is not None and self.weighing.awb not in self.accepted

    @property
    def in_words(self) -> str:
        unfiled = f"{self.status}: {self.reason.in_words}" if self.reason else "left out"
        fate = f"filed under {self.awb}" if self.awb else unfiled
        return f"{fate} ({numbered('page', self.pages)})" if self.pages else fate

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


def score(labels: Mapping[Path, Sequence[Label]], found: Iterable[Identified | OSError]) -> Iterator[Document]:
    """Scores each document. `found` is in the order of the labels. A container's members are each held to its label."""
    waiting = iter(labels.values())
    for one in found:
        if isinstance(one, OSError):
            raise Refused(f"Cannot read {one.filename}: {one.strerror}.")
        if one.parent is None:
            its = next(waiting)
        if one.outcome.status is not Status.EXPANDED:
            yield from _of_file(one, its)
        elif any(label.pages for label in its):
            raise Refused(f"{its[0].file!r} holds other files, so its label cannot name pages.")


def _of_file(file: Identified, labels: Sequence[Label]) -> Iterator[Document]:
    """A label with pages is one document. The other pages count as the documents that they were cut into."""
    cut = dispositions.documents_of(file.outcome, file.pages)
    named = {page for label in labels for page in label.pages}
    rest = [one for one in dispositions.without(cut, named) if one.disposition not in PROVED_NEEDLESS]
    if file.pages and max(named, default=0) > file.pages:
        raise Refused(f"{labels[0].file!r} has a label for page {max(named)}, but its last is {file.pages}.")
    if rest and all(label.pages for label in labels):
        raise Refused(f"{labels[0].file!r} has no label for {numbered('page', dispositions.pages_of(rest))}.")
    for label in (label for label in labels if BLANK not in label.accepted):
        if label.pages or not cut:
            yield _scored(file, label, dispositions.only(cut, label.pages), label.pages)
        else:
            is_alone = len(rest) == 1 and not named
            yield from (_scored(file, label, [one], () if is_alone else one.pages) for one in rest)


def _scored(file: Identified, label: Label, parts: Sequence[decisions.Document], pages: tuple[int, ...]) -> Document:
    """Judges a document by the worst that became of its parts."""
    outcome, name = file.outcome, _full_name(file, label)
    filed = [one for one in parts if one.disposition is Disposition.FILED]
    waiting = [one for one in parts if one.disposition is Disposition.OPEN]
    said = partial(Document, name, label.slice, label.accepted, pages=pages)
    if wrong := next((one for one in filed if one.awb not in label.accepted), None):
        return said(Verdict.WRONG, Status.MATCHED, wrong.awb, None, wrong.weighing)
    if waiting or not parts:
        held = waiting[0] if waiting else outcome
        verdict = Verdict.RIGHT if outcome.status in label.accepted else Verdict.MISSED
        return said(verdict, outcome.status, None, held.reason, _withheld(held.weighing, pages))
    if filed:
        return said(Verdict.RIGHT, Status.MATCHED, filed[0].awb, None, filed[0].weighing)
    return said(Verdict.WRONG, Status.MATCHED, None, None, None)  # all of it was left out


def _withheld(weighing: Weighing | None, pages: Sequence[int]) -> Weighing | None:
    """Of a file that is left to be decided unaided, the weighing of these pages."""
    if not (weighing and weighing.pages and pages):
        return weighing
    return next((one for one in (weighing, *weighing.others) if set(pages) & set(one.pages)), None)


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
