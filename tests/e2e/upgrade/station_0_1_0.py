"""Makes a station with release 0.1.0, whose Python runs this script. Its imports are that release's: never update them.

It is given the folder of the test, and `embedded` or `cluster`. It leaves what it saw in `made.json` there.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from threading import Event

from awbflow.worker.crew import Crew
from typer.testing import CliRunner

from awbflow.db import audit
from awbflow_cli import deployment, wiring
from awbflow_cli.main import app

ROOT, IS_EMBEDDED = Path(sys.argv[1]), sys.argv[2] == "embedded"
OUT, GIVEN = ROOT / "out", json.loads((ROOT / "given.json").read_text())
SERVICES = ("render", "ocr", "match", "dedup", "batch", "action-outbox")
UNFINISHED = {
    "decide": "submissions WHERE status = 'pending' AND id NOT IN (SELECT submission_id FROM observation_sets)",
    "dedup": "submissions WHERE status = 'pending'",
    "batch": "filings WHERE withdrawn_at IS NULL AND id NOT IN (SELECT filing_id FROM screenings)",
    "queue": "filings JOIN screenings ON filing_id = id WHERE withdrawn_at IS NULL AND outcome <> 'rejected'"
    " AND id NOT IN (SELECT filing_id FROM batch_parts)",
    "build": "batch_parts WHERE batch_id IS NULL",
    "deliver": "batches WHERE built_at IS NULL",
    "planned": "batches WHERE finished_at IS NULL",
    "done": "actions WHERE done_at IS NULL AND kind <> 'refresh'",
}
"""What there must be none of, there and on every line above, once all work has got that far."""


def command(*words):
    place = ["--out", str(OUT)] if IS_EMBEDDED else []
    done = CliRunner().invoke(app, [*map(str, words), *place], catch_exceptions=False)
    assert done.exit_code == 0, (words, done.output)
    return done.stdout


def reach(ports, step):
    deadline = time.monotonic() + 120
    for name, rows in UNFINISHED.items():
        while True:
            with ports.database.reading() as db:
                if not db.exec_driver_sql(f"SELECT count(*) FROM {rows}").scalar():
                    break
            assert time.monotonic() < deadline, f"still there: {rows}"
            if name == "build":
                command("batch", "flush")
            time.sleep(0.1)
        if name == step:
            return


def submit(*names):
    command("submit", *(ROOT / "documents" / name for name in names))


def erase(name):
    which = "erase", "--submission", name, "--json"
    return command(*which, "--confirm", json.loads(command(*which))["confirm"], "--why", "request 7")


def back_up():
    if IS_EMBEDDED:
        command("backup", ROOT / "backups")
    else:
        subprocess.run(GIVEN["dump"], check=True)
        command("backup", "--record-only")


def work(ports, crew, made):
    submit("erased.pdf")
    reach(ports, "done")
    made["attestation"] = erase("erased.pdf")
    submit(*GIVEN["settled"])
    reach(ports, "queue")
    submit(*GIVEN["repeats"])
    command("decide", "stack.pdf", *(word for part in GIVEN["split"] for word in ("--awb", part)))
    reach(ports, "queue")
    command("release", "released.pdf")
    command("holds", "place", "--shipment", GIVEN["held"], "--why", "matter 12")
    reach(ports, "done")
    back_up()
    made["backed_up"] = command("results")

    for stage in "deliver", "build", "batch", "dedup", "decide":
        command("pause", stage, "--why", "upgrade")
        while not all(pulse.paused_by_hand for pulse in crew.pulses if pulse.stage == stage):
            time.sleep(0.1)
        submit(f"before {stage}.pdf")
        reach(ports, stage)


def main():
    if not IS_EMBEDDED:
        command("setup")
        command("sites", "create", "default", "--folder", OUT)
    command("awbs", "import", ROOT / "awbs.csv")
    command("policy", "set", "duplicates.look_back_days=60", "--why", "short routes")
    command("users", "invite", "ana@example.org", "--role", "reviewer")
    made = {"key": command("keys", "create").strip()}
    with deployment.connect(OUT if IS_EMBEDDED else None) as (ports, settings):
        stages = [stage for name in SERVICES for stage in wiring.stages(wiring.Service(name), settings, 1)]
        with Crew(stages, ports, settings, Event()) as crew:
            work(ports, crew, made)
        submit("before render.pdf")
        audit.seal(ports.database)
    made |= {
        "results": command("results"),
        "heads": command("audit", "head"),
        "holds": command("holds", "list", "--json"),
    }
    (ROOT / "made.json").write_text(json.dumps(made))


main()
