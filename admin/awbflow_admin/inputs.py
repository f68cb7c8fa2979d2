"""Reads a command's inputs: its files, its shipment list and its policy file."""

import os
import sys
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import NoReturn

from awbflow.domain.errors import Refused
from awbflow.domain.filenames import is_clutter
from awbflow.domain.formats import DEFAULT_FORMATS
from awbflow.domain.policy import Policy
from awbflow.domain.shipment_list import AwbList, Layout
from awbflow.domain.sites import Site
from awbflow.domain.wording import formats_in_words
from awbflow.infra.disk import disk_refusals
from awbflow.infra.settings import Settings, load
from awbflow.lists.parse import ListReader, as_list, opened
from awbflow.lists.parse.report import MAX_BYTES, ParseReport


def files(paths: list[Path], leaving_out: Collection[Path] = ()) -> dict[Path, str]:
    """Each file once, in the order given, a folder's by name. Hidden files inside folders are passed over.

    With each is its folder: from the one that was given down, or for a file the one that its path names last.
    """
    ours = {path.resolve() for path in leaving_out}
    found: dict[Path, str] = {}
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112 (Path's own raises for a folder that may not be entered)
            top = path.resolve()
            found |= {one: one.parent.relative_to(top.parent).as_posix() for one in _below(top, ours)}
        elif os.path.isfile(path):  # noqa: PTH113
            found[path.parent.resolve() / path.name] = path.parent.name
        else:
            raise Refused(f"{path} is not a file or folder that can be read.")
    return found


class ListFile:
    """A shipment list's file. Parsing starts at once in a thread, while the command opens its deployment."""

    def __init__(self, path: Path, layout: Layout, likely_formats: Sequence[str] = ()) -> None:
        self._name, self._layout, self._limits = path.name, layout, load(Settings).limits
        with opened(path) as file:
            self._content = file.read(MAX_BYTES + 1)  # a pipe cannot be read twice
        self._formats = tuple(likely_formats)
        threads = ThreadPoolExecutor(1)
        self._early = threads.submit(self._read, self._formats, finds=not self._formats)
        threads.shutdown(wait=False)

    def of(self, site: Site) -> AwbList:
        formats, finds = site.list_formats, site.finds_formats or not site.list_formats
        is_as_thought = (formats, finds) == (self._formats, not self._formats)
        return as_list(self._early.result() if is_as_thought else self._read(formats, finds=finds), site.zone)

    def without_site(self) -> AwbList:
        """The list in the likely formats, for a command that has no site."""
        found = as_list(self._early.result(), None)
        print_warnings(self._name, found.warnings)
        print_formats(self._name, found)
        return found

    def _read(self, formats: Sequence[str], *, finds: bool) -> ParseReport:
        with closing(ListReader(self._limits)) as reader:
            return reader.read(BytesIO(self._content), self._name, self._layout, formats, finds=finds)


def read_policy(path: Path) -> Policy:
    from awbflow.sites import policy_toml

    with disk_refusals(f"Cannot read {path}"), path.open("rb") as file:
        return policy_toml.read(file.read(policy_toml.MOST_BYTES + 1))


def print_warnings(name: str, warnings: Sequence[str]) -> None:
    for warning in warnings:
        print(f"{name}: {warning}", file=sys.stderr)


def print_formats(name: str, listed: AwbList) -> None:
    """Says which formats a list has, unless it has just the default."""
    if listed.formats != DEFAULT_FORMATS:
        print_warnings(name, [f"formats found: {formats_in_words(listed.formats)}"])


def _below(top: Path, ours: set[Path]) -> Iterator[Path]:
    for folder, folders, names in os.walk(top, onerror=_refuse):
        folders[:] = sorted(name for name in folders if not is_clutter(name) and Path(folder, name) not in ours)
        paths = (Path(folder, name) for name in sorted(names) if not is_clutter(name))
        yield from (path for path in paths if path not in ours and path.is_file())


def _refuse(error: OSError) -> NoReturn:
    raise Refused(f"Cannot read {error.filename}: {error.strerror}.")
