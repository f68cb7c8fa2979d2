"""Stores a mail's fresh text for its attachments. It stays out of the database, and goes with the mail's original."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from io import BytesIO

from sqlalchemy import Connection

from awbflow.domain.families import Context
from awbflow.infra.objects.port import MissingObject, Objects
from awbflow.infra.ports import Ports
from awbflow.submissions.derivatives import Derivatives
from awbflow.submissions.store import Submission


def keep(ports: Ports, mail: Submission, texts: Sequence[str], transaction: Callable[[], Connection]) -> list[str]:
    """Returns their keys."""
    derivatives = Derivatives(ports, mail.site, mail.sha256 or "")
    keys = [derivatives.key(f"mail-{mail.id}-{at}.txt") for at in range(len(texts))]
    for key, text in zip(keys, texts, strict=True):
        derivatives.keep(key, BytesIO(text.encode()), transaction)
    return keys


def context_with_texts(objects: Objects, member: Submission) -> Context:
    """Its context, with the texts in place of their keys. They are lost if the mail was erased with another member."""
    context = member.context
    try:
        return replace(context, mail_texts=tuple(objects.read(key).decode() for key in context.mail_texts))
    except MissingObject:
        return replace(context, mail_texts=(), is_text_lost=True)
