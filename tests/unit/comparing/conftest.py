import io

import pytest

from awbflow.comparing.plates import normalize_page
from awbflow.comparing.reading import Readers
from awbflow.domain.limits import Limits
from awbflow.pages.pdf import open_pdf
from awbflow_dedup.comparing.comparer import Comparer
from awbflow_dedup.comparing.papers import ComparedFile
from awbflow_dedup.comparing.proof import prove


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
