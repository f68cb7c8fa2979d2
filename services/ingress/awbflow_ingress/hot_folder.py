"""Sites' hot folders.

A finished file is claimed by renaming it into a folder of its own, then read and committed, and only then removed.
The claim's name is its source, so taking up an abandoned claim again makes no second submission.
"""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import structlog

from awbflow.db import sites
from awbflow.domain.filenames import is_clutter
from awbflow.domain.ids import new_id
from awbflow.domain.limits import Limits
from awbflow.domain.sites import FolderChannel
from awbflow.ports import Ports
from awbflow.settings import Settings
from awbflow.telemetry import metrics
from awbflow.worker.stage import Stage
from awbflow_ingress.intake import Arrival, Intake, SiteDisabled, Unreadable

log = structlog.get_logger()

CLAIMS = ".awbflow-claims"
SET_ASIDE = "SET_ASIDE"
_QUIET_SECONDS = 1
_QUIET_SECONDS_IF_TIFF = 15  # it has no end mark
_QUIET_SECONDS_IF_UNFINISHED = 60
_TIFF = (b"II*\0", b"MM\0*")
_TEMPORARY = (".tmp", ".part", ".partial", ".crdownload", ".filepart")
_ENDINGS = {b"%PDF": b"%%EOF", b"\x89PNG": b"IEND\xaeB`\x82", b"\xff\xd8\xff": b"\xff\xd9"}


def stage(settings: Settings) -> Stage:
    return Stage("inbox", tick=Watcher(settings.limits).scan, tick_seconds=0.5)


@dataclass(frozen=True)
class _Sighting:
    size_and_time: tuple[int, int]
    since: float


class Watcher:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._seen: dict[Path, dict[str, _Sighting]] = {}
        self._unreachable: set[Path] = set()

    def scan(self, ports: Ports) -> bool:
        with ports.database.reading() as db:
            enabled = [site for site in sites.every(db) if site.enabled]
        for site in enabled:
            for channel in site.channels.values():
                if isinstance(channel, FolderChannel):
                    self._visit(Intake(ports, self._limits), site.name, ports.home / channel.path)
        return False

    def _visit(self, intake: Intake, site: str, inbox: Path) -> None:
        try:
            for claimed in list(inbox.glob(f"{CLAIMS}/*/*")):
                _take(intake, site, inbox, claimed)
            for path in self._finished(inbox):
                if claim := _claim(path):
                    _take(intake, site, inbox, claim)
            self._unreachable.discard(inbox)
        except SiteDisabled:
            pass
        except OSError as error:
            if inbox not in self._unreachable:
                log.error("inbox_unreachable", site=site, cause=error.strerror)
            self._unreachable.add(inbox)
        metrics.INBOX_MISSING.labels(site).set(inbox in self._unreachable)

    def _finished(self, inbox: Path) -> list[Path]:
        """Files that have stopped changing, oldest first. Shares misreport times, so we time the quiet ourselves."""
        before, now = self._seen.get(inbox, {}), time.monotonic()
        seen: dict[str, _Sighting] = {}
        finished = []
        with os.scandir(inbox) as entries:
            for entry in filter(_is_document, entries):
                with suppress(FileNotFoundError):  # another watcher took it
                    status = entry.stat()
                    sighting = _Sighting((status.st_size, status.st_mtime_ns), now)
                    if (earlier := before.get(entry.name)) and earlier.size_and_time == sighting.size_and_time:
                        sighting = earlier
                    quiet, path = now - sighting.since, Path(entry.path)
                    if quiet >= _QUIET_SECONDS_IF_UNFINISHED or (quiet >= _QUIET_SECONDS and _looks_whole(path, quiet)):
                        finished.append((status.st_mtime_ns, path))
                    else:
                        seen[entry.name] = sighting
        self._seen[inbox] = seen
        return [path for _, path in sorted(finished)]


def _take(intake: Intake, site: str, inbox: Path, claimed: Path) -> None:
    try:
        arrival = Arrival(site, "folder", claimed.name, source=claimed.parent.name)
        is_stored = intake.receive_file(arrival, claimed).is_stored
    except Unreadable:
        is_stored = False
    with suppress(FileNotFoundError):  # another watcher finished the claim
        if is_stored:
            claimed.unlink()
            claimed.parent.rmdir()
        elif claimed.exists():
            (inbox / SET_ASIDE).mkdir(exist_ok=True)
            claimed.parent.rename(inbox / SET_ASIDE / claimed.parent.name)
            log.warning("file_set_aside", site=site, folder=f"{SET_ASIDE}/{claimed.parent.name}")


def _is_document(entry: os.DirEntry[str]) -> bool:
    """Links are left alone: one could point at a file that its sender may not read."""
    is_ignored = is_clutter(entry.name) or entry.name.lower().endswith(_TEMPORARY)
    return not is_ignored and entry.is_file(follow_symlinks=False)


def _looks_whole(path: Path, quiet: float) -> bool:
    """Whether the file ends as its format does. A scanner may create it empty, write half and pause."""
    with suppress(PermissionError), path.open("rb") as file:
        start = file.read(8)
        file.seek(max(0, file.seek(0, os.SEEK_END) - 64))
        end = file.read().rstrip(b"\0\r\n\t ")
        if start.startswith(_TIFF):
            return quiet >= _QUIET_SECONDS_IF_TIFF
        return any(start.startswith(magic) and end.endswith(ending) for magic, ending in _ENDINGS.items())
    return False


def _claim(path: Path) -> Path | None:
    (path.parent / CLAIMS).mkdir(exist_ok=True)
    claim = path.parent / CLAIMS / new_id()
    claim.mkdir()
    try:
        return path.rename(claim / path.name)
    except (FileNotFoundError, PermissionError):  # another watcher has it, or on Windows its writer still does
        claim.rmdir()
        return None
