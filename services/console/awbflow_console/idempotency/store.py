"""Records the forms that have been sent, in the database, so that all replicas know them."""

from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from sqlalchemy import delete, select, update

from awbflow.db import statements
from awbflow.db.database import Database
from awbflow.db.tables.access import sent_forms
from awbflow.domain.ids import now
from awbflow.infra.ports import Ports

ANSWER_KEPT = timedelta(minutes=10)


class State(StrEnum):
    UNDER_WAY = "under_way"
    ANSWERED = "answered"
    SPENT = "spent"
    """It has changed something, but failed, or its answer has been dropped."""


@dataclass(frozen=True)
class EarlierRequest:
    state: State
    age: timedelta
    answer: bytes | None


def claim(database: Database, form_id: str) -> EarlierRequest | None:
    """Claims a new form for the caller to carry out, and returns None. Otherwise returns its earlier request."""
    while True:
        with database.reading() as db:
            if row := db.execute(select(sent_forms).filter_by(id=form_id)).first():
                return EarlierRequest(State(row.state), now() - row.sent_at, row.answer)
        with database.transaction() as db:
            if statements.add_if_new(db, sent_forms, {"id": form_id, "sent_at": now(), "state": State.UNDER_WAY}):
                return None


def finish(database: Database, form_id: str, answer: bytes | None) -> None:
    state = State.ANSWERED if answer else State.SPENT
    with database.transaction() as db:
        statements.change(db, sent_forms, {"state": state, "answer": answer}, id=form_id)


def forget(database: Database, form_id: str) -> None:
    with database.transaction() as db:
        db.execute(delete(sent_forms).filter_by(id=form_id))


def prune(sign_in: timedelta, ports: Ports) -> None:
    """Drops old responses, and forgets a form once the session that it came from can no longer send it."""
    sent_at, state = sent_forms.c.sent_at, sent_forms.c.state
    with ports.database.advisory_lock("sent_forms") as turn:
        if turn:
            with turn.transaction() as db:
                old = update(sent_forms).where(state == State.ANSWERED, sent_at < now() - ANSWER_KEPT)
                db.execute(old.values(state=State.SPENT, answer=None))
                db.execute(delete(sent_forms).where(state.in_(State), sent_at < now() - max(sign_in, ANSWER_KEPT)))
