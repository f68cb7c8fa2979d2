"""Fingerprints pages and compares them, in the sandbox."""

import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from tempfile import TemporaryFile
from typing import IO, BinaryIO

import msgspec

from awbflow.domain.errors import Failed
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason
from awbflow.domain.screening import Evidence
from awbflow.infra.disk import disk_outages
from awbflow.infra.sandbox import Sandbox
from awbflow.infra.sandbox.version import version_of
from awbflow_dedup.compare.proof_order import SHORTLISTED_PROOFS, Plan, ProofResults, search
from awbflow_dedup.compare.shortlist import STRONG, Candidate, Index, PageRef, is_reworded, measure
from awbflow_dedup.compare.types import MOST_TEXT, Change, ComparedFile, Comparison, Fingerprint, PageMatch, Verdict

_REVISION = 2  # raise it when the same page would give another fingerprint: stored ones are reused
_LIBRARIES = ("pymupdf-lite", "imagehash", "opencv-python-headless")
_CANNOT_COMPARE = "pages cannot be compared"
_FINGERPRINT = msgspec.json.Decoder(Fingerprint)


class Comparer:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._sandbox = Sandbox("awbflow_dedup.compare.jobs", limits)
        self.close = self._sandbox.close
        self.version = version_of(_REVISION, _LIBRARIES, limits.page_pixels)

    def fingerprints(self, clean: BinaryIO, texts: Mapping[int, str]) -> list[Fingerprint]:
        """Fingerprints every page. `texts` has what readers saw on some, and the others keep their text layer."""
        try:
            with disk_outages(_CANNOT_COMPARE), TemporaryFile() as output:
                self._sandbox.run("fingerprints", type(None), source=clean, output=output, steps=self._limits.pages)
                output.seek(0)
                found = [_FINGERPRINT.decode(line) for line in output]
        except msgspec.DecodeError:  # the message would quote the page
            raise Failed(Reason.PROCESSING_FAILED) from None
        return [replace(one, text=texts.get(page, "")[:MOST_TEXT] or one.text) for page, one in enumerate(found, 1)]

    def compare(self, new: ComparedFile, earlier: Sequence[ComparedFile], seconds: float) -> Comparison:
        """Finds the pages' originals, naming the first of equally good ones. No proof starts after `seconds`."""
        deadline = time.monotonic() + seconds
        pages = {
            PageRef(at, page): one for at, paper in enumerate(earlier) for page, one in sorted(paper.pages.items())
        }
        index = Index(pages)
        exact = {page: index.exact[one.canonical] for page, one in new.pages.items() if one.canonical in index.exact}
        others = {page: one for page, one in new.pages.items() if page not in exact}
        alike = {page: [] if one.is_blank else index.shortlist(one) for page, one in others.items()}
        shortlists = {
            page: [one for one in candidates if not is_reworded(others[page], pages[one.spot])]
            for page, candidates in alike.items()
        }
        plan = Plan(shortlists, exact, [sorted(paper.pages) for paper in earlier])

        findings = _from_fingerprints(plan, new, pages) or self._prove(plan, new, earlier, deadline)
        likenesses = [PageMatch(page, *spot, Evidence.SAME_PAGE) for page, spot in exact.items()]
        for found, evidence in (findings.proved, Evidence.SAME_CONTENT), (findings.doubted, Evidence.ALIKE):
            for page, spot in found.items():
                if new.pages[page].canonical == pages[spot].canonical:
                    likenesses.append(PageMatch(page, *spot, Evidence.SAME_PAGE))
                else:
                    likenesses.append(PageMatch(page, *spot, evidence, *measure(new.pages[page], pages[spot])))
        changes = tuple(_changes(alike, findings, new, pages))
        return Comparison(sorted(likenesses, key=lambda likeness: likeness.page), findings.is_complete, changes)

    def _prove(self, plan: Plan, new: ComparedFile, earlier: Sequence[ComparedFile], deadline: float) -> ProofResults:
        with disk_outages(_CANNOT_COMPARE), TemporaryFile() as source:
            extents: dict[int, tuple[int, int]] = {}
            for at in _papers_wanted(plan):
                if source.tell() > self._limits.file_bytes or (extents and time.monotonic() >= deadline):
                    break  # the child maps them all
                extents[at] = _append(earlier[at], source)
            laid = [*(extents.get(at, (0, 0)) for at in range(len(earlier))), _append(new, source)]
            within = replace(plan, earlier=[pages if at in extents else [] for at, pages in enumerate(plan.earlier)])
            arguments = {
                "plan": msgspec.json.encode(within).decode(),
                "extents": laid,
                "seconds": deadline - time.monotonic(),
            }
            steps = (SHORTLISTED_PROOFS + 2) * len(plan.shortlists)
            findings = self._sandbox.run("proofs", ProofResults, arguments, source=source, steps=steps)
        findings.is_complete &= len(extents) == len(_papers_wanted(plan))
        return findings


def _changes(
    alike: Mapping[int, list[Candidate]],
    findings: ProofResults,
    new: ComparedFile,
    earlier: Mapping[PageRef, Fingerprint],
) -> Iterator[Change]:
    """The amended pages. Only its likeliest candidate can be what a page amends. Without text, looks must do."""
    changed = set(findings.changed)
    for page, candidates in alike.items():
        if candidates and page not in findings.proved:
            best, ours, theirs = candidates[0], new.pages[page], earlier[candidates[0].spot]
            is_close = (best.similarity or 0) >= STRONG or not (ours.text and theirs.text)
            if is_close and ((page, best.spot) in changed or is_reworded(ours, theirs)):
                yield Change(page, *best.spot)


class _NeedsPixels(Exception):
    pass


def _from_fingerprints(plan: Plan, new: ComparedFile, earlier: Mapping[PageRef, Fingerprint]) -> ProofResults | None:
    """The search's findings, if it needs no file opened."""

    def verdict(page: int, spot: PageRef) -> Verdict:
        one, other = new.pages[page], earlier[spot]
        if one.canonical == other.canonical:
            return Verdict.BLANK  # any other would be among the exact
        if is_reworded(one, other):
            return Verdict.OTHER_TEXT
        raise _NeedsPixels

    try:
        return search(plan, verdict)
    except _NeedsPixels:
        return None


def _papers_wanted(plan: Plan) -> list[int]:
    """The earlier files that the proofs need, the likeliest first."""
    lists = plan.shortlists.values()
    spots = [each[rank].spot for rank in range(SHORTLISTED_PROOFS) for each in lists if rank < len(each)]
    spots += plan.exact.values()
    return list(dict.fromkeys(spot.paper for spot in spots))


def _append(paper: ComparedFile, source: IO[bytes]) -> tuple[int, int]:
    start = source.tell()
    with paper.open() as clean:
        shutil.copyfileobj(clean, source)
    return start, source.tell()
