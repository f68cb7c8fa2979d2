"""Leaves a backlog with release 0.1.0, whose Python runs this script. Never update its imports.

It is given the folder of the test, and `embedded` or `cluster`. The files wait for `extract` and `render`: some held
in the outbox, and some on the bus, where `ocr` has passed over those that need no OCR.
"""

import sys
import time
from pathlib import Path
from threading import Event

from awbflow.worker.crew import Crew
from typer.testing import CliRunner

from awbflow_cli import deployment, wiring
from awbflow_cli.main import app

ROOT, IS_EMBEDDED = Path(sys.argv[1]), sys.argv[2] == "embedded"
FILES = sorted((ROOT / "documents").iterdir())


def command(*words):
    place = ["--out", str(ROOT / "out")] if IS_EMBEDDED else []
    done = CliRunner().invoke(app, [*map(str, words), *place], catch_exceptions=False)
    assert done.exit_code == 0, (words, done.output)


def wait_for(ports, count, rows):
    deadline = time.monotonic() + 120
    while True:
        with ports.database.reading() as db:
            if db.exec_driver_sql(f"SELECT count(*) FROM outbox WHERE {rows}").scalar() >= count:
                break
        assert time.monotonic() < deadline, f"too few: {rows}"
        time.sleep(0.1)


if not IS_EMBEDDED:
    command("setup")
    command("sites", "create", "default", "--folder", ROOT / "out")
command("awbs", "import", ROOT / "awbs.csv")
with deployment.connect(ROOT / "out" if IS_EMBEDDED else None) as (ports, settings):
    relaying, reading = (
        [stage for name in names for stage in wiring.stages(wiring.Service(name), settings, 1)]
        for names in (["action-outbox"], ["render", "ocr"])
    )
    with Crew(relaying, ports, settings, Event()):
        with Crew(reading, ports, settings, Event()):
            command("submit", *FILES[:4])
            wait_for(ports, 4, "topic = 'rendered'")
            wait_for(ports, 1, "topic = 'rendered' AND sent_at IS NOT NULL")
            while ports.bus.lags("live", {"ocr": ["rendered"]})["ocr"].events:
                time.sleep(0.2)
        command("submit", FILES[4])
        wait_for(ports, 5, "topic = 'submitted' AND sent_at IS NOT NULL")
    command("submit", *FILES[5:])
    wait_for(ports, 1, "topic = 'rendered' AND due_at IS NULL")
    wait_for(ports, 1, "topic = 'submitted' AND due_at IS NULL")
