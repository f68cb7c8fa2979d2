"""Starting to watch a list, and reloading it, from a command."""

import time
from pathlib import Path

from awbflow.db import list_refusals, list_watches, lists
from awbflow.db.list_refusals import Refusal
from awbflow.db.lists import ListChange
from awbflow.domain.errors import Refused, Unavailable
from awbflow.domain.filenames import as_text
from awbflow.domain.listing import Layout
from awbflow.listfile.reader import tidied
from awbflow.ports import Ports
from awbflow.settings import ClusterSettings, Settings
from awbflow_cli import deployment
from awbflow_cli.options import who
from awbflow_ingress import list_watcher

_POLL_SECONDS = 0.1
_WAIT_SECONDS = 45


def start(ports: Ports, site: str, path: Path, layout: Layout) -> None:
    if as_text(whole := str(path.absolute())) != whole:
        raise Refused(f"Cannot watch {whole!r}: its name is not plain text.")
    with ports.database.transaction() as db:
        list_watches.start(db, site, whole, tidied(layout))
        deployment.record(db, site, "list.watched")


def reload(ports: Ports, settings: Settings, site: str) -> ListChange | Refusal:
    """A cluster's file may be mounted only where ingress runs, so there ingress is asked to read it."""
    if not isinstance(settings, ClusterSettings):
        return list_watcher.reload(ports, settings.limits, site, who())
    with ports.database.transaction() as db:
        before = lists.current_version(db, site)
        list_watches.ask(db, site)
        deployment.record(db, site, "list.reloaded")
    deadline = time.monotonic() + _WAIT_SECONDS
    while time.monotonic() < deadline:
        with ports.database.reading() as db:
            if not (watch := list_watches.get(db, site)):
                raise Refused(f"Site {site} watches no list: see awbflow awbs watch.")
            if not watch.is_asked:
                refusal, last = list_refusals.last(db, site), lists.latest(db, site)
                if refusal and (watch.unreachable or watch.trouble):
                    return refusal
                assert last
                return last if last.version > before else ListChange(last.version, last.numbers, warnings=last.warnings)
        time.sleep(_POLL_SECONDS)
    raise Unavailable("No ingress service has answered yet. The request stands: see awbflow awbs status.")
