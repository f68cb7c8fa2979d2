"""A mail, whichever way it was saved."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from awbflow.domain.outcomes import Reason
from awbflow_render.containers.body.charsets import decoded
from awbflow_render.containers.body.html_body import of_html
from awbflow_render.containers.body.lines import Line, of_plain

_REST_OF_THE_BODY = re.compile(r"ATT\d+\.(txt|html?)", re.IGNORECASE)


@dataclass(frozen=True)
class Attachment:
    name: str
    media_type: str
    content: bytes
    is_in_body: bool = False
    content_id: str = ""


@dataclass(frozen=True)
class Unreadable:
    """Stands for a part that cannot come out."""

    name: str
    reason: Reason


@dataclass
class Message:
    subject: str = ""
    sender: str = ""
    to: str = ""
    cc: str = ""
    date: str = ""
    is_reply: bool = False
    is_automatic: bool = False
    """It is an out-of-office reply, a bounce or a receipt."""
    body: list[Line] = field(default_factory=list)
    parts: "Iterable[Attachment | Unreadable | Message]" = ()
    """Each is read only when its turn comes."""


def is_rest_of_body(name: str) -> bool:
    """Whether it is the name that Exchange gives to text which follows an attachment."""
    return bool(_REST_OF_THE_BODY.fullmatch(name))


def lines_of(content: bytes, charset: str | None, *, is_html: bool) -> list[Line]:
    return [*(of_html if is_html else of_plain)(decoded(content, charset)), Line()]


def is_blank(body: list[Line]) -> bool:
    return not any(line.text or line.pictures for line in body)
