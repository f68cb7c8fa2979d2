"""The installed command, and what a user finds in its output folder."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pymupdf
import zxingcpp
from PIL import Image, ImageSequence
from python_calamine import CalamineWorkbook

AWBFLOW = Path(sys.executable).with_name("awbflow")


def awbflow(*arguments, env=None, code=0):
    done = subprocess.run([AWBFLOW, *map(str, arguments)], env=os.environ | (env or {}), capture_output=True, text=True)
    assert done.returncode == code, done.stderr
    return done


def start(*arguments, log, env=None):
    with log.open("ab") as output:
        return subprocess.Popen(
            [AWBFLOW, *map(str, arguments)], env=os.environ | (env or {}), stdout=output, stderr=output
        )


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def decisions(results):
    """Results without what differs between runs. No file may have two."""
    keys = ("status", "awb", "method", "reason", "pages", "duplicate_pages")
    by_file = {result["file"]: {key: result[key] for key in keys} for result in results}
    assert len(by_file) == len(results)
    return by_file


def names(folder):
    return sorted(path.name for path in folder.iterdir()) if folder.exists() else []


def printed(out):
    """How often each page was printed, as (its cover's barcode, its sheet mark or "scan"). Checks the batches too."""
    folder, pages = out / "PENDING_PRINT", Counter()
    stems = [f"PRINT_STACK_BATCH_{number + 1:03d}" for number in range(len(names(folder)) // 2)]
    assert names(folder) == [f"{stem}.{suffix}" for stem in stems for suffix in ("pdf", "tiff")]
    for stem in stems:
        with pymupdf.open(folder / f"{stem}.pdf") as pdf, Image.open(folder / f"{stem}.tiff") as tiff:
            assert tiff.n_frames == len(pdf) <= 48
            cover = None
            for page, frame in zip(pdf, ImageSequence.Iterator(tiff), strict=True):
                assert (frame.info["dpi"], frame.info["compression"]) == ((200, 200), "tiff_lzw")
                if "SEQ" in (text := page.get_text()):
                    (cover,) = _barcodes(frame)
                    assert _barcodes(page.get_pixmap(dpi=150).pil_image()) == [cover]
                else:
                    pages[cover, _mark(text)] += 1
    return pages


def processed(out):
    """Likewise for the pages in PROCESSED, by the AWB in their file's name."""
    pages = Counter()
    for name in names(out / "PROCESSED"):
        number = re.fullmatch(r"(\d{12})(_\d+)?\.pdf", name)[1]
        with pymupdf.open(out / "PROCESSED" / name) as pdf:
            pages.update((number, _mark(page.get_text())) for page in pdf)
    return pages


def covers(out):
    """The Seq and AWB that each cover shows, in order of printing."""
    found = []
    for path in sorted((out / "PENDING_PRINT").glob("*.pdf")):
        with pymupdf.open(path) as pdf:
            shown = (re.search(r"SEQ (\d+).*?(\d{12})", page.get_text(), re.DOTALL) for page in pdf)
            found += [(int(one[1]), one[2]) for one in shown if one]
    return found


def sequence(out):
    """The same, as the workbooks give them."""
    books = sorted(out.glob("SEQUENCE/*/awb_sequence.xlsx"))
    rows = (row for book in books for row in CalamineWorkbook.from_path(book).get_sheet_by_index(0).to_python()[1:])
    return [(int(row[0]), row[1]) for row in rows]


def _mark(text):
    mark = re.search(r"Sheet (\d+-\d+)", text)
    return mark[1] if mark else "scan"


def _barcodes(image):
    return [code.text for code in zxingcpp.read_barcodes(image.convert("L"), zxingcpp.BarcodeFormat.Code128)]
