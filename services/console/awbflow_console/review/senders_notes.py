"""The comments in a case's PDF, for the side of its screen. Below their pages, a reviewer might not scroll to them."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

import msgspec

from awbflow.infra.objects.port import MissingObject
from awbflow.infra.ports import Ports
from awbflow.submissions.derivatives import load_reading, readings_of

_MOST = 20


@dataclass(frozen=True)
class SendersNote:
    page: int
    text: str


def of(ports: Ports, submission_id: str, pages: Collection[int]) -> list[SendersNote]:
    """The first few on these pages. None once the file's reading has expired."""
    with ports.database.reading() as db:
        keys = readings_of(db, submission_id)
    try:
        read = load_reading(ports.objects, keys[0]).pages if keys else ()
    except (MissingObject, msgspec.DecodeError):
        return []
    written = ((page.page, one) for page in read if page.page in pages for one in page.comments)
    return list(islice((SendersNote(page, one.text) for page, one in written if not one.is_printed), _MOST))
