"""The whole text of a clean copy's page, read in the sandbox."""

from typing import BinaryIO

from awbflow.domain.ids import derived_id
from awbflow.domain.limits import Limits
from awbflow.infra.sandbox import Sandbox
from awbflow_ocr.versions import reader_versions

_REVISION = 1  # raise it when the same page would give other text: stored transcripts are reused
_MOST_STEPS = 100


class Transcriber:
    def __init__(self, limits: Limits) -> None:
        self._sandbox = Sandbox("awbflow_ocr.transcribe.jobs", limits)
        self.version = derived_id(_REVISION, reader_versions(limits))

    def page(self, clean: BinaryIO, number: int) -> str:
        return self._sandbox.run("transcribe", str, {"page": number}, source=clean, steps=_MOST_STEPS)

    def close(self) -> None:
        self._sandbox.close()
