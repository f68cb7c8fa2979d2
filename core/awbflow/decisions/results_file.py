"""The embedded form's results.jsonl."""

import secrets

from awbflow.decisions import results
from awbflow.infra.disk import disk_outages
from awbflow.infra.ports import STATE_FOLDER, Ports

RESULTS = "results.jsonl"


def write(ports: Ports) -> None:
    draft = ports.home / STATE_FOLDER / f"{RESULTS}.{secrets.token_hex(4)}"
    with disk_outages(RESULTS), ports.database.reading() as db:
        try:
            with draft.open("w", encoding="utf-8") as lines:
                lines.writelines(result.as_json() + "\n" for result in results.in_order(db))
            draft.replace(ports.home / RESULTS)
        finally:
            draft.unlink(missing_ok=True)


def refresh(ports: Ports) -> None:
    """Rewrites the file after an erasure, if there is one, since it has the files' names."""
    if ports.database.is_sqlite and (ports.home / RESULTS).exists():
        write(ports)
