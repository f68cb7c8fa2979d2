"""Stores a mail's text: whole, to be shown, and its fresh part, in which its attachments' number is looked for.

Both stay out of the database, and go with the mail's original.
"""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from io import BytesIO

import msgspec
from sqlalchemy import Connection, select

from awbflow.db.tables import derivatives, submissions
from awbflow.domain.containers import Contents, MailText, Skip
from awbflow.domain.families import Context
from awbflow.domain.outcomes import Status
from awbflow.infra.objects import keys
from awbflow.infra.objects.port import MissingObject, Objects
from awbflow.infra.ports import Ports
from awbflow.submissions import tombstones
from awbflow.submissions.derivatives import Derivatives
from awbflow.submissions.store import Submission

_WHOLE = re.compile(r"/mail-([0-9a-f-]{36})-(\d+)\.json$")
_FILE = submissions.c


@dataclass(frozen=True)
class ShownMail:
    submission: str
    """The mail's id. A mail that it forwards as an attachment has the same."""
    received_at: datetime
    sender: str
    to: str
    cc: str
    date: str
    subject: str
    text: str
    """Each line of the quoted thread starts with "> "."""
    left_out: Skip | None
    """Why it is not printed."""


def keep(
    ports: Ports, mail: Submission, contents: Contents, transaction: Callable[[], Connection]
) -> tuple[list[str], list[str]]:
    """Returns the keys of the fresh texts, and those of the whole ones."""
    its = Derivatives(ports, mail.site, mail.sha256 or "")
    fresh = {its.key(f"mail-{mail.id}-{at}.txt"): one.encode() for at, one in enumerate(contents.texts)}
    whole = {its.key(f"mail-{mail.id}-{at}.json"): msgspec.json.encode(one) for at, one in enumerate(contents.mails)}
    for key, text in (fresh | whole).items():
        its.keep(key, BytesIO(text), transaction)
    return list(fresh), list(whole)


def context_with_texts(objects: Objects, member: Submission) -> Context:
    """Its context, with the texts in place of their keys. They are lost if the mail was erased with another member."""
    context = member.context
    try:
        return replace(context, mail_texts=tuple(objects.read(key).decode() for key in context.mail_texts))
    except MissingObject:
        return replace(context, mail_texts=(), is_text_lost=True)


def shown_with(ports: Ports, site: str, submission_ids: Collection[str], most: int | None = None) -> list[ShownMail]:
    """The latest mails that these submissions are or came in, in order of arrival, but for the erased and expired."""
    with ports.database.reading() as db:
        places = {
            key: (found[1], int(found[2])) for key in _keys(db, site, submission_ids) if (found := _WHOLE.search(key))
        }
        kept = select(*_FILE["id", "arrival", "received_at"]).where(_FILE.id.in_({one for one, _ in places.values()}))
        kept = kept.where(_FILE.status != Status.ERASED, _FILE.original.is_not(None))
        mails = {} if tombstones.is_site_erased(db, site) else {row.id: row for row in db.execute(kept)}
    in_order = sorted((mails[one].arrival, at, one, key) for key, (one, at) in places.items() if one in mails)
    shown = []
    for _, _, mail_id, key in in_order[-most if most else 0 :]:
        with suppress(MissingObject):
            text = msgspec.json.decode(ports.objects.read(key), type=MailText)
            shown.append(ShownMail(mail_id, mails[mail_id].received_at, **vars(text)))
    return shown


def _keys(db: Connection, site: str, submission_ids: Collection[str]) -> set[str]:
    found: set[str] = set()
    files = select(*_FILE["id", "site", "status", "sha256", "came_with"]).where(_FILE.id.in_(submission_ids))
    for file in (one for one in db.execute(files).all() if one.site == site and one.status != Status.ERASED):
        found.update(msgspec.convert(file.came_with or {}, Context).mails)
        if file.status == Status.EXPANDED:
            own = keys.derivative(site, file.sha256, f"mail-{file.id}-")
            made = db.scalars(select(derivatives.c.key).filter_by(site=site, sha256=file.sha256))
            found.update(key for key in made if key.startswith(own))
    return found
