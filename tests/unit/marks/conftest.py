import io
from contextlib import closing

import pytest

from awbflow.domain.limits import Limits
from awbflow.domain.policy import Rules
from awbflow_match.extract.observe import observe
from awbflow_ocr.fast_reader import FastReader
from awbflow_render.renderer import Renderer


@pytest.fixture(scope="package")
def look():
    """Gives a PDF's evidence, by the real readers in their sandboxes."""

    def evidence(pdf, name="a.pdf", formats=()):
        clean = io.BytesIO()
        readings = [text := renderer.render(io.BytesIO(pdf.tobytes()), clean)]
        if scanned := [page.page for page in text.pages if page.needs_ocr]:
            readings.append(reader.read(clean, scanned, formats, text))
        return observe(name, readings, Rules(formats))

    with closing(Renderer(Limits())) as renderer, closing(FastReader(Limits())) as reader:
        yield evidence
