"""The files and the list that a command was given."""

import os
import sys
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from awbflow.domain.errors import Refused
from awbflow.domain.filenames import is_clutter
from awbflow.listfile import read_list


def files(paths: list[Path], leaving_out: Collection[Path] = ()) -> list[Path]:
    """Each file once, in the order given, a folder's by name. Hidden files inside folders are passed over."""
    ours = {path.resolve() for path in leaving_out}
    found: dict[Path, None] = {}
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112 (Path's own raises for a folder that may not be entered)
            found |= dict.fromkeys(_below(path.resolve(), ours))
        elif os.path.isfile(path):  # noqa: PTH113
            found[path.parent.resolve() / path.name] = None
        else:
            raise Refused(f"{path} is not a file or folder that can be read.")
    return list(found)


def numbers(awbs: Path, column: str | None, formats: Sequence[str]) -> frozenset[str]:
    awb_list = read_list(awbs, column, formats)
    for warning in awb_list.warnings:
        print(f"{awbs.name}: {warning}", file=sys.stderr)
    return awb_list.numbers


def _below(top: Path, ours: set[Path]) -> Iterator[Path]:
    for folder, folders, names in os.walk(top, onerror=_refuse):
        folders[:] = sorted(name for name in folders if not is_clutter(name) and Path(folder, name) not in ours)
        paths = (Path(folder, name) for name in sorted(names) if not is_clutter(name))
        yield from (path for path in paths if path not in ours and path.is_file())


def _refuse(error: OSError) -> NoReturn:
    raise Refused(f"Cannot read {error.filename}: {error.strerror}.")
