import shlex

import pytest
from typer.testing import CliRunner

from awbflow_cli.main import app


@pytest.fixture
def on_cluster(cluster_settings):
    """Runs a command on a deployment that has not been set up."""

    def run(line, code=0, **settings):
        variables = {f"AWBFLOW_{name}": value for name, value in settings.items()}
        done = CliRunner().invoke(app, shlex.split(line), env=variables, catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done.stdout if "--json" in line else done.output

    return run
