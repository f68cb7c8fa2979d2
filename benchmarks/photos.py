"""Count right, held and wrong filings among 12-megapixel photos of parcels, and the CPU that a photo takes."""

import argparse
import io
import os
from pathlib import Path
from random import Random

import pymupdf
from PIL import Image

from benchmarks import accuracy, product
from benchmarks.answers import REVIEW, Case, read_cases, write_cases
from benchmarks.awbs import numbers
from benchmarks.corpus import write_list
from benchmarks.devices import parcel
from benchmarks.devices.files import Scan
from benchmarks.paper import words
from benchmarks.paper.fonts import require_fonts
from benchmarks.paper.form import Form, Limits
from benchmarks.paper.label import label
from benchmarks.paper.sheet import LABEL, Picture, Sheet

# The label's pixels an inch. At 100, the photo is a metre wide and the label a fiftieth of it.
_SLICES = {
    "near": (150, 230),
    "far": (100, 150),
    "very far": (70, 100),
    "no barcode": (80, 130),
    "in a PDF": (90, 150),
    "second label": (75, 120),
}


def draw(seed: int, index: int) -> tuple[Case, bytes]:
    rng, name = Random(f"photo {seed} {index}"), list(_SLICES)[index % len(_SLICES)]
    listed = numbers(seed).listed
    at = rng.randrange(len(listed) - 1)
    accepted, dpi = listed[at], rng.uniform(*_SLICES[name])
    labels = [(_label(rng, accepted, has_barcodes=name != "no barcode"), dpi)]
    if name == "second label":  # the next serial's label is the plain one
        labels.append((_label(rng, listed[at + 1], has_barcodes=True), rng.uniform(190, 230)))
        accepted = REVIEW
    data, suffix = _jpeg(parcel.photo(labels, rng)), "jpg"
    if name == "in a PDF":
        data, suffix = _in_report(data, rng), "pdf"
    return Case(f"photo-{index:03}.{suffix}", name, accepted, "phone", note=f"{dpi:.0f} pixels an inch"), data


def _label(rng: Random, awb: str, *, has_barcodes: bool) -> Sheet:
    label(form := Form(rng, Limits(), LABEL), awb)
    if not has_barcodes:
        form.sheet.marks = [mark for mark in form.sheet.marks if not isinstance(mark, Picture)]
    return form.sheet


def _jpeg(scan: Scan) -> bytes:
    Image.fromarray(scan.pixels[..., ::-1]).save(out := io.BytesIO(), "JPEG", quality=scan.quality, dpi=(72, 72))
    return out.getvalue()


def _in_report(jpeg: bytes, rng: Random) -> bytes:
    """A typed page with the photo pasted in, from 3 to 7 inches wide."""
    with pymupdf.open() as document:
        page, width = document.new_page(), rng.uniform(216, 504)
        page.insert_textbox((45, 60, 550, 190), f"Condition on arrival\n\n{words.prose(rng, 4)}")
        page.insert_image((45, 200, 45 + width, 200 + 0.75 * width), stream=jpeg)
        return bytes(document.tobytes())


def write(out: Path, seed: int, photos: int) -> None:
    require_fonts()
    (out / "identify").mkdir(parents=True, exist_ok=True)
    write_list(out / "awbs.csv", seed)
    cases = []
    for index in range(photos):
        case, data = draw(seed, index)
        (out / "identify" / case.file).write_bytes(data)
        cases.append(case)
    write_cases(out, cases)  # last, so that its presence means the corpus is whole


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.photos", description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT", help="where the photos are drawn, unless they are there")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--photos", type=int, default=60)
    parser.add_argument("--against", metavar="AWBFLOW", help="measure this other awbflow instead")
    args = parser.parse_args()
    if args.photos < 1:
        parser.error("--photos must be at least 1")
    if not (args.out / "identify.csv").exists():
        write(args.out, args.seed, args.photos)
    cases, before = read_cases(args.out), os.times()
    reader = [args.against] if args.against else product.AWBFLOW
    results = product.by_file(product.identify(args.out / "identify", args.out / "awbs.csv", reader))
    after = os.times()
    wrong = accuracy.report(cases, results)
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    print(f"CPU: {seconds / len(cases):.2f} s a photo")
    raise SystemExit(wrong > 0)


if __name__ == "__main__":
    main()
