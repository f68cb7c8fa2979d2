"""Builds an evaluation's report. Its fields are the keys of the JSON."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.metadata import version

from awbflow.domain.calibration import Tally
from awbflow.domain.policy import Policy
from awbflow_admin.evaluation.gates import Gate, GateResult, Gates
from awbflow_admin.evaluation.scoring import Document, Figures, figures
from awbflow_match.rules.policy_gate import Terms


@dataclass(frozen=True)
class SliceResult:
    figures: Figures
    gate: Gate


@dataclass(frozen=True)
class ReliabilityBin:
    """The numbers that were given one q, and how many of them were wrong."""

    basis: str
    q: float
    numbers: int
    wrong: int
    wrong_at_least: float
    wrong_at_most: float

    @property
    def is_borne_out(self) -> bool:
        return self.wrong_at_least <= self.q <= self.wrong_at_most


@dataclass(frozen=True)
class Report:
    passed: bool
    strict: bool
    release: str
    calibrator: str
    fitted_on: str
    channel: str
    policy: Policy
    total: SliceResult
    slices: dict[str, SliceResult]
    readers: dict[str, Figures]
    """By the calibrator's slices. They have no gate, since nobody chooses how many documents fall in each."""
    reliability: list[ReliabilityBin]
    documents: list[Document]

    @property
    def rows(self) -> list[tuple[str, SliceResult]]:
        return [*self.slices.items(), ("(total)", self.total)]

    @property
    def conclusion(self) -> str:
        if failed := [name for name, one in self.rows if one.gate.standing is GateResult.FAILS]:
            return f"Failed: {', '.join(failed)}."
        if unproven := sum(one.gate.standing is GateResult.UNPROVEN for one in self.slices.values()):
            return f"Passed: no slice fails. Too small to prove their gates: {unproven} of {len(self.slices)}."
        return "Passed: every slice meets its gates with 95% confidence."


def report_of(documents: list[Document], terms: Terms, gates: Gates) -> Report:
    loss = terms.policy.loss

    def gated(name: str | None, group: list[Document]) -> SliceResult:
        return SliceResult(counted := figures(group, loss), gates.check(name, counted))

    total = gated(None, documents)
    slices = {name: gated(name, group) for name, group in _by(documents, lambda one: one.slice)}
    readers = _by(documents, lambda one: one.weighing.slice if one.weighing else None)
    bases = _by(documents, lambda one: one.weighing.basis if one.weighing else None)
    return Report(
        passed=all(one.gate.standing is not GateResult.FAILS for one in (total, *slices.values())),
        strict=gates.strict,
        release=version("awbflow"),
        calibrator=terms.calibrator.id,
        fitted_on=terms.calibrator.fitted_on,
        channel=terms.channel,
        policy=terms.policy,
        total=total,
        slices=slices,
        readers={name: figures(group, loss) for name, group in readers},
        reliability=sorted((_forecast(name, group, terms) for name, group in bases), key=lambda one: one.q),
        documents=documents,
    )


def _by(documents: Iterable[Document], key: Callable[[Document], str | None]) -> list[tuple[str, list[Document]]]:
    groups = defaultdict(list)
    for one in documents:
        if name := key(one):
            groups[name].append(one)
    return sorted(groups.items())


def _forecast(basis: str, group: list[Document], terms: Terms) -> ReliabilityBin:
    seen = Tally(len(group), sum(one.has_wrong_candidate for one in group))
    q = terms.calibrator.slices.get(basis, Tally()).q
    return ReliabilityBin(basis, q, seen.total, seen.wrong, seen.at_least, seen.at_most)
