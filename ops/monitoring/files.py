"""The generated files, and what each must hold."""

import json
from pathlib import Path
from typing import Any

import yaml
from grafana_foundation_sdk.cog.encoder import JSONEncoder

from ops.monitoring import alerts, burn_rate, dashboards, recording

ROOT = Path(__file__).resolve().parents[2]
RULES = ROOT / "helm/awbflow/files/rules.yaml"
DASHBOARDS = RULES.with_name("dashboards")


def every() -> dict[Path, str]:
    boards = {DASHBOARDS / f"{name}.json": _a_panel_a_line(board.build()) for name, board in dashboards.every().items()}
    return {RULES: _rules(), **boards}


def _rules() -> str:
    groups = [
        {"name": "awbflow.stages", "rules": [one.as_rule() for one in recording.STAGES]},
        {"name": "awbflow.slos", "rules": [one.as_rule() for one in recording.slos(recording.HOURS)]},
        {
            "name": "awbflow.slos.days",
            "interval": "2m",  # they read many samples, and move slowly
            "rules": [one.as_rule() for one in recording.slos(recording.DAYS)],
        },
        {"name": "awbflow.budgets", "rules": [one.as_rule() for one in burn_rate.ALERTS]},
        {"name": "awbflow.alerts", "rules": [one.as_rule() for one in alerts.ALERTS]},
    ]
    text = yaml.safe_dump({"groups": groups}, sort_keys=False, width=116)
    return f"# Generated from ops/monitoring/ by `make alerts`.\n{text}"


def _a_panel_a_line(board: object) -> str:
    """Small, and a change to one panel is a change to one line."""
    content = json.loads(JSONEncoder().encode(board))
    panels = ",\n".join(_compact({**panel, "id": number}) for number, panel in enumerate(content.pop("panels"), 1))
    return f'{_compact(content)[:-1]},"panels":[\n{panels}\n]}}\n'


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))
