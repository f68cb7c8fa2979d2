import shlex

from sqlalchemy import text
from typer.testing import CliRunner

from awbflow.audit import store as audit
from awbflow_cli.main import app


def command(ports, line, code=0):
    """On the cluster that the environment names, or else on the embedded folder."""
    place = ["--out", str(ports.home)] if ports.database.engine.name == "sqlite" else []
    done = CliRunner().invoke(app, [*shlex.split(line), *place], catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.stdout + done.stderr


def write(ports, count=1, site="yyz", actor="user ana", action="case.parked", subject="s", **facts):
    with ports.database.transaction() as db:
        for _ in range(count):
            audit.record(db, site, actor, action, subject, **facts)


def execute(ports, *statements):
    with ports.database.transaction() as db:
        for statement in statements:
            db.execute(text(statement))


def unguard(ports):
    """As the database's owner can."""
    if ports.database.engine.name == "sqlite":
        names = "kept", "unchanged", "sealed_once", "not_replaced"
        execute(ports, "DROP INDEX audit_chain", *(f"DROP TRIGGER audit_{name}" for name in names))
    else:
        execute(ports, "DROP INDEX audit_chain", "ALTER TABLE audit DISABLE TRIGGER USER")
