"""Checks this machine or container: scratch space, the sandbox, Tesseract and LibreOffice."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing
from importlib.util import find_spec

from awbflow.domain.errors import Unavailable
from awbflow.domain.limits import MEGABYTE, Limits
from awbflow.infra.disk import disk_outages, scratch_file
from awbflow.infra.sandbox import landlock, seccomp
from awbflow.infra.sandbox.parent import Sandbox
from awbflow.infra.settings import ClusterSettings, Settings
from awbflow_admin.doctor.findings import Finding, Level, guarded, ok
from awbflow_admin.wiring import Service
from awbflow_render.office import installation

_WITHOUT_SANDBOX = (Service.MATCH, Service.ACTION_OUTBOX, Service.MONITOR, Service.TAGGING)
_COPIES = 3  # as fetched, as given to the sandbox, and its output
_SCRATCH = "Point TMPDIR at a writable volume with more room."
_SANDBOX = "It needs scratch space, leave to start a process and add a seccomp filter, and AWBFLOW_SANDBOX_MEMORY_MB."
_TESSERACT = "Install tesseract-ocr with its English data, and put it on PATH."
_LIBREOFFICE = (
    "Install LibreOffice with Writer and Calc (on Debian, libreoffice-writer and libreoffice-calc; not their -nogui "
    "forms, the snap or the Flatpak). Until then, Office and text files wait as needs_libreoffice."
)


def examine(settings: Settings, service: Service | None) -> Iterator[Finding]:
    yield from guarded("scratch", _scratch(settings.limits), _SCRATCH)
    if service not in _WITHOUT_SANDBOX:
        yield from guarded("sandbox", _sandbox(settings.limits), _SANDBOX)
    if service is Service.OCR:
        yield from guarded("tesseract", _tesseract(), _TESSERACT)
    elif service is None:
        is_cluster = isinstance(settings, ClusterSettings)
        need = "Only the ocr service needs it." if is_cluster else "Without it, hard scans get one reader fewer."
        yield from guarded("tesseract", _tesseract(), f"{_TESSERACT} {need}", Level.WARNING)
    if service is Service.RENDER:
        yield from guarded("libreoffice", _libreoffice(settings.limits), _LIBREOFFICE)
    elif service is None:
        need = " Only the render service needs it." if isinstance(settings, ClusterSettings) else ""
        yield from guarded("libreoffice", _libreoffice(settings.limits), _LIBREOFFICE + need, Level.WARNING)


def _scratch(limits: Limits) -> Iterator[Finding]:
    with scratch_file() as file:
        file.write(bytes(MEGABYTE))
        file.flush()
    with disk_outages("scratch space"):
        free = shutil.disk_usage(folder := tempfile.gettempdir()).free // MEGABYTE
    text = f"{folder} took a write, and has {free:,} MB free."
    if free < (needed := _COPIES * limits.file_bytes // MEGABYTE):
        yield Finding("scratch", Level.WARNING, f"{text} One file of the largest size needs {needed:,}.", _SCRATCH)
    else:
        yield ok("scratch", text)


def _sandbox(limits: Limits) -> Iterator[Finding]:
    with closing(Sandbox("awbflow_admin.doctor.jobs", limits)) as sandbox:
        is_open = sandbox.run("can_open_files", bool)
    if not is_open:
        yield ok("sandbox", "A child started, and could open no file.")
    elif seccomp.supported():
        raise Unavailable("A child could open a file, so its seccomp filter has no effect")
    else:
        mend = "For files from strangers, use Linux on x86-64 or ARM64."
        yield Finding("sandbox", Level.WARNING, "A child started, but this system cannot filter its calls.", mend)


def _tesseract() -> Iterator[Finding]:
    if not (find_spec("awbflow_ocr") and find_spec("pytesseract")):
        raise Unavailable("This image has no OCR libraries")
    from awbflow_ocr import tesseract

    if not tesseract.is_installed():
        raise Unavailable("It is not on PATH")
    yield ok("tesseract", f"Version {tesseract.version()}, with English data.")


def _libreoffice(limits: Limits) -> Iterator[Finding]:
    if (found := installation.find()) is None:
        raise Unavailable("It is not installed")
    from awbflow_render.office.converter import Converter

    with closing(Converter(limits)) as converter:
        if not converter.is_ready():
            raise Unavailable(f"{found.program} could not draw a page in the sandbox")
    if seccomp.supported() and landlock.version():
        yield ok("libreoffice", f"{found.program} drew a page, with no network and none of the station's files.")
    else:
        text = f"{found.program} drew a page, but only its own settings keep it from this machine's files."
        yield Finding("libreoffice", Level.WARNING, text, "For files from strangers, use Linux with Landlock.")
