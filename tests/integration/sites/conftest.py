from contextlib import nullcontext

import pytest
from structlog.testing import capture_logs
from typer.testing import CliRunner

from awbflow.infra.settings import Settings
from awbflow_admin import deployment
from awbflow_cli.main import app


@pytest.fixture
def command(ports, monkeypatch):
    """Runs a command line on the test's ports, and gives what it printed."""
    monkeypatch.setattr(deployment, "connect", lambda *_, **__: nullcontext((ports, Settings())))

    def run(*words, site="yyz"):
        words = [*map(str, words), *(("--site", site) if site else ())]
        done = CliRunner().invoke(app, words, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output

    with capture_logs():  # or a stage's log would be taken for the command's output
        yield run
