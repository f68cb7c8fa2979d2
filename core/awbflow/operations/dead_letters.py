"""Gives dead letters to their stages again."""

from collections.abc import Iterable

from sqlalchemy import Connection

from awbflow.audit import store as audit
from awbflow.domain.roles import EVERY_SITE
from awbflow.queue import dead_letters
from awbflow.queue.dead_letters import Letter


def redrive(db: Connection, letters: Iterable[Letter], by: str) -> None:
    for one in letters:
        dead_letters.redrive(db, one)
        site, subject = one.site or EVERY_SITE, one.subject_id or None
        audit.record(db, site, by, "dead_letter.redriven", subject, letter=one.id, stage=one.stage)
