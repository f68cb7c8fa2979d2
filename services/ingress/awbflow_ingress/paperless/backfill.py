"""Finds the documents that paperless already has."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from msgspec import Meta

from awbflow.domain.errors import Refused
from awbflow.domain.paperless import Names, Part
from awbflow.paperless import catalogue
from awbflow.paperless.api import PaperlessApi
from awbflow.paperless.documents import Listed


class _Entry(Listed, kw_only=True):
    added: Annotated[datetime, Meta(tz=True)]
    tags: frozenset[int]


def existing(
    api: PaperlessApi, names: Names, tags: Sequence[str], since: datetime | None, *, processed: bool
) -> list[int]:
    """The ids of the documents with all of these tags. Filters are applied here too: paperless ignores unknown ones."""
    flag, wanted = catalogue.find(api, catalogue.FIELDS, names.processed_field), {_tag(api, name) for name in tags}
    query = {"fields": "id,added,tags,custom_fields"}
    query |= {"tags__id__all": ",".join(map(str, sorted(wanted)))} if wanted else {}
    query |= {"modified__gte": since.isoformat()} if since else {}  # none was changed before it was added
    found = (one for one in api.every("documents", _Entry, query) if wanted <= one.tags)
    recent = (one for one in found if since is None or one.added >= since)
    return sorted({one.id for one in recent if processed or not (flag and one.value_of(flag.id) is True)})


def _tag(api: PaperlessApi, name: str) -> int:
    if (tag := catalogue.find(api, catalogue.PATHS[Part.TAGS], name)) is None:
        raise Refused(f"paperless has no tag {name!r} that the token's user may see.")
    return tag.id
