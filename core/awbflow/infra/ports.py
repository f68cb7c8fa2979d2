"""The three ports (bus, object store and database), wired for a cluster or the embedded form."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from awbflow.db.database import Database
from awbflow.domain.limits import Limits
from awbflow.domain.priorities import with_priorities
from awbflow.domain.topology import LIVE_GROUPS, REPLAY_GROUPS
from awbflow.infra.bus.port import Bus
from awbflow.infra.disk import make_private
from awbflow.infra.encryption.keyring import Keyring
from awbflow.infra.encryption.master_keys import master_at
from awbflow.infra.messages.envelope import LIVE, REPLAY
from awbflow.infra.messages.events import REPLAY_TOPICS, TOPICS
from awbflow.infra.objects.encrypted import EncryptedObjects
from awbflow.infra.objects.port import Objects
from awbflow.infra.settings import ClusterSettings, Settings, load

STATE_FOLDER = ".awbflow"
_DATABASE = "awbflow.sqlite"
LANES = {LIVE: list(with_priorities(TOPICS)), REPLAY: REPLAY_TOPICS}
"""Each with its topics."""
GROUPS = {LIVE: LIVE_GROUPS, REPLAY: REPLAY_GROUPS}
"""Each lane's consumer groups, with their topics."""


@dataclass(frozen=True)
class Ports:
    bus: Bus
    objects: EncryptedObjects
    database: Database
    home: Path = Path()
    """Where sites' relative paths start."""
    limits: Limits = field(default_factory=Limits)
    """For making a clean copy again, which any stage may have to."""

    # Each form imports only its own clients.

    @classmethod
    def cluster(cls, settings: ClusterSettings) -> Self:
        from awbflow.infra.bus.kafka import KafkaBus
        from awbflow.infra.objects.s3 import S3Objects

        url = settings.database_url.get_secret_value()
        database = Database.postgresql(url, settings.database_connections, settings.database_timeout_seconds)
        return cls(KafkaBus(settings), _encrypted(S3Objects(settings), settings), database, limits=settings.limits)

    @classmethod
    def embedded(cls, home: Path, settings: Settings | None = None) -> Self:
        from awbflow.infra.bus.sqlite import SqliteBus
        from awbflow.infra.objects.folder import FolderObjects

        state = home / STATE_FOLDER
        make_state_private(home)
        database = Database.sqlite(state / _DATABASE)
        settings = settings or load(Settings)
        objects = _encrypted(FolderObjects(state / "objects"), settings)
        return cls(SqliteBus(database), objects, database, home, settings.limits)


def make_state_private(home: Path) -> None:
    """Closes the state folder to other accounts, and its files too, in case someone copies them out."""
    state = home / STATE_FOLDER
    make_private(state, *(state / name for name in ("objects", _DATABASE, f"{_DATABASE}-wal", f"{_DATABASE}-shm")))


def _encrypted(store: Objects, settings: Settings) -> EncryptedObjects:
    references = filter(None, (settings.master_key, settings.previous_master_key))
    return EncryptedObjects(store, Keyring(store, [master_at(one) for one in references]))
