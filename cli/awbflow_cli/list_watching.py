"""Starts watching a shipment list's file, and reloads it, from a command."""

from pathlib import Path

from awbflow import list_intake
from awbflow.db import list_watches, lists
from awbflow.db.list_refusals import Refusal
from awbflow.db.lists import ListChange
from awbflow.domain.errors import Refused, Unavailable
from awbflow.domain.filenames import as_text
from awbflow.domain.listing import Layout
from awbflow.listfile.reader import tidied
from awbflow.ports import Ports
from awbflow.settings import ClusterSettings, Settings
from awbflow_cli import deployment
from awbflow_cli.actor import command_actor
from awbflow_ingress import list_watcher

_WAIT_SECONDS = 45


def start(ports: Ports, site: str, path: Path, layout: Layout) -> None:
    if as_text(whole := str(path.absolute())) != whole:
        raise Refused(f"Cannot watch {whole!r}: its name is not plain text.")
    with ports.database.transaction() as db:
        list_watches.start(db, site, whole, tidied(layout))
        deployment.record(db, site, "list.watched")


def reload(ports: Ports, settings: Settings, site: str) -> ListChange | Refusal:
    """Reloads the watched file. A cluster's may be mounted only where ingress runs, so there ingress is asked to."""
    if not isinstance(settings, ClusterSettings):
        return list_watcher.reload(ports, settings.limits, site, command_actor())
    with ports.database.transaction() as db:
        before = lists.current_version(db, site)
        list_watches.request_reload(db, site)
        deployment.record(db, site, "list.reloaded")
    if verdict := list_intake.await_reload(ports.database, site, before, _WAIT_SECONDS):
        return verdict
    raise Unavailable("No ingress service has answered yet. The request stands: see awbflow awbs status.")
