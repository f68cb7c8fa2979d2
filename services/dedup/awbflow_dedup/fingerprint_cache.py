"""Caches pages' fingerprints beside the clean copy. They are made only when there is something to compare."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from io import BytesIO

import msgspec

from awbflow.domain.ids import derived_id
from awbflow.domain.reading import Depth
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.ports import Ports
from awbflow.infra.telemetry import metrics
from awbflow.submissions import clean_copies
from awbflow.submissions.derivatives import Derivatives, load_reading, readings_of
from awbflow_dedup.compare.comparer import Comparer
from awbflow_dedup.compare.types import ComparedFile, Fingerprint


@dataclass(frozen=True)
class FingerprintCache:
    comparer: Comparer
    ports: Ports
    site: str

    def paper(self, sha256: str, clean: str, pages: Iterable[int], submission_id: str | None = None) -> ComparedFile:
        """These pages of a file, ready to compare. One from the archive has no submission, and so no readings."""
        derivatives = Derivatives(self.ports, self.site, sha256)
        key = derivatives.key(f"fingerprints-{derived_id(self.comparer.version, clean, bool(submission_id))}.json")
        every = self._stored(key)
        metrics.CACHE.labels("dedup", "hit" if every else "miss").inc()
        if not every:
            try:
                texts = self._texts(submission_id) if submission_id else {}
            except MissingObject:  # its readings have expired, so it is compared as the archive's documents are
                return self.paper(sha256, clean, pages)
            with clean_copies.opened(self.ports, clean) as copy:
                every = self.comparer.fingerprints(copy, texts)
            derivatives.store({key: BytesIO(msgspec.json.encode(every))})
        return ComparedFile(partial(clean_copies.opened, self.ports, clean), {page: every[page - 1] for page in pages})

    def _stored(self, key: str) -> list[Fingerprint]:
        with suppress(MissingObject, msgspec.DecodeError):
            return msgspec.json.decode(self.ports.objects.read(key), type=list[Fingerprint])
        return []

    def _texts(self, submission_id: str) -> dict[int, str]:
        with self.ports.database.reading() as db:
            keys = readings_of(db, submission_id)
        lines: defaultdict[int, list[str]] = defaultdict(list)
        for reading in (load_reading(self.ports.objects, key) for key in keys):
            if reading.depth <= Depth.FAST:  # a deep read says the same again, several times
                for page in reading.pages:
                    lines[page.page] += [line.text for line in page.lines if not line.hidden]
        return {page: "\n".join(texts) for page, texts in lines.items()}
