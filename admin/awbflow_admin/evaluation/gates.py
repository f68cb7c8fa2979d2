"""Release gates: whether a slice's rates of wrong and touchless filing pass."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum

from awbflow.domain.calibration import Tally
from awbflow.domain.errors import Refused
from awbflow_admin.evaluation.scoring import Figures
from awbflow_admin.percentages import parse_share, percent


class GateResult(StrEnum):
    PASSES = "passes"
    UNPROVEN = "unproven"
    """Its documents are too few to tell."""
    FAILS = "fails"


@dataclass(frozen=True)
class Threshold:
    usual: float
    by_slice: dict[str, float]

    @classmethod
    def of(cls, typed: Sequence[str], usual: float, slices: Collection[str]) -> "Threshold":
        """Parses options, each SHARE or SLICE=SHARE."""
        shares = {name.strip(): parse_share(share) for name, _, share in (one.rpartition("=") for one in typed)}
        usual = shares.pop("", usual)
        if unknown := shares.keys() - slices:
            raise Refused(f"No document is in slice {min(unknown)!r}. There are: {', '.join(sorted(slices))}.")
        return cls(usual, shares)

    def for_slice(self, name: str | None) -> float:
        return self.by_slice.get(name or "", self.usual)


@dataclass(frozen=True)
class Gate:
    max_wrong: float
    min_touchless: float
    standing: GateResult
    why: tuple[str, ...]


@dataclass(frozen=True)
class Gates:
    max_wrong: Threshold
    min_touchless: Threshold
    strict: bool = False

    def check(self, name: str | None, figures: Figures) -> Gate:
        """Judges a slice. A wrong filing gets no benefit of the doubt. Review does, since it did no harm."""
        most, least = self.max_wrong.for_slice(name), self.min_touchless.for_slice(name)
        wrong, filed = Tally(figures.documents, figures.wrong), Tally(figures.fileable, figures.touchless)
        faults, doubts = [], []
        if wrong.is_over(most):
            faults.append(f"{figures.wrong} of {figures.documents} filed wrongly is over {percent(most)}")
        elif wrong.at_most > most:
            doubts.append(f"up to {percent(wrong.at_most)} may be filed wrongly, which is over {percent(most)}")
        if filed.at_most < least:
            faults.append(f"{figures.touchless} of {figures.fileable} touchless is under {percent(least)}")
        elif figures.fileable and filed.at_least < least:
            doubts.append(f"as few as {percent(filed.at_least)} may be touchless, which is under {percent(least)}")
        faults += doubts * self.strict
        standing = GateResult.FAILS if faults else GateResult.UNPROVEN if doubts else GateResult.PASSES
        return Gate(most, least, standing, tuple(faults or doubts))
