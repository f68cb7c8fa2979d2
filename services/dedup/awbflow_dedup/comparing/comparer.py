"""Fingerprints pages and compares them, in the sandbox."""

from collections.abc import Mapping, Sequence
from typing import BinaryIO

from awbflow.domain.limits import Limits
from awbflow.domain.screening import Evidence
from awbflow.sandbox import Sandbox
from awbflow.sandbox.version import version_of
from awbflow_dedup.comparing.papers import Comparison, Fingerprint, Likeness, Paper

_REVISION = 1  # raise it when the same page would give another fingerprint: stored ones are reused


class Comparer:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._sandbox = Sandbox("awbflow_dedup.comparing.jobs", limits)
        self.version = version_of(_REVISION, ("pymupdf-lite",), limits.page_pixels)

    def fingerprints(self, clean: BinaryIO, texts: Mapping[int, str]) -> list[Fingerprint]:
        """Of every page. `texts` has what readers have seen on some of them."""
        hashes = self._sandbox.run("canonical_hashes", list[str], source=clean, steps=self._limits.pages)
        return [Fingerprint(canonical, texts.get(page, "")) for page, canonical in enumerate(hashes, 1)]

    def compare(self, new: Paper, earlier: Sequence[Paper], seconds: float) -> Comparison:
        """Of equally good originals, the first is named."""
        first: dict[str, tuple[int, int]] = {}
        for at, paper in enumerate(earlier):
            for page, fingerprint in paper.pages.items():
                first.setdefault(fingerprint.canonical, (at, page))
        same = {page: first[one.canonical] for page, one in new.pages.items() if one.canonical in first}
        return Comparison([Likeness(page, *original, Evidence.SAME_PAGE) for page, original in same.items()])

    def close(self) -> None:
        self._sandbox.close()
