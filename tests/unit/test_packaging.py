"""The images' dependency sets and the chart's copies of facts, held to their sources. `make check-ops` runs them."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import grimp
import pytest
import yaml

from awbflow.domain.topology import LIVE_GROUPS
from awbflow.infra.settings import Settings
from awbflow_admin.wiring import Service
from awbflow_monitor.settings import MonitorSettings
from ops.chart import pools, schema
from tests.support.basics import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
OURS = PROJECT["tool"]["importlinter"]["root_packages"]
# Their work is the whole pipeline's, or any one service's.
NOT_IN_AN_IMAGE = {"evaluate", "identify", "run", "serve", "service"}


def name_of(requirement):
    return re.sub(r"[_.]", "-", re.match(r"[\w.-]+", requirement)[0].lower())


def pins(file):
    return {line for line in (ROOT / "requirements" / file).read_text().splitlines() if not line.startswith("#")}


def group(name):
    entries = PROJECT["dependency-groups"][name]
    return set().union(*({name_of(one)} if isinstance(one, str) else group(one["include-group"]) for one in entries))


@pytest.fixture(scope="module")
def lacking():
    """The libraries that some modules may import, however late, and that a service's set does not hold."""
    options = {"include_external_packages": True, "exclude_type_checking_imports": True, "cache_dir": None}
    graph, providers = grimp.build_graph(*OURS, **options), packages_distributions()
    graph.remove_module("awbflow_admin.wiring")  # it imports only the service that is asked for

    def lacking(service, *packages):
        held = set(map(name_of, pins(f"services/{service}.txt")))
        reached = set().union(*(graph.find_upstream_modules(name, as_package=True) for name in packages))
        libraries = {name for name in reached if name.split(".")[0] not in (*OURS, *sys.stdlib_module_names)}
        return {name for name in libraries if held.isdisjoint(map(name_of, providers[name]))}

    return lacking


def test_the_sets_together_are_the_projects_dependencies():
    together = set().union(*(group(f"service-{service}") for service in Service))
    assert together == set(map(name_of, PROJECT["project"]["dependencies"]))
    assert {path.stem for path in (ROOT / "requirements/services").iterdir()} == set(Service)


@pytest.mark.parametrize("service", Service)
def test_a_set_is_locked_at_the_versions_that_are_tested(service):
    own = pins(f"services/{service}.txt")
    assert {line.split(" ;")[0] for line in own} <= {line.split(" ;")[0] for line in pins("runtime.txt")}
    assert group(f"service-{service}") <= set(map(name_of, own)), "run `make lock`"
    assert {name for name in map(name_of, own) if name.startswith("opencv")} <= {"opencv-python-headless"}


@pytest.mark.parametrize("service", Service)
def test_a_set_holds_all_that_its_service_imports(service, lacking):
    (package,) = (ROOT / "services" / service).glob("awbflow_*")
    assert (
        lacking(service, package.name, "awbflow.infra.ports", "awbflow.worker", "awbflow_cli.commands.setup") == set()
    )


def test_the_consoles_set_runs_the_commands(lacking):
    commands = {path.stem for path in (ROOT / "cli/awbflow_cli/commands").glob("[!_]*.py")} - NOT_IN_AN_IMAGE
    missing = lacking("console", "awbflow.lists.parse", *(f"awbflow_cli.commands.{name}" for name in commands))
    assert missing <= {"pytesseract"}  # doctor looks before it imports


def test_a_missing_library_is_noticed(lacking):
    assert {"cv2", "pytesseract"} <= lacking("match", "awbflow_ocr")


def test_the_charts_schema_is_up_to_date():
    assert schema.FILE.read_text() == schema.generated(), "run `make chart-schema`"


def test_the_charts_stages_are_up_to_date():
    assert pools.FILE.read_text() == pools.generated(), "run `make chart-schema`"


def test_the_charts_facts_are_the_products():
    facts = yaml.safe_load((schema.CHART / "pools.yaml").read_text())
    assert facts["settings"] == {name: Settings.model_fields[name.lower()].default for name in facts["settings"]}
    assert {pool["args"][0] for pool in facts["pools"].values()} == set(Service)
    live = [pool for pool in facts["pools"].values() if "stages" in pool and "replay" not in pool]
    topics = {stage: tuple(topics) for pool in live for stage, topics in pool["stages"].items()}
    assert topics == LIVE_GROUPS


def test_the_docs_have_a_row_for_every_setting():
    cells = re.findall(r"^\| (`.+?`) \|", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"\w+", " ".join(cells))) == {name.upper() for name in MonitorSettings.model_fields}
