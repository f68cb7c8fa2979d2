"""The addresses of a supervisor's controls, and what they change."""

from threading import Event

from awbflow.infra.settings import Settings
from awbflow.lists import store as lists
from awbflow.sites import store as sites
from awbflow_outbox.delivery.sender import Sender
from devstack.samples import awb
from tests.support.console import YYZ
from tests.support.deliveries import deliver

AUDIT = f"{YYZ}/audit"
CLEAR = f"{YYZ}/controls/clear"
LIST = f"{YYZ}/controls/list"
REPLAYS = f"{YYZ}/controls/replays"
CONTROLS = f"{YYZ}/controls"


def printed(room, serial, *, collected=True):
    room.add(awb(serial))
    room.print_all()
    deliver(room.ports)
    if collected:
        for file in (room.ports.home / "out/yyz/PENDING_PRINT").iterdir():
            file.unlink()
    Sender(room.ports, Settings(), Event()).look_for_collected("yyz", "folder")
    return room.batches()[-1]


def stored(ports, *some):
    return [ports.objects.exists(one.pdf) + ports.objects.exists(one.tiff) for one in some]


def csv(serials):
    return "\n".join(["AWB", *map(awb, serials)]).encode()


def numbers(ports):
    with ports.database.reading() as db:
        return lists.latest(db, "yyz").numbers


def site_of(ports, name="yyz"):
    with ports.database.reading() as db:
        return sites.get(db, name)
