"""Keeps an Office file's first conversion, so that its pages stay the same whatever becomes of LibreOffice."""

from dataclasses import dataclass
from shutil import copyfileobj
from typing import BinaryIO, Protocol

from awbflow.infra.objects.port import MissingObject, Objects
from awbflow.submissions.derivatives import CONVERTED, Derivatives


class StoredConversion(Protocol):
    def load(self, pdf: BinaryIO) -> bool:
        """Writes it to `pdf`, if there is one."""

    def save(self, pdf: BinaryIO) -> None: ...


@dataclass(frozen=True)
class InScratchFile:
    """For a file that is read only once."""

    file: BinaryIO

    def load(self, pdf: BinaryIO) -> bool:
        return False

    def save(self, pdf: BinaryIO) -> None:
        pdf.seek(0)
        copyfileobj(pdf, self.file)


@dataclass(frozen=True)
class InStore:
    objects: Objects
    derivatives: Derivatives

    def load(self, pdf: BinaryIO) -> bool:
        try:
            with self.objects.open(self.derivatives.key(CONVERTED)) as stored:
                copyfileobj(stored, pdf)
        except MissingObject:
            pdf.seek(0)
            pdf.truncate()
            return False
        return True

    def save(self, pdf: BinaryIO) -> None:
        self.derivatives.store({self.derivatives.key(CONVERTED): pdf})
