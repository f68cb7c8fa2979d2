"""The three ports, wired for either form."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from awbflow.bus.port import Bus
from awbflow.db import calibrators, migrations
from awbflow.db.database import Database
from awbflow.messages.codec import publish_schemas
from awbflow.messages.envelope import LIVE, REPLAY
from awbflow.messages.events import REPLAY_TOPICS, TOPICS
from awbflow.objects.port import Objects
from awbflow.settings import ClusterSettings

STATE_FOLDER = ".awbflow"
LANES = {LIVE: list(TOPICS), REPLAY: REPLAY_TOPICS}
"""Each with its topics."""


@dataclass(frozen=True)
class Ports:
    bus: Bus
    objects: Objects
    database: Database
    home: Path = Path()
    """Where sites' relative paths start."""

    # Each form imports only its own clients.

    @classmethod
    def cluster(cls, settings: ClusterSettings) -> Self:
        from awbflow.bus.kafka import KafkaBus
        from awbflow.objects.s3 import S3Objects

        database = Database.postgresql(settings.database_url.get_secret_value(), settings.database_connections)
        return cls(KafkaBus(settings), S3Objects(settings), database)

    @classmethod
    def embedded(cls, home: Path) -> Self:
        from awbflow.bus.sqlite import SqliteBus
        from awbflow.objects.folder import FolderObjects

        database = Database.sqlite(home / STATE_FOLDER / "awbflow.sqlite")
        return cls(SqliteBus(database), FolderObjects(home / STATE_FOLDER / "objects"), database, home)

    def set_up(self) -> list[str]:
        """Create or upgrade the store, tables and topics. Safe to repeat. Returns the migrations that it applied."""
        self.objects.set_up()
        publish_schemas(self.objects)
        applied = migrations.migrate(self.database)
        with self.database.transaction() as db:
            calibrators.keep(db, calibrators.shipped())  # a later release must find it, to repeat this one's decisions
        for lane, topics in LANES.items():
            self.bus.set_up(lane, topics)
        return applied
