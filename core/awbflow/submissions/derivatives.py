"""What is made from an original: kept under its hash, so that a retry, a resubmission or a replay reuses it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from io import BytesIO
from typing import BinaryIO

import msgspec
from sqlalchemy import Connection, delete, select

from awbflow.db import statements
from awbflow.db.tables import derivatives, observation_sets
from awbflow.domain.errors import Erased
from awbflow.domain.ids import derived_id, now
from awbflow.domain.reading import Reading
from awbflow.infra.objects import keys
from awbflow.infra.objects.port import MissingObject, Objects
from awbflow.infra.ports import Ports
from awbflow.submissions import tombstones

UNLOCKED = "unlocked.pdf"
"""A locked original, opened by a person's password. Only that password can make it again."""
CONVERTED = "converted.pdf"
"""An Office file as LibreOffice first drew it. Another version would break its pages elsewhere."""
STAND_INS = (UNLOCKED, CONVERTED)
"""Clean copies are made from these in place of their original, so they last as long as it does."""
KEPT = datetime(9000, 1, 1, tzinfo=UTC)
"""The recorded time of a derivative that goes only with its original. Expiry, which goes by time, never meets it."""
_EDITION = 1
_RECORDED = select(derivatives.c.key)


class Derivatives:
    """One original's derivatives. Use it before the unit of work's transaction opens: it commits by itself."""

    def __init__(self, ports: Ports, site: str, sha256: str) -> None:
        self._ports = ports
        self._site = site
        self._sha256 = sha256

    def key(self, name: str) -> str:
        return keys.derivative(self._site, self._sha256, name)

    def find_reading(self, key: str) -> Reading | None:
        """The stored reading, or None. None also for a damaged or outdated one, which is then made again."""
        with self._ports.database.reading() as db:  # most are new, and the store is far dearer to ask
            if statements.where(db, _RECORDED, key=key).first() is None:
                return None
        try:
            return load_current_reading(self._ports.objects, key)
        except (MissingObject, msgspec.DecodeError):
            return None

    def store(self, contents: dict[str, BinaryIO | Reading]) -> None:
        """Writes them in order. They are recorded first, so that no object exists which erasure could not find."""
        same = {"site": self._site, "sha256": self._sha256, "recorded_at": now()}
        with self._ports.database.autocommit() as db:
            statements.add_those_new(db, derivatives, [same | {"key": key} for key in contents])
        for key, content in contents.items():
            self._ports.objects.put(key, _encoded(content) if isinstance(content, Reading) else content)
        with self._ports.database.reading() as db:  # afterwards: an erasure that commits later finds them itself
            is_erased = tombstones.is_content_erased(db, self._site, self._sha256)
        if is_erased:
            self._ports.objects.purge(self.key(""))
            with self._ports.database.transaction() as db:
                db.execute(delete(derivatives).filter_by(site=self._site, sha256=self._sha256))
            raise Erased

    def keep(self, key: str, content: BinaryIO, transaction: Callable[[], Connection]) -> None:
        """Writes one submission's own, to last as long as the original, and records it in the caller's transaction.

        Opening that must raise Erased if the submission is. What a crash leaves between the two is swept as an orphan.
        """
        self._ports.objects.put(key, content)
        try:
            db = transaction()
        except Erased:
            self._ports.objects.purge(key)
            raise
        self.record_kept(key, db)

    def record_kept(self, key: str, db: Connection) -> None:
        record = {"key": key, "site": self._site, "sha256": self._sha256, "recorded_at": KEPT}
        statements.add_at_commit(db, derivatives, record, if_new=True)


def excerpt_key(site: str, sha256: str, clean: str, pages: Sequence[int]) -> str:
    return keys.derivative(site, sha256, f"excerpt-{derived_id(clean, *pages)}.pdf")


def readings_of(db: Connection, submission_id: str) -> list[str]:
    """The object keys of a submission's latest readings."""
    latest = select(observation_sets.c.origin).filter_by(submission_id=submission_id)
    origin = db.scalar(latest.order_by(observation_sets.c.observed_at.desc()).limit(1))
    return list(origin["readings"]) if origin else []


def load_reading(objects: Objects, key: str) -> Reading:
    return msgspec.json.decode(objects.read(key), type=Reading)


def load_current_reading(objects: Objects, key: str) -> Reading:
    """Loads a reading to decide by. One of an earlier edition counts as missing, so that the file is read again."""
    if (reading := load_reading(objects, key)).edition < _EDITION:
        raise MissingObject(key)
    return reading


def _encoded(reading: Reading) -> BinaryIO:
    return BytesIO(msgspec.json.encode(replace(reading, edition=_EDITION)))
