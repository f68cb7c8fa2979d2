"""The product's page comparison, given whole PDFs."""

import io

from awbflow_dedup.comparing.comparer import Comparer
from awbflow_dedup.comparing.papers import Paper


def paper(comparer: Comparer, pdf: bytes, texts: dict[int, str] | None = None) -> Paper:
    return Paper(lambda: io.BytesIO(pdf), dict(enumerate(comparer.fingerprints(io.BytesIO(pdf), texts or {}), 1)))
