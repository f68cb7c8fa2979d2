"""The readers' versions, which decisions pin and under which readings are stored."""

import hashlib
from functools import cache
from importlib.resources import files

from awbflow.domain.limits import Limits
from awbflow.domain.reading import BARCODE, PPOCR, SPOTTER
from awbflow.infra.sandbox.version import version_of

_REVISION = 7  # raise it when the same page would give another reading: stored ones are reused
_SHARED = ("onnxruntime", "opencv-python-headless", "numpy", "pymupdf-lite")


@cache
def reader_versions(limits: Limits) -> dict[str, str]:
    folder = files("awbflow.documents.readers") / "weights"
    weights = hashlib.sha256(b"".join((folder / f"{name}.onnx").read_bytes() for name in ("finder", "spotter")))
    return {
        SPOTTER: version_of(_REVISION, _SHARED, weights.hexdigest(), limits.page_pixels),
        PPOCR: version_of(_REVISION, ("rapidocr",)),  # its wheel carries the models
        BARCODE: version_of(_REVISION, ("zxing-cpp", "pillow")),
    }
