"""The product's page comparison, given whole PDFs."""

import io

from awbflow_dedup.compare.comparer import Comparer
from awbflow_dedup.compare.types import ComparedFile


def paper(comparer: Comparer, pdf: bytes, texts: dict[int, str] | None = None) -> ComparedFile:
    return ComparedFile(
        lambda: io.BytesIO(pdf), dict(enumerate(comparer.fingerprints(io.BytesIO(pdf), texts or {}), 1))
    )
