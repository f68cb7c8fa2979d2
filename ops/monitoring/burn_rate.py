"""Burn-rate alerts: how fast each SLO's error budget is spent."""

from dataclasses import dataclass

from awbflow.domain.slos import DECISION, DELIVERY, INTAKE, REVIEW, Objective
from ops.monitoring.rules import Alert, Severity

_FEWEST_BAD = 3  # or one slow file at night would be a quiet site's whole hour


@dataclass(frozen=True)
class Burn:
    """A burn-rate rule. The long window shows that it matters, and the short one that it still goes on."""

    long: str
    short: str
    factor: float

    def query(self, objective: Objective) -> str:
        own, limit = f'slo="{objective.name}"', f"{self.factor * (1 - objective.target):.4g}"
        return f"""(awbflow:slo_bad:ratio{self.long}{{{own}}} > {limit}
            and awbflow:slo_bad:ratio{self.short}{{{own}}} > {limit}
            and ignoring (result) awbflow:slo_events:increase{self.long}{{{own},result="bad"}} >= {_FEWEST_BAD})"""


FAST = (Burn("1h", "5m", 14.4), Burn("6h", "30m", 6))
SLOW = (Burn("1d", "2h", 3), Burn("3d", "6h", 1))


def _alert(objective: Objective, severity: Severity, burns: tuple[Burn, ...], summary: str) -> Alert:
    query = " or ".join(burn.query(objective) for burn in burns)
    lasting = "2m" if severity is Severity.CRITICAL else "15m"
    return Alert(f"{objective.name.title()}BudgetBurn", severity, query, lasting, summary)


ALERTS = (
    *(
        _alert(objective, severity, burns, summary)
        for objective, summary in (
            (DECISION, "Too many of $site's files are neither matched nor in review after five minutes."),
            (INTAKE, "The API turns away too many files, through faults or overload."),
            (DELIVERY, "Too many of $site's files and messages are undelivered after five minutes."),
        )
        for severity, burns in ((Severity.CRITICAL, FAST), (Severity.WARNING, SLOW))
    ),
    # Waking an engineer gets no case reviewed.
    _alert(REVIEW, Severity.WARNING, FAST + SLOW, "Too many of $site's cases are still open after eight hours."),
)
