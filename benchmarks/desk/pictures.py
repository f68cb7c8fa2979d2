"""Saves pages as pictures, so that a fault can be looked at."""

import email
import email.policy
import zipfile
from collections.abc import Iterable
from pathlib import Path

import pymupdf

from benchmarks.desk.answers import INPUTS
from benchmarks.desk.score import Judged


def save_pictures(out: Path, pages: Iterable[Judged], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for one in pages:
        path, member = out / INPUTS / one.arrival.path, one.file.member
        name = Path(member or path)
        with pymupdf.open(stream=_content(path, member), filetype=name.suffix) as document:
            page = document[one.number - 1]
            zoom = 1400 / max(page.rect.width, page.rect.height)
            picture = page.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom))
            picture.save(folder / f"{one.verdict}-{one.arrival.index:04}-{name.stem}-{one.number}.png")


def _content(path: Path, member: str | None) -> bytes:
    if member is None:
        return path.read_bytes()
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            return archive.read(member)
    message = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
    return bytes(next(part for part in message.iter_attachments() if part.get_filename() == member).get_content())
