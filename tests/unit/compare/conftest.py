import io

import pytest

from awbflow.documents.compare.normalize import normalize_page
from awbflow.documents.compare.reread import Readers
from awbflow.documents.pages.pdf import open_pdf
from awbflow.domain.limits import Limits
from awbflow_dedup.compare.comparer import Comparer
from awbflow_dedup.compare.proof import prove
from awbflow_dedup.compare.types import ComparedFile


@pytest.fixture(scope="package")
def comparer():
    comparer = Comparer(Limits())
    yield comparer
    comparer.close()


@pytest.fixture(scope="package")
def paper(comparer):
    def make(pdf, texts=None):
        fingerprints = comparer.fingerprints(io.BytesIO(pdf), texts or {})
        return ComparedFile(lambda: io.BytesIO(pdf), dict(enumerate(fingerprints, 1)))

    return make


@pytest.fixture(scope="package")
def verdict():
    readers = Readers()

    def plate(pdf):
        with open_pdf(pdf) as document:
            return normalize_page(document, 1, Limits().page_pixels)

    return lambda new, earlier: prove(plate(new), plate(earlier), readers)
