"""The series that the services export, and those that the generated files ask for."""

import json
import re

import yaml
from prometheus_client import Counter, Gauge, Histogram

from awbflow.infra.telemetry import metrics
from awbflow_monitor import metrics as monitors
from ops.monitoring import files

OF_TARGETS = {"job", "namespace", "pod", "component"}
SELECTOR = re.compile(r"\b(awbflow[_:][\w:]+|up)\{([^}]*)\}")
_SUFFIXES = {Counter: ["_total"], Gauge: [""], Histogram: ["_bucket", "_sum", "_count"]}


def exported():
    """The labels of each."""
    found = {"up": set()}
    for one in (*vars(metrics).values(), *vars(monitors).values()):
        if isinstance(one, monitors.Figure):
            found[one.name] = set(one.labels)
        found |= {one._name + suffix: set(one._labelnames) for suffix in _SUFFIXES.get(type(one), ())}
    return found


def rules(kind):
    groups = yaml.safe_load(files.RULES.read_text())["groups"]
    return [rule for group in groups for rule in group["rules"] if kind in rule]


def dashboards():
    return {path.stem: json.loads(path.read_text()) for path in sorted(files.DASHBOARDS.glob("*.json"))}


def panel_queries():
    """With the place and legend of each."""
    return [
        (f"{name}: {panel['title']}", target["expr"], target.get("legendFormat", ""))
        for name, board in dashboards().items()
        for panel in board["panels"]
        for target in panel.get("targets", ())
    ]


def labels_in(matchers):
    return set(re.findall(r'(\w+)[=!]~?=?"', matchers))
