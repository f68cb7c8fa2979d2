"""Build one batch from a folder of clean copies, as the service does. It imports no more than that takes."""

import json
import sys
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import BinaryIO

from awbflow.domain.limits import Limits
from awbflow.domain.printing import COVER_PAGES, Tier, Tones
from awbflow_batch.assemble import Assembler, Part, Section
from awbflow_batch.cover import Cover

MANIFEST = "shipments.json"
Shipments = dict[str, dict[str, int]]
"""For each AWB, its files and their page counts."""


def sections_of(folder: Path, shipments: Shipments) -> list[Section]:
    whole = sum(COVER_PAGES + sum(files.values()) for files in shipments.values())
    sections, place, time = [], 1, datetime(2026, 7, 1, 9, 30, tzinfo=UTC)
    for seq, (awb, files) in enumerate(shipments.items(), 1):
        pages = sum(files.values())
        cover = Cover(awb, seq, "PRINT_STACK_BATCH_001", "default", len(files), pages, place, whole, time, Tier.HIGH)
        parts = [Part(partial(_opened, folder / name), range(1, count + 1), name) for name, count in files.items()]
        sections.append(Section(cover, parts))
        place += COVER_PAGES + pages
    return sections


def build(folder: Path, shipments: Shipments, tones: Tones, out: Path, times: int = 1) -> None:
    """Writes batch.pdf and batch.tiff."""
    with closing(Assembler(Limits())) as printer:
        for _ in range(times):
            with (out / "batch.pdf").open("w+b") as pdf, (out / "batch.tiff").open("w+b") as tiff:
                printer.build(sections_of(folder, shipments), tones, pdf, tiff)


def _opened(file: Path) -> BinaryIO:
    return file.open("rb")


if __name__ == "__main__":
    source, target = map(Path, sys.argv[1:3])
    build(source, json.loads((source / MANIFEST).read_text()), Tones.GREY, target, int(sys.argv[3]))
