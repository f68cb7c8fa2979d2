"""Takes delivered files away, so that one which is delivered again finds its name free, and shows."""

import re
from pathlib import Path

import pymupdf
from PIL import Image

from ops.chaos.page_ids import mark_of
from ops.chaos.records import SET_ASIDE, Delivery, Sheet

FOLDERS = ("PENDING_PRINT", "PROCESSED", "NEEDS_REVIEW", "REJECTED", "CORRECTIONS")


def collect(site: str, out: Path, tray: Path, deliveries: list[Delivery]) -> None:
    for folder in FOLDERS:
        for path in sorted(out.glob(f"{folder}/[!.]*")):
            try:
                taken = path.rename(tray / f"{len(deliveries):05d} {site} {folder} {path.name}")
            except FileNotFoundError:  # a copy is withdrawn when its file is decided anew
                continue
            deliveries.append(_read(site, folder, path.name, taken))


def _read(site: str, folder: str, name: str, file: Path) -> Delivery:
    if folder == "CORRECTIONS":
        return Delivery(site, folder, name, text=file.read_text(encoding="utf-8"))
    if folder not in ("PENDING_PRINT", "PROCESSED"):
        return Delivery(site, folder, name)
    if file.suffix == ".tiff":
        with Image.open(file) as tiff:
            return Delivery(site, folder, name, getattr(tiff, "n_frames", 1))
    awb, sheets, seqs = name[:12] if folder == "PROCESSED" else None, [], []
    with pymupdf.open(file) as pdf:
        for page in pdf.pages():
            if cover := re.search(r"SEQ (\d+).*?(\d{12})", page.get_text(), re.DOTALL):
                awb = cover[2]
                seqs.append(int(cover[1]))
            else:
                sheets.append(Sheet(awb, mark_of(page)))
        return Delivery(site, folder, name, len(pdf), tuple(sheets), tuple(seqs))


def collect_set_aside(site: str, inbox: Path, deliveries: list[Delivery]) -> None:
    """A hot folder adds a mark to the name, since scanners reuse theirs."""
    for path in (inbox / SET_ASIDE).glob("*.pdf"):
        deliveries.append(Delivery(site, SET_ASIDE, f"{path.stem.partition(' (')[0]}.pdf"))
        path.unlink()
