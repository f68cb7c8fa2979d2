import json
import shlex
from contextlib import closing, contextmanager
from pathlib import Path

from typer.testing import CliRunner

from awbflow.db import tables
from awbflow.domain.retention import Extent, Subject
from awbflow.infra.ports import Ports
from awbflow.retention import holds
from awbflow_cli.main import app
from tests.support.basics import rows
from tests.support.commands import command


def back_up(ports, vault):
    return Path(command(ports, f"backup {vault}").splitlines()[0].removeprefix("Made "))


def restore(backup, home, options="", code=0):
    done = CliRunner().invoke(app, ["restore", str(backup), "--out", str(home), *shlex.split(options)])
    if not isinstance(done.exception, SystemExit | None):
        raise done.exception
    assert done.exit_code == code, done.output
    return done.output


@contextmanager
def opened(home):
    ports = Ports.embedded(home)
    with closing(ports.database):
        yield ports


def verified(ports, options="", code=0):
    """Each finding's kind by its place, and the summary."""
    *found, summary = map(json.loads, command(ports, f"verify --json {options}", code).splitlines())
    return {one["where"]: one["kind"] for one in found}, summary


def files(ports):
    return {row.id: row for row in rows(ports, tables.submissions)}


def hold(ports, name, extent="submission", site="yyz"):
    return holds.place(ports, Subject(site, Extent(extent), name), "ann", "matter 9")


def on_disk(home):
    return {path: path.read_bytes() for path in (home / ".awbflow").rglob("*") if path.is_file()}
