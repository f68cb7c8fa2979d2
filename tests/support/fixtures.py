"""Fixtures that tests in several folders use."""

from contextlib import closing, contextmanager, nullcontext

import pytest
from structlog.testing import capture_logs
from typer.testing import CliRunner

from awbflow.domain.limits import Limits
from awbflow.infra.encryption import master_keys
from awbflow.infra.settings import Settings
from awbflow_admin import deployment
from awbflow_batch.assemble import Assembler
from awbflow_cli.main import app as commands
from awbflow_console.app import create_app
from awbflow_console.dashboard import overview
from devstack.receiver import Receiver
from tests.support.mail_servers import serving
from tests.support.oidc_provider import Provider
from tests.support.print_room import Room


@pytest.fixture
def command(ports, monkeypatch):
    """Runs a command line on the test's ports, and gives what it printed."""
    monkeypatch.setattr(deployment, "connect", lambda *_, **__: nullcontext((ports, Settings())))

    def run(*words, site="yyz"):
        words = [*map(str, words), *(("--site", site) if site else ())]
        done = CliRunner().invoke(commands, words, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output

    with capture_logs():  # or a stage's log would be taken for the command's output
        yield run


@contextmanager
def _console(ports):
    app = create_app(ports, Settings())
    with closing(app.state.context.sandboxes), closing(app.state.context.comparers):
        yield app


@pytest.fixture
def app(ports):
    """The console, on each database."""
    with _console(ports) as made:
        yield made


@pytest.fixture
def replica(ports):
    """A second console beside that one."""
    with _console(ports) as made:
        yield made


@pytest.fixture
def small_app(embedded):
    with _console(embedded) as made:
        yield made


@pytest.fixture(autouse=True)
def _figures_are_counted_each_time(monkeypatch):
    monkeypatch.setattr(overview.FIGURES, "seconds", 0)


@pytest.fixture(scope="session")
def printer():
    with closing(Assembler(Limits(page_pixels=100_000))) as printer:  # small frames are quick
        yield printer


@pytest.fixture
def room(ports, printer):
    return Room(ports, printer)


@pytest.fixture
def small_room(embedded, printer):
    """For rules that do not depend on the database."""
    return Room(embedded, printer)


@pytest.fixture
def receiver():
    with Receiver().serving() as server:
        yield server


@pytest.fixture
def provider():
    with serving(Provider()) as server:
        yield server


@pytest.fixture
def new_master_key(monkeypatch, tmp_path):
    """Turns encryption on, for ports that are made after it."""
    (path := tmp_path / "master.key").write_text(master_keys.new_key() + "\n")
    monkeypatch.setenv("AWBFLOW_MASTER_KEY", f"file:{path}")
    return path
