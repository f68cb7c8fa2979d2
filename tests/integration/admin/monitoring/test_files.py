"""The generated files and the docs agree with each other and with the code."""

import re
from itertools import combinations

import typer.main

from awbflow.infra.telemetry import metrics
from awbflow.worker.retry_policy import Outcome
from awbflow_cli.main import app
from ops.monitoring import files
from tests.support import metric_catalogue

DOCS = files.ROOT / "docs"
PACKAGES = {path.name for path in files.ROOT.glob("services/*/awbflow_*")} | {"awbflow_cli", "awbflow_schemas"}


def test_the_generated_files_are_current():
    found = {path: path.read_text() for path in (files.RULES, *files.DASHBOARDS.iterdir())}
    assert found == files.every(), "run `make alerts`"


def test_each_alert_has_a_runbook_entry_and_each_entry_an_alert():
    entries = re.findall(r"^### (\w+)\n\n\S", (DOCS / "runbook.md").read_text(), re.MULTILINE)
    assert sorted(entries) == sorted({rule["alert"] for rule in metric_catalogue.rules("alert")})


def test_the_runbooks_commands_and_options_exist():
    lines = re.findall(r"(?:`|^)awbflow ([^`\n#]+)", (DOCS / "runbook.md").read_text(), re.MULTILINE)
    assert len(lines) > 30
    for line in lines:
        command, words = typer.main.get_command(app), line.split()
        while hasattr(command, "commands"):
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        options = {name for one in command.params for name in (*one.opts, *one.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= options, line


def test_queries_name_only_series_and_labels_that_exist():
    exported, recorded = metric_catalogue.exported(), {rule["record"] for rule in metric_catalogue.rules("record")}
    queries = [rule["expr"] for rule in metric_catalogue.rules("expr")] + [
        query for _, query, _ in metric_catalogue.panel_queries()
    ]
    for query in queries:
        selectors = metric_catalogue.SELECTOR.findall(query)
        assert selectors, query
        for name, matchers in selectors:
            assert name in recorded or name in exported, query
            assert (
                name in recorded or metric_catalogue.labels_in(matchers) <= exported[name] | metric_catalogue.OF_TARGETS
            ), query


def named_in(text):
    return {name.removesuffix("_bucket") for name in re.findall(r"\bawbflow_[a-z_]+[a-z]\b", text)} - PACKAGES


def test_the_docs_name_only_metrics_that_exist_and_one_page_names_them_all():
    names = {re.sub(r"_(bucket|sum|count)$", "", name) for name in metric_catalogue.exported()} - {"up"}
    for page in (*DOCS.glob("*.md"), files.ROOT / "README.md"):
        assert named_in(page.read_text()) <= names, page.name
    own = {name for name in names if not name.startswith("awbflow_monitor_")}
    assert own <= named_in((DOCS / "metrics.md").read_text())


def test_panels_fit_the_grid_and_do_not_overlap():
    for board in metric_catalogue.dashboards().values():
        places = [panel["gridPos"] for panel in board["panels"]]
        cells = [{(at["x"] + x, at["y"] + y) for x in range(at["w"]) for y in range(at["h"])} for at in places]
        assert all(at["x"] + at["w"] <= 24 for at in places)
        assert all(one.isdisjoint(other) for one, other in combinations(cells, 2))


def test_every_ending_starts_at_zero():
    assert set(metrics.EVENT_RESULTS) == set(Outcome)
