import io

import pytest

from awbflow.domain.limits import Limits
from awbflow_dedup.comparing.comparer import Comparer
from awbflow_dedup.comparing.papers import Paper


@pytest.fixture(scope="package")
def comparer():
    comparer = Comparer(Limits())
    yield comparer
    comparer.close()


@pytest.fixture(scope="package")
def paper(comparer):
    def make(pdf, texts=None):
        fingerprints = comparer.fingerprints(io.BytesIO(pdf), texts or {})
        return Paper(lambda: io.BytesIO(pdf), dict(enumerate(fingerprints, 1)))

    return make
