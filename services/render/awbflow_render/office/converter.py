"""Turns an Office or text file into a PDF, in steps that each run in a sandbox.

LibreOffice first saves the file as OpenDocument. That one format is then made fit to print, and LibreOffice
draws the result. Its PDF is no more trusted than a sender's.
"""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from io import BytesIO
from typing import BinaryIO

import msgspec

from awbflow.domain import file_kinds
from awbflow.domain.containers import Skipped
from awbflow.domain.errors import BadDocument, Failed, Unavailable
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason
from awbflow.infra.disk import scratch_file
from awbflow.infra.sandbox import Sandbox
from awbflow.infra.sandbox.protocol import Workspace
from awbflow.infra.sandbox.work_folder import work_folder
from awbflow_render.office import installation, plain_odf
from awbflow_render.office.formats import Flat, Prepared
from awbflow_render.office.installation import Installation

# Libraries, fonts, and where distributions keep parts of LibreOffice. No station's files or secrets belong in these.
_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/share", "/etc/ld.so.cache", "/dev/urandom"),
    *("/etc/fonts", "/usr/local/share/fonts", "/var/cache/fontconfig", "/sys/devices/system/cpu"),
    *("/etc/libreoffice", "/var/lib/libreoffice", "/var/spool/libreoffice"),
)
_LEFT_OUT = b"\n%awbflow left out "
_LONGEST_LIST = _GLANCE = 256 * 1024
_OFFICE_PART = re.compile(rb"\[Content_Types\]\.xml|mimetype")  # a ZIP file lists its parts at its end
_MIME = re.compile(rb"\s*+(?:.++\n){0,500}?MIME-Version:", re.IGNORECASE)


class Converter:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._parser = Sandbox("awbflow_render.office.jobs", limits)
        self._office: tuple[Installation, Sandbox] | None = None

    def convert(self, source: BinaryIO, pdf: BinaryIO) -> bool:
        """Writes the file's pages to `pdf`. False, with nothing written, if it is no Office or text file."""
        with ExitStack() as stack:
            copy, saved, printable = (stack.enter_context(scratch_file()) for _ in range(3))
            prepared = self._parser.run(
                "prepare", list[Prepared], source=source, source_limit=self._limits.file_bytes, output=copy
            )
            if not prepared:
                return False
            kind, skipped, suffix = prepared[0].flat, prepared[0].skipped, prepared[0].suffix
            if (found := self._started()) is None:
                raise BadDocument(Reason.NEEDS_LIBREOFFICE)
            if kind is Flat.SLIDES and not found.has(installation.IMPRESS):
                raise BadDocument(Reason.NOT_A_DOCUMENT)
            if suffix:
                self._open(copy, prepared[0], saved)
            skipped += self._parser.run(
                "lay_out", tuple[Skipped, ...], source=saved if suffix else copy, output=printable
            )
            self._save_as(printable, kind, pdf, "pdf")
        # In the PDF itself, as a comment, so that one stored object holds both.
        pdf.write(_LEFT_OUT + msgspec.json.encode(list(dict.fromkeys(skipped))) + b"\n")
        pdf.flush()
        return True

    def is_ready(self) -> bool:
        """Whether LibreOffice is installed, and works."""
        with suppress(Failed):
            return self._started() is not None
        return False

    def close(self) -> None:
        self._parser.close()
        self._stop()

    def _started(self) -> Installation | None:
        """Starts the LibreOffice that is installed now, and tries it, so that its faults are not put down to a file."""
        found = installation.find()
        if self._office and self._office[0] != found:
            self._stop()
        if found and not self._office:
            self._office = (
                found,
                Sandbox("awbflow_render.office.libreoffice_jobs", self._limits, workspace=_Files(found)),
            )
            try:
                self._save_as(BytesIO(plain_odf.pages_of("trial")), Flat.TEXT, BytesIO(), "pdf")
            except (Failed, Unavailable) as error:
                self._stop()
                if isinstance(error, Unavailable) or error.reason is Reason.TIME_LIMIT:
                    raise
                return None
        return found

    def _stop(self) -> None:
        office, self._office = self._office, None
        if office:
            office[1].close()

    def _open(self, copy: BinaryIO, prepared: Prepared, saved: BinaryIO) -> None:
        try:
            # As a package, since a flat file would lack most of Calc's comments and some objects' previews.
            self._save_as(copy, prepared.suffix, saved, prepared.flat.removeprefix("f"))
        except BadDocument as refused:
            if prepared.is_encrypted and refused.reason is Reason.DAMAGED_FILE:
                raise BadDocument(Reason.PASSWORD_PROTECTED) from refused
            raise

    def _save_as(self, source: BinaryIO, suffix: str, output: BinaryIO, to: str) -> None:
        assert self._office
        found, sandbox = self._office
        arguments = {"program": str(found.program), "suffix": suffix, "to": to}
        try:
            sandbox.run("convert", type(None), arguments, source=source, output=output, steps=1)
        except Failed as failure:
            if failure.reason is not Reason.TOO_MANY_PAGES:
                self._stop()
            if failure.reason is Reason.DAMAGED_FILE and to == "pdf":  # it could not open what we wrote
                raise Failed(Reason.PROCESSING_FAILED) from failure
            raise


def may_be_office(source: BinaryIO) -> bool:
    """False for most mails, ZIP files and other kinds, which then start no child."""
    source.seek(0)
    head = source.read(_GLANCE)
    if (kind := file_kinds.kind_of(head)) is file_kinds.ZIP:
        source.seek(max(0, source.seek(0, os.SEEK_END) - _GLANCE))
        return _OFFICE_PART.search(head + source.read()) is not None
    if kind is None:
        return file_kinds.is_text(head) and not _MIME.match(head)
    return kind in (file_kinds.OLE, file_kinds.RTF)


def left_out_of(pdf: BinaryIO) -> tuple[Skipped, ...]:
    """What `Converter.convert` left out of this PDF."""
    pdf.seek(max(0, pdf.seek(0, os.SEEK_END) - _LONGEST_LIST))
    return msgspec.json.decode(pdf.read().rpartition(_LEFT_OUT)[2], type=tuple[Skipped, ...])


@dataclass(frozen=True)
class _Files:
    """Gives each child of LibreOffice its workspace."""

    found: Installation

    @contextmanager
    def __call__(self) -> Iterator[Workspace]:
        with work_folder() as folder:
            yield Workspace(str(folder), [str(self.found.program.parent.parent), *_SYSTEM])
