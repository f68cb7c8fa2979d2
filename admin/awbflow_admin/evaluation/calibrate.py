"""Fits a calibrator to a site's reviewed outcomes, and works out what publishing it would change."""

from collections import Counter
from dataclasses import dataclass

from awbflow.decisions.review_stats import Kind, ReviewOutcome
from awbflow.domain.calibration import ALL, Calibrator, Tally, with_parents
from awbflow.domain.outcomes import Reason
from awbflow.domain.policy import Choice, Policy

_JUDGED = (ReviewOutcome.RIGHT, ReviewOutcome.WRONG)


@dataclass(frozen=True)
class SliceFit:
    slice: str
    outcomes: int
    wrong: int
    basis: str
    """The slice whose record gives the next three: this one, or a parent."""
    q: float
    wrong_at_most: float
    passes_gate: bool
    accepted: bool
    """By the gate and the loss matrix together."""
    automatic: int
    refiled: int
    """Of the automatic ones."""


@dataclass(frozen=True)
class BlindChecks:
    decided: int
    wrong: int
    wrong_at_most: float
    waiting: int


@dataclass(frozen=True)
class Fit:
    calibrator: str | None
    """Its id, or None if the outcomes are too few to say anything."""
    in_force: str
    gate: float
    outcomes: int
    held_for: dict[str, int]
    blind_checks: BlindChecks
    weighed: int
    held_in_force: int
    held_if_published: int
    """Of the weighed, for their slice's record alone."""
    slices: list[SliceFit]


def fit(counts: Counter[Kind], site: str, policy: Policy, in_force: Calibrator) -> tuple[Calibrator, Fit]:
    # Only what was held. People open an automatic match because it is wrong, so those are no sample of anything.
    reviewed = Counter({kind: n for kind, n in counts.items() if kind.held_for and kind.fate in _JUDGED})
    outcomes = ((kind.slice, kind.fate is ReviewOutcome.WRONG) for kind in reviewed.elements())
    new, gate = Calibrator.fit(outcomes, f"reviewed outcomes of site {site}"), policy.automation.gate

    def held_by(calibrator: Calibrator) -> int:
        return sum(count for kind, count in counts.items() if not _accepts(policy, calibrator, kind.slice))

    names = {name for kind in counts for name in with_parents(kind.slice)}
    return new, Fit(
        calibrator=new.id if new.slices.get(ALL, Tally()).is_conclusive(gate) else None,
        in_force=in_force.id,
        gate=gate,
        outcomes=reviewed.total(),
        held_for=dict(Counter(str(kind.held_for) for kind in reviewed.elements()).most_common()),
        blind_checks=_blind_checks(counts),
        weighed=counts.total(),
        held_in_force=held_by(in_force),
        held_if_published=held_by(new),
        slices=[_slice(name, counts, policy, new) for name in sorted(names, key=lambda name: (name != ALL, name))],
    )


def _accepts(policy: Policy, calibrator: Calibrator, name: str) -> bool:
    estimate = calibrator.estimate(name, policy.automation.gate)
    return estimate.passes_gate and policy.loss.choice(estimate.q) is Choice.ACCEPT


def _slice(name: str, counts: Counter[Kind], policy: Policy, calibrator: Calibrator) -> SliceFit:
    own, estimate = calibrator.slices.get(name, Tally()), calibrator.estimate(name, policy.automation.gate)
    automatic = {kind: n for kind, n in counts.items() if not kind.held_for and name in with_parents(kind.slice)}
    return SliceFit(
        slice=name,
        outcomes=own.total,
        wrong=own.wrong,
        basis=estimate.basis,
        q=estimate.q,
        wrong_at_most=calibrator.slices.get(estimate.basis, Tally()).at_most,
        passes_gate=estimate.passes_gate,
        accepted=_accepts(policy, calibrator, name),
        automatic=sum(automatic.values()),
        refiled=sum(count for kind, count in automatic.items() if kind.fate is ReviewOutcome.WRONG),
    )


def _blind_checks(counts: Counter[Kind]) -> BlindChecks:
    fates = Counter[ReviewOutcome]()
    for kind, count in counts.items():
        fates[kind.fate] += count * (kind.held_for is Reason.BLIND_CHECK)
    tally = Tally(fates[ReviewOutcome.RIGHT] + fates[ReviewOutcome.WRONG], fates[ReviewOutcome.WRONG])
    return BlindChecks(tally.total, tally.wrong, tally.at_most, fates[ReviewOutcome.WAITING])
