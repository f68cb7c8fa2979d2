"""The file that a site's list follows, and what was last made of it."""

from dataclasses import dataclass

from sqlalchemy import Connection, delete, select, update

from awbflow.db import records, statements
from awbflow.db.tables import list_watches as watches
from awbflow.domain.ids import new_id
from awbflow.domain.shipment_list import FileOutline, Layout
from awbflow.sites import store as sites


@dataclass(frozen=True)
class Watch:
    site: str
    path: str
    layout: Layout
    turn: str
    """New with every verdict and request, so that a replica with an older look at the file cannot commit it."""
    is_asked: bool
    """Someone waits for a reload."""
    judged: str | None
    """The fingerprint of the content that was last taken or refused."""
    trouble: str | None
    """Why that content was refused."""
    unreachable: str | None
    """Why the file cannot be read at present."""
    short: FileOutline | None = None
    """The last content that seemed cut short, until a whole one comes."""


def start(db: Connection, site: str, path: str, layout: Layout) -> None:
    """Starts watching a file. Watching the same file in the same way again forgets nothing."""
    sites.get(db, site, lock=True)
    if (old := get(db, site)) and (old.path, old.layout) == (path, layout):
        return
    fresh = vars(Watch(site, path, layout, new_id(), is_asked=False, judged=None, trouble=None, unreachable=None))
    statements.put(db, watches, fresh)


def stop(db: Connection, site: str) -> bool:
    sites.get(db, site, lock=True)
    return db.execute(delete(watches).filter_by(site=site)).rowcount == 1


def get(db: Connection, site: str) -> Watch | None:
    return records.first(db, Watch, select(watches).filter_by(site=site))


def every(db: Connection) -> dict[str, Watch]:
    return {watch.site: watch for watch in records.every(db, Watch, select(watches))}


def request_reload(db: Connection, site: str) -> None:
    db.execute(update(watches).filter_by(site=site).values(is_asked=True, turn=new_id()))


def claim(db: Connection, watch: Watch) -> bool:
    """Takes the watch for this transaction. False if something has happened since `watch` was read."""
    sites.get(db, watch.site, lock=True)
    turn = update(watches).filter_by(site=watch.site, turn=watch.turn)
    return db.execute(turn.values(turn=new_id(), is_asked=False)).rowcount == 1


def set_state(db: Connection, site: str, **state: str | FileOutline | None) -> None:
    db.execute(update(watches).filter_by(site=site).values(**state))
