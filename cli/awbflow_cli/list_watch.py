"""Starts watching a shipment list's file, and reloads it, from a command."""

from pathlib import Path

from awbflow.domain.errors import Refused, Unavailable
from awbflow.domain.filenames import as_text
from awbflow.domain.shipment_list import Layout
from awbflow.infra.ports import Ports
from awbflow.infra.settings import ClusterSettings, Settings
from awbflow.lists import list_watches
from awbflow.lists.parse.reader import tidied
from awbflow.lists.refusals import Refusal
from awbflow.lists.store import ListChange
from awbflow.operations import lists as list_ops
from awbflow_admin import deployment
from awbflow_admin.actor import command_actor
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
    if verdict := list_ops.ask_for_reload(ports.database, site, command_actor(), _WAIT_SECONDS):
        return verdict
    raise Unavailable("No ingress service has answered yet. The request stands: see awbflow awbs status.")
