"""Idempotency keys. A site's key stands for the bytes and the AWB that it first came with, for good."""

import hashlib
from dataclasses import replace
from typing import BinaryIO

from sqlalchemy import select

from awbflow.db import statements
from awbflow.db.tables import idempotency_keys
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.infra.disk import sha256_of
from awbflow.operations.intake import Arrival, Intake, Receipt


class KeyReused(Refused):
    pass


def receive_once(intake: Intake, arrival: Arrival, content: BinaryIO, key: str | None) -> Receipt:
    """Receives a file at most once for each idempotency key.

    The key is bound first, and only to those two. So a racer or a crash leaves no lock, and intake finds retries.
    """
    if key is None:
        return intake.receive(arrival, content)
    name = {"site": arrival.site, "key": hashlib.sha256(key.encode()).hexdigest()}  # a key may be a file's name
    sha256 = sha256_of(content)
    with intake.ports.database.transaction() as db:
        bound = {"sha256": sha256, "awb": arrival.awb}
        if not statements.add_if_new(db, idempotency_keys, name | bound | {"created_at": now()}):
            first = db.execute(select(idempotency_keys).filter_by(**name)).one()
            if first.sha256 != sha256:
                raise KeyReused("This Idempotency-Key was used for other bytes. Give each file a key of its own.")
            if first.awb != arrival.awb:
                raise KeyReused("This Idempotency-Key was used with another awb. To send the file anew, use a new key.")
    return intake.receive(replace(arrival, source=f"key {name['key']}"), content)
