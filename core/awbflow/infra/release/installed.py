"""Which manifest this installation answers to, how far that is trusted, and whether the two agree."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum
from functools import cache
from importlib.metadata import version
from pathlib import Path

from awbflow.domain.addresses import is_reference
from awbflow.domain.decisions import Pins
from awbflow.domain.errors import Refused
from awbflow.infra.release import artifacts, manifest
from awbflow.infra.release.artifacts import PPOCR_MODELS, TESSERACT_DATA
from awbflow.infra.release.manifest import Hashes, Manifest
from awbflow.infra.secrets import secret_at
from awbflow.infra.settings import Settings, load

USUAL_PLACE = Path(sys.prefix, "share", "awbflow", "manifest.json")
_MOST_NAMED = 10


class Trust(StrEnum):
    SIGNED = "signed"
    """By a key in AWBFLOW_RELEASE_KEY."""
    UNVOUCHED = "unvouched"
    """Signed, but with no key in the settings anybody could have done that."""
    UNSIGNED = "unsigned"
    """From the installer's record."""
    CHECKOUT = "checkout"
    """The code as it is now. Only the models have hashes to be held to."""


class Needs(IntEnum):
    """What a process uses beside our own packages. Each includes the one before."""

    NOTHING_ELSE = 0
    PPOCR = 1
    TESSERACT = 2


@dataclass(frozen=True)
class Installed:
    manifest: Manifest
    trust: Trust
    own: Hashes
    """Our packages' files, as they were found."""
    signer: str | None = None

    def faults(self, needs: Needs) -> Iterator[str]:
        found, unused = dict(self.own), {*PPOCR_MODELS, TESSERACT_DATA}
        if needs >= Needs.PPOCR:
            found |= artifacts.ppocr()
            unused -= set(PPOCR_MODELS)
        # Without a release's word for it, a system's own Tesseract may have any data.
        if needs >= Needs.TESSERACT and self.signer and (data := artifacts.tesseract_data()):
            found |= artifacts.hashed([(TESSERACT_DATA, data)])
            unused.remove(TESSERACT_DATA)
        expected = {name: digest for name, digest in self.manifest.artifacts.items() if name not in unused}
        yield from manifest.differences(expected, found)
        for name, have in artifacts.libraries().items() if self.signer else ():
            if have not in (wanted := self.manifest.libraries.get(name, [])):
                yield f"{name} is at {have}, not {' or '.join(wanted) or 'in the manifest'}"

    def check(self, needs: Needs) -> None:
        if not (faults := list(self.faults(needs))):
            return
        more = f"; and {len(faults) - _MOST_NAMED:,} more" if faults[_MOST_NAMED:] else ""
        mend = "Install the release again."
        if self.trust is Trust.CHECKOUT:
            mend = "Restore it, or run make models if the change is meant."
        raise Refused(
            f"This installation differs from manifest {self.manifest.id} of release {self.manifest.release}:"
            f" {'; '.join(faults[:_MOST_NAMED])}{more}. {mend}"
        )


def find(settings: Settings) -> Installed:
    """Loads the manifest, unchecked. With a release key there is no way past a manifest that it has signed."""
    path, keys = settings.manifest_file or USUAL_PLACE, _keys(settings.release_key)
    try:
        content = path.read_bytes()
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not (keys or settings.manifest_file):
            return unsigned()
        why = "AWBFLOW_RELEASE_KEY is set, so a signed manifest is needed. " if keys else ""
        raise Refused(f"{why}Cannot read the manifest {path}: {error.strerror}.") from None
    said, signer = manifest.opened(content, str(path))
    if keys and signer not in keys:
        raise Refused(f"The manifest {path} is signed by a key that is not in AWBFLOW_RELEASE_KEY.")
    return Installed(said, Trust.SIGNED if keys else Trust.UNVOUCHED, artifacts.own(), signer)


def unsigned() -> Installed:
    own, recorded = artifacts.own(), artifacts.recorded()
    models = {name: digest for name, digest in artifacts.models().items() if name != TESSERACT_DATA}
    said = Manifest(version("awbflow"), dict(sorted(((own if recorded is None else recorded) | models).items())))
    return Installed(said, Trust.CHECKOUT if recorded is None else Trust.UNSIGNED, own)


@cache
def checked(needs: Needs) -> Installed:
    """This process's installation, checked against its manifest. Raises Refused, naming each artifact at fault."""
    _found().check(needs)
    return _found()


def pinned(pins: Pins) -> Pins:
    ours = checked(Needs.NOTHING_ELSE)
    return replace(pins, manifest=ours.manifest.id, manifest_signed=ours.trust is Trust.SIGNED)


@cache
def _found() -> Installed:
    """Loads it once, so that a process goes on pinning what it started with when files are replaced under it."""
    return find(load(Settings))


def _keys(setting: str | None) -> list[str]:
    """The release keys. There are several while one gives way to the next."""
    text = secret_at(setting, Path()) if setting and is_reference(setting) else setting or ""
    return [key.strip() for key in text.split(",")] if setting else []
