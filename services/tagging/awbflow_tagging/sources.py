"""Where a site's vocabulary comes from: its own lists, and its paperless."""

import time
from collections import defaultdict
from dataclasses import dataclass

from awbflow.db import families, paperless_links, taggings
from awbflow.domain.errors import Unavailable
from awbflow.domain.paperless import Names, Part
from awbflow.domain.sites import Site
from awbflow.domain.targets import PaperlessTarget
from awbflow.paperless import catalogue
from awbflow.paperless.api import Api, Refusal
from awbflow.paperless.catalogue import Named
from awbflow.paperless.documents import Listed
from awbflow.ports import Ports
from awbflow_tagging.vocabulary import Vocabulary, key_of

_FRESH_SECONDS = 60
_MOST_UNREVIEWED = 5000


@dataclass(frozen=True)
class _Fetched:
    target: PaperlessTarget
    at: float
    names: dict[Part, list[str]]
    inbox_tags: list[str]


class Sources:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._fetched: dict[str, _Fetched] = {}

    def vocabulary(self, ports: Ports, site: Site) -> Vocabulary:
        """Raises Unavailable while paperless cannot be asked, since every name would otherwise count as new."""
        assert site.tagging
        names, reserved = defaultdict[Part, list[str]](list), Names().tags
        if target := site.paperless:
            fetched = self._fetched.get(site.name)
            if not (fetched and fetched.target == target and time.monotonic() - fetched.at < _FRESH_SECONDS):
                fetched = self._fetched[site.name] = self._fetch(ports, site.name, target)
            names.update({part: list(own) for part, own in fetched.names.items()})
            names[Part.TYPE] += target.names.types  # paperless has each only once it has been needed
            reserved = [*target.names.tags, *fetched.inbox_tags]
        for part, own in site.tagging.vocabulary.items():
            spelt = {key_of(name): name for name in names[part]}  # paperless's spelling, but the site's names first
            names[part][:0] = (spelt.get(key_of(name), name) for name in own)
        return Vocabulary.of(names, reserved)

    def _fetch(self, ports: Ports, site: str, target: PaperlessTarget) -> _Fetched:
        try:
            with Api(target, ports.home, self._seconds) as api:
                every = {part: list(api.every(path, Named)) for part, path in catalogue.PATHS.items()}
                marker = next((tag for tag in every[Part.TAGS] if _is_called(tag, target.names.new_names_tag)), None)
                query = {"tags__id__all": str(marker.id), "fields": "id"} if marker else None
                marked = [one.id for one in api.every("documents", Listed, query)] if query else []
        except Refusal as refusal:
            raise Unavailable(str(refusal)) from None
        unreviewed = _coined_for(ports, site, marked[-_MOST_UNREVIEWED:])
        by_use = {part: sorted(own, key=lambda one: -one.document_count) for part, own in every.items()}
        names = {part: [one.name for one in own if key_of(one.name) not in unreviewed] for part, own in by_use.items()}
        return _Fetched(target, time.monotonic(), names, [tag.name for tag in every[Part.TAGS] if tag.is_inbox_tag])


def _is_called(tag: Named, name: str) -> bool:
    return tag.name.casefold() == name.casefold()


def _coined_for(ports: Ports, site: str, document_ids: list[int]) -> set[str]:
    """A new name stays new while its documents bear the marker, so that one document cannot teach the model."""
    with ports.database.reading() as db:
        roots = [link.submission_id for link in paperless_links.to_documents(db, site, document_ids)]
        tagged = taggings.of(db, [one.id for one in families.of(db, site, roots)])
    return {key_of(name) for one in tagged.values() for name in one.new_names}
