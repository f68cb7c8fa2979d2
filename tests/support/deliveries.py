import os
from datetime import timedelta
from io import BytesIO
from threading import Event

import pytest
from msgspec.structs import replace
from sqlalchemy import update

from awbflow.actions import enqueue, queries, store as actions
from awbflow.actions.enqueue import Message
from awbflow.db import tables
from awbflow.domain.ids import new_id, now
from awbflow.domain.targets import WebhookTarget
from awbflow.infra.settings import Settings
from awbflow.operations import resolve_actions
from awbflow.sites import store as sites
from awbflow_outbox.delivery.sender import Sender
from awbflow_outbox.targets import folder

DEPLOYMENT = f"actions{os.getpid()}"
"""The one that a worker's tests of actions share."""


class Crash(BaseException):
    pass


def set_targets(ports, **targets):
    """Beside those that yyz has."""
    with ports.database.transaction() as db:
        site = sites.get(db, "yyz")
        sites.change(db, replace(site, targets=site.targets | targets))


def add_webhook(ports, receiver, name="hook", *, asks=False, **options):
    (secret := ports.home / f"{name}.secret").write_text(receiver.secret + "\n")
    lookup_url = receiver.lookup_url if asks else None
    target = WebhookTarget(receiver.url, f"file:{secret}", receiver.honours_key, lookup_url)
    set_targets(ports, **{name: replace(target, **options)})
    return secret


def order(ports, content=b"batch", name="B.pdf", site="yyz", folder="REJECTED", subject=None):
    ports.objects.put(key := f"k{content.hex()}", BytesIO(content))
    with ports.database.transaction() as db:
        enqueue.deliver(db, sites.get(db, site), subject or key, f"{folder}/{name}", 1, key=key)
    return subject or key


def post(ports, *awbs, target="hook"):
    """Returns the message's key."""
    subject = new_id()
    with ports.database.transaction() as db:
        enqueue.post(db, sites.get(db, "yyz"), target, subject, 1, awbs, Message("test", {"awbs": awbs}))
    return enqueue.key_of_post(target, subject, 1)


def carry(ports, once=False, **settings):
    """Whatever is due, to every target."""
    courier = Sender(ports, Settings(**settings), Event())
    with ports.database.reading() as db:
        places = list(actions.targets_with_work(db))
    for place in places:
        while (courier.send_next(*place) or courier.send_next(*place, reports=True)) and not once:
            pass


def deliver(ports, **settings):
    """As after a restart, which ends every wait."""
    with ports.database.transaction() as db:
        resolve_actions.retry_at_startup(db)
    carry(ports, **settings)


def age(ports, **span):
    """As if each action had been staged or sent that long ago."""
    with ports.database.transaction() as db:
        db.execute(update(tables.actions).values(staged_at=now() - timedelta(**span)))


def every(ports, **equal):
    with ports.database.reading() as db:
        return queries.newest(db, "yyz", 1000, is_open=False, **equal)[::-1]


def states(ports, target):
    return [action.state for action in every(ports, target=target)]


def attempts(ports, key):
    with ports.database.reading() as db:
        return queries.attempts(db, key)


def results(ports, key):
    return [attempt.result for attempt in attempts(ports, key)]


def held(tray):
    return {path.name: path.read_bytes() for path in tray.iterdir()}


def keys(messages):
    return [message.key for message in messages]


def crash_at(ports, monkeypatch, step, *, after):
    real = getattr(folder, step)

    def crashing(*arguments):
        if after:
            real(*arguments)
        raise Crash

    with monkeypatch.context() as patch:
        patch.setattr(folder, step, crashing)
        with pytest.raises(Crash):
            deliver(ports)
