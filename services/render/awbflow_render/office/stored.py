"""Keeps an Office file's first conversion, so that its pages stay the same whatever becomes of LibreOffice."""

from dataclasses import dataclass
from shutil import copyfileobj
from typing import BinaryIO

from awbflow.infra.objects.port import MissingObject, Objects
from awbflow.submissions.derivatives import CONVERTED, Derivatives


@dataclass(frozen=True)
class StoredConversion:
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
