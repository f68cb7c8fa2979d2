"""Loads a site's vocabulary from its own lists and its paperless, and caches the latter for a minute."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from awbflow.domain.errors import Unavailable
from awbflow.domain.paperless import Names, Part
from awbflow.domain.sites import Site
from awbflow.domain.targets import PaperlessTarget
from awbflow.paperless import catalogue
from awbflow.paperless.api import PaperlessApi, Refusal
from awbflow.paperless.catalogue import Named
from awbflow_tagging.vocabulary import Vocabulary, key_of

_FRESH_SECONDS = 60


class _Marked(Struct):
    tags: list[int]
    document_type: int | None
    correspondent: int | None


@dataclass(frozen=True)
class _Fetched:
    target: PaperlessTarget
    at: float
    names: dict[Part, list[str]]
    inbox_tags: list[str]


class VocabularyCache:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._fetched: dict[str, _Fetched] = {}

    def vocabulary(self, home: Path, site: Site) -> Vocabulary:
        """The site's vocabulary. Raises Unavailable while paperless is down, or every name would count as new."""
        assert site.tagging
        names, reserved = defaultdict[Part, list[str]](list), Names().tags
        if target := site.paperless:
            fetched = self._fetched.get(site.name)
            if not (fetched and fetched.target == target and time.monotonic() - fetched.at < _FRESH_SECONDS):
                fetched = self._fetched[site.name] = self._fetch(home, target)
            names.update({part: list(own) for part, own in fetched.names.items()})
            names[Part.TYPE] += target.names.types  # paperless has each only once it has been needed
            reserved = [*target.names.tags, *fetched.inbox_tags]
        for part, own in site.tagging.vocabulary.items():
            spelt = {key_of(name): name for name in names[part]}  # paperless's spelling, but the site's names first
            names[part][:0] = (spelt.get(key_of(name), name) for name in own)
        return Vocabulary.of(names, reserved)

    def _fetch(self, home: Path, target: PaperlessTarget) -> _Fetched:
        try:
            with PaperlessApi(target, home, self._seconds) as api:
                every = {part: list(api.every(path, Named)) for part, path in catalogue.PATHS.items()}
                unreviewed = _uses_under_marker(api, every[Part.TAGS], target.names.new_names_tag)
        except Refusal as refusal:
            raise Unavailable(str(refusal)) from None
        names = {}
        for part, own in every.items():
            # A name that we made counts once a document without the marker has it: no one document teaches the model.
            known = (one for one in own if not one.is_ours or one.document_count > unreviewed[part, one.id])
            names[part] = [one.name for one in sorted(known, key=lambda one: -one.document_count)]
        return _Fetched(target, time.monotonic(), names, [tag.name for tag in every[Part.TAGS] if tag.is_inbox_tag])


def _uses_under_marker(api: PaperlessApi, tags: list[Named], name: str) -> Counter[tuple[Part, int | None]]:
    uses = Counter[tuple[Part, int | None]]()
    for marker in (tag for tag in tags if tag.name.casefold() == name.casefold()):
        query = {"tags__id__all": str(marker.id), "fields": "tags,document_type,correspondent"}
        for one in api.every("documents", _Marked, query):
            uses.update([(Part.TYPE, one.document_type), (Part.CORRESPONDENT, one.correspondent)])
            uses.update((Part.TAGS, tag) for tag in one.tags)
    return uses
