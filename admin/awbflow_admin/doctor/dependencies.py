"""Checks the database, the clock, the object store and Kafka. Each server gets a real write, which no stage sees."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from io import BytesIO
from typing import TYPE_CHECKING

from sqlalchemy import func, select

from awbflow.db import migrations
from awbflow.db.database import Database
from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import new_id, now
from awbflow.infra.bus.port import Record
from awbflow.infra.messages.codec import encode
from awbflow.infra.messages.envelope import REPLAY, Envelope
from awbflow.infra.messages.events import DeadLetter
from awbflow.infra.objects.port import Objects
from awbflow.infra.ports import LANES, Ports
from awbflow.infra.settings import ClusterSettings, Settings
from awbflow.retention import checkpoints
from awbflow_admin.doctor import keys
from awbflow_admin.doctor.findings import Finding, Level, guarded, ok
from awbflow_admin.status_storage import check_database
from awbflow_admin.wiring import Service

if TYPE_CHECKING:
    from awbflow.infra.bus.kafka import KafkaBus

_SKEW_WARNING_SECONDS, _SKEW_FAILURE_SECONDS = 2, 20
_SET_UP = "Run awbflow setup."
_DISK = "Check that the folder's disk has room, and that this user may write to it."
_DATABASE = "Check AWBFLOW_DATABASE_URL, that the server is a primary within reach, and that its role may write."
_OBJECTS = (
    "Check AWBFLOW_S3_ENDPOINT, _BUCKET, _REGION and the keys, which must allow get, put, delete and list."
    " awbflow setup creates the bucket."
)
_ERASURE = (
    "Erasure and retention need s3:ListBucketVersions and s3:DeleteObjectVersion, and a bucket without a default"
    " Object Lock."
)
_KAFKA = (
    "Check AWBFLOW_KAFKA_BOOTSTRAP and _SECURITY_PROTOCOL, that the brokers' advertised addresses are within reach,"
    " and that this user may describe, read and write everything under AWBFLOW_KAFKA_PREFIX."
)


def examine(ports: Ports, settings: Settings, service: Service | None) -> Iterator[Finding]:
    if not isinstance(settings, ClusterSettings):
        yield from guarded("database", _database(ports, "The next run or serve does that."), _DISK)
        yield from _store(ports, settings, service, _DISK)
        return
    from awbflow.infra.bus.kafka import KafkaBus

    assert isinstance(ports.bus, KafkaBus)
    if service is not Service.MONITOR:
        yield from guarded("database", _database(ports, _SET_UP), _DATABASE)
    yield from _store(ports, settings, service, _OBJECTS)
    yield from guarded("kafka", _kafka(ports.bus), _KAFKA)


def _database(ports: Ports, how_to_migrate: str) -> Iterator[Finding]:
    database = ports.database
    with database.reading() as db:
        revision, dialect = migrations.revision(db), db.dialect
    if revision < migrations.HEAD:
        found = f"They are at revision {revision}, and need {migrations.HEAD}." if revision else "There are none."
        yield Finding("tables", Level.FAILED, found, how_to_migrate)
    else:
        check_database(database)
        yield ok("database", f"{dialect.name} {'.'.join(map(str, dialect.server_version_info or ()))} took a write.")
        newer = f", newer than this release's {migrations.HEAD}" if revision > migrations.HEAD else ""
        yield ok("tables", f"They are at revision {revision}{newer}.")
        yield _age(ports)
    if dialect.name == "postgresql":
        yield _clock(database)


def _age(ports: Ports) -> Finding:
    try:
        checkpoints.check(ports)
    except checkpoints.StaleDatabase:
        mend = "Put the newer one back, or stop awbflow and run awbflow recover --after-restore."
        return Finding("restore", Level.FAILED, "The database is older than the store.", mend)
    return ok("restore", "Nothing shows the database to be older than the store.")


def _clock(database: Database) -> Finding:
    with database.reading() as db:
        before = now()
        theirs: datetime = db.execute(select(func.clock_timestamp())).scalar_one().astimezone(UTC)
        after = now()
    skew = max((before - theirs).total_seconds(), (theirs - after).total_seconds(), 0)  # less the round trip
    if skew < _SKEW_WARNING_SECONDS:
        return ok("clock", f"It is within {_SKEW_WARNING_SECONDS} seconds of the database's.")
    level = Level.FAILED if skew >= _SKEW_FAILURE_SECONDS else Level.WARNING
    text = f"It is {skew:.0f} seconds {'ahead of' if before > theirs else 'behind'} the database's."
    return Finding("clock", level, text, "Keep every machine on NTP: leases, retries and lag compare their clocks.")


def _store(ports: Ports, settings: Settings, service: Service | None, mend: str) -> Iterator[Finding]:
    key, is_cluster = f"doctor/{new_id()}", isinstance(settings, ClusterSettings)
    (found,) = guarded("objects", _objects(ports.objects, key), mend)
    yield found
    if found.level is Level.OK and service is not Service.MONITOR:
        if is_cluster:
            yield from guarded("erasure", _versions(ports.objects, key), _ERASURE)
        yield from keys.examine(ports.objects.keyring, settings, None if is_cluster else ports.home)


def _objects(objects: Objects, key: str) -> Iterator[Finding]:
    objects.check()
    content = new_id().encode()
    objects.put(key, BytesIO(content))
    try:
        if not objects.exists(key) or objects.read(key) != content:
            raise Unavailable("object store: it did not give back what was put in it")
    finally:
        objects.delete(key)
    yield ok("objects", "An object was written, found, read and deleted.")


def _versions(objects: Objects, key: str) -> Iterator[Finding]:
    objects.put(key, BytesIO(b"again"))  # a bucket without versions has nothing left of the first
    try:
        objects.purge(key)
    except Unavailable:
        objects.delete(key)
        raise
    if objects.exists(key):
        raise Unavailable("object store: it kept an object whose versions were all deleted")
    yield ok("erasure", "An object was deleted with all its versions.")


def _kafka(bus: "KafkaBus") -> Iterator[Finding]:
    if missing := [name for lane in LANES.items() for name in bus.missing(*lane)]:
        more = f" and {len(missing) - 1} more" if missing[1:] else ""
        yield Finding("topics", Level.FAILED, f"Missing: {missing[0]}{more}.", _SET_UP)
        return
    differences = [one for lane in LANES.items() for one in bus.differences(*lane)]
    yield from (Finding("topics", Level.WARNING, f"{one}.", one.obstacle or _SET_UP) for one in differences)
    if not differences:
        yield ok("topics", "All exist, as their settings ask.")

    # Nothing consumes this topic, and no live figure counts it.
    letter = DeadLetter(new_id(), "doctor", "", "probe", "", b"")
    record = Record(REPLAY, letter.topic, letter.subject, encode(Envelope.new("", REPLAY), letter))
    with bus.browse(REPLAY, letter.topic) as browser:
        ends = {span.partition: span.end for span in browser.extent()}
        bus.publish([record])
        new = [replace(span, start=ends.get(span.partition, 0)) for span in browser.extent()]
        if not any(one.payload == record.payload for span in new for one in browser.read(span)):
            raise Unavailable("Kafka: it did not give back what was written")
    yield ok("kafka", "A message was written and read back.")
