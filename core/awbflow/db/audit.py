"""Writes the audit trail, in the transaction of the deed that it records."""

from sqlalchemy import Connection, insert

from awbflow.db.tables import audit
from awbflow.domain.ids import now


def record(db: Connection, site: str, actor: str, action: str, subject: str | None = None, /, **facts: object) -> None:
    """`action` is such as case.parked. `subject` is the id of what it was done to."""
    about = {"site": site, "actor": actor, "action": action, "subject": subject}
    db.execute(insert(audit), {**about, "at": now(), "facts": facts})
