"""The two kinds of rule. Queries are written with bare names, and `scoped` says whose series they mean."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from awbflow.domain.topology import Enrichment

JOB = "awbflow"
LIVE = 'component!~"replay-.*"'
NO_EXTRAS = f'stage!~"{"|".join(Enrichment)}"'
"""Those wait by design, and no document waits for them."""
_SELECTOR = re.compile(r"\b(awbflow[_:][\w:]+|up)\b(?:\{([^}]*)\})?")


class Severity(StrEnum):
    CRITICAL = "critical"
    WARNING = "warning"


def scoped(query: str, *matchers: str) -> str:
    """Every selector names the job, so that replacing that one text narrows all rules to a namespace."""

    def widen(found: re.Match[str]) -> str:
        own = [found[2]] if found[2] else []
        return found[1] + "{" + ",".join([f'job="{JOB}"', *matchers, *own]) + "}"

    return _SELECTOR.sub(widen, " ".join(query.split()))


@dataclass(frozen=True)
class Record:
    name: str
    query: str
    labels: dict[str, str] = field(default_factory=dict)

    def as_rule(self) -> dict[str, Any]:
        return {"record": self.name, "expr": scoped(self.query), "labels": {"job": JOB, **self.labels}}


@dataclass(frozen=True)
class Alert:
    name: str
    severity: Severity
    query: str
    lasting: str
    summary: str
    """`$site` stands for that label, and `$age` for the value as a length of time."""

    def as_rule(self) -> dict[str, Any]:
        name = f"Awbflow{self.name}"
        summary = re.sub(r"\$(\w+)", _template, self.summary)
        return {
            "alert": name,
            "expr": scoped(self.query),
            "for": self.lasting,
            "labels": {"severity": self.severity.value},
            "annotations": {"summary": summary, "runbook": f"docs/runbook.md#{name.lower()}"},
        }


def _template(found: re.Match[str]) -> str:
    return "{{ $value | humanizeDuration }}" if found[1] == "age" else f"{{{{ $labels.{found[1]} }}}}"
