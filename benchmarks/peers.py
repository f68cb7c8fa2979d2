"""Whole-page OCR and a search of its text, behind the command line of `awbflow identify`."""

import argparse
import json
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
import pymupdf
from PIL import Image, ImageOps, ImageSequence

TWELVE_DIGITS = re.compile(r"(?<!\d)(?:400[ -]?)?(\d{4})[ -]?(\d{4})[ -]?(\d{4})(?!\d)")
Engine = Callable[[Image.Image], str]


def tesseract() -> Engine:
    import pytesseract

    # Mode 1 finds which way up the page is.
    return lambda page: str(pytesseract.image_to_string(page, config="--psm 1"))


def rapidocr() -> Engine:
    from rapidocr import RapidOCR

    engine = RapidOCR(
        params={
            "Global.log_level": "error",
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        }
    )
    return lambda page: "\n".join(getattr(engine(np.asarray(page)), "txts", None) or [])


# Each engine, and the resolution that PDFs are rendered at for it.
PEERS = {"rapidocr": (rapidocr, 150), "tesseract": (tesseract, 300)}


def pages(path: Path, dpi: int) -> Iterator[Image.Image]:
    """Pictures keep their own resolution, but are stood up by their EXIF tag and given square pixels."""
    if path.suffix == ".pdf":
        with pymupdf.open(path) as document:
            for page in document.pages():
                pixmap = page.get_pixmap(dpi=dpi, colorspace=pymupdf.csGRAY)
                yield Image.frombytes("L", (pixmap.width, pixmap.height), pixmap.samples)
        return
    with Image.open(path) as image:
        for frame in ImageSequence.Iterator(image):
            across, down = frame.info.get("dpi", (1, 1))
            upright = ImageOps.exif_transpose(frame).convert("L")
            yield upright.resize((upright.width, round(upright.height * across / down)))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("command", choices=["identify"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--awbs", type=Path, required=True)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    os.environ.update(OMP_THREAD_LIMIT="1", ORT_DISABLE_TELEMETRY="1")  # before either engine is imported
    cv2.setNumThreads(1)
    start, dpi = PEERS[args.peer]
    read, listed = start(), set(args.awbs.read_text().split())
    for path in sorted(args.folder.iterdir()):
        text = "\n".join(map(read, pages(path, dpi)))
        found = listed.intersection(map("".join, TWELVE_DIGITS.findall(text)))
        awb = found.pop() if len(found) == 1 else None
        print(json.dumps({"file": path.name, "status": "matched" if awb else "needs_review", "awb": awb}))


if __name__ == "__main__":
    main()
