"""Renders an evaluation's report as one HTML page that loads nothing."""

import math
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from awbflow.sites import policy_toml
from awbflow_admin.evaluation.report import Report
from awbflow_admin.evaluation.scoring import Verdict
from awbflow_admin.percentages import percent

_MOST_MISSES = 200


@dataclass(frozen=True)
class _Scale:
    """Maps shares to 0..1 on a logarithmic scale, since q spans decades."""

    decades: int

    @property
    def ticks(self) -> list[float]:
        return [10.0**-power for power in range(self.decades + 1)]

    def at(self, share: float) -> float:
        return max(0, 1 + math.log10(share) / self.decades) if share else 0


def render(report: Report) -> str:
    environment = Environment(
        loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["percent"] = percent
    accept_to, _ = report.policy.loss.thresholds
    shares = [share for one in report.reliability for share in (one.q, one.wrong / one.numbers, one.wrong_at_most)]
    least = min(filter(None, [accept_to, *shares]))
    wrong, missed = ([one for one in report.documents if one.verdict is v] for v in (Verdict.WRONG, Verdict.MISSED))
    return environment.get_template("report.html").render(
        report=report,
        scale=_Scale(min(8, max(3, math.ceil(-math.log10(least / 2))))),
        accept_to=accept_to,
        misses=[*wrong, *missed[:_MOST_MISSES]],
        left_out=max(0, len(missed) - _MOST_MISSES),
        policy=policy_toml.to_toml(report.policy),
    )
