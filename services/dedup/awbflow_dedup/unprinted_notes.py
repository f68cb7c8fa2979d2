"""Keeps a page from being held as a repeat of the very same file, if release 0.1.0 printed that without its notes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from sqlalchemy import Connection

from awbflow.infra.objects.port import MissingObject, Objects
from awbflow.submissions.derivatives import load_reading, readings_of
from awbflow_dedup.originals import Filed


def left_out_of(db: Connection, objects: Objects, filed: Filed, earlier: Sequence[Filed]) -> list[Filed]:
    """The earlier filings, less the pages of this same file that lacked the notes which they have today."""
    older = [one for one in earlier if one.sha256 == filed.sha256 and one.clean != filed.clean]
    if not (older and (noted := _noted_pages(db, objects, filed))):
        return list(earlier)
    lacking = {one.filing_id: noted - _noted_pages(db, objects, one) for one in older}
    return [replace(one, pages=sorted(set(one.pages) - lacking.get(one.filing_id, set()))) for one in earlier]


def _noted_pages(db: Connection, objects: Objects, filed: Filed) -> set[int]:
    for key in readings_of(db, filed.submission_id)[:1]:
        with suppress(MissingObject):
            return {page.page for page in load_reading(objects, key).pages if page.has_notes}
    return set()
