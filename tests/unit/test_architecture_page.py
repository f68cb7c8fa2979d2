"""docs/architecture.md names only what exists, and every layer and table."""

import re
import tomllib

from awbflow.db import tables
from tests.support.basics import ROOT

PAGE = (ROOT / "docs/architecture.md").read_text()


def named_in(heading):
    section = PAGE.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return [re.findall(r"`([^`]+)`", line) for line in section.splitlines() if line.startswith("|")]


def test_it_has_the_layers_in_their_order():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    (layers,) = (one["layers"] for one in contracts if one.get("containers") == ["awbflow"])
    named = (name.rstrip("/") for row in named_in("Layers") for name in row)
    assert [name for name in named if name in layers] == layers


def test_it_gives_each_table_one_owner():
    owned = [name for row in named_in("Who writes which tables") for name in row if "/" not in name]
    assert sorted(owned) == sorted(tables.metadata.tables)


def test_every_module_that_it_names_exists():
    paths = [str(path) for top in ("core", "services") for path in (ROOT / top).rglob("*.py")]
    named = [
        name
        for heading in ("One file, from receipt to TIFF", "Where to find")
        for row in named_in(heading)
        for name in row
    ]
    modules = [name.rpartition(": ") for name in named if name.endswith((".py", "/"))]
    assert modules
    assert [
        end for service, _, end in modules if not any(f"/{end}" in one and f"/{service}" in one for one in paths)
    ] == []
