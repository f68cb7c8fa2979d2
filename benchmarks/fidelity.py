"""Put every printable file of a folder into one batch, and compare each page with the original's, drawn alone.

Pages that are meant to look otherwise are passed over: negatives, strips, and pages with notes below them.
"""

import argparse
import io
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import cv2
import numpy as np
import pymupdf
from PIL import Image, ImageOps

from awbflow.documents.pages.fit_to_paper import scan_dpi
from awbflow.documents.pages.note_panel import printed_notes
from awbflow.documents.pages.polarity import Polarity, polarity_of
from awbflow.domain.errors import Failed
from awbflow.domain.limits import Limits
from awbflow.domain.printing import COVER_PAGES, Paper, Tones
from awbflow.domain.sheet_layout import lay_out
from awbflow_batch.tiff import DPI
from awbflow_render.renderer import Renderer
from benchmarks.batch_job import build
from benchmarks.targets import conclude

AWB = "986578788855"
SIDE = 1100  # pixels along a page's longer side
TOLERANCE = 48  # of 255, in any channel
# Each renderer draws some of a form in its own way: values left to the viewer, and a tag on an unsigned field.
MOST_BY_ONE_RENDERER = 0.002


def with_attachments(folder: Path, scratch: Path) -> Iterator[Path]:
    for file in sorted(one for one in folder.rglob("*") if one.is_file()):
        yield file
        if file.suffix.lower() == ".pdf":
            with suppress(RuntimeError), pymupdf.open(file) as pdf:
                for number in range(0 if pdf.needs_pass else pdf.embfile_count()):
                    (member := scratch / f"{file.stem}, attachment {number + 1}").write_bytes(pdf.embfile_get(number))
                    yield member


def clean_copies(folder: Path, scratch: Path) -> Iterator[tuple[Path, str, int]]:
    """Each printable file, with the name of its clean copy and its page count."""
    with closing(Renderer(Limits())) as renderer:
        for index, file in enumerate(with_attachments(folder, scratch)):
            with file.open("rb") as source, (scratch / (name := f"{index}.pdf")).open("wb") as clean:
                try:
                    pages = len(renderer.render(source, clean).pages)
                except Failed as failure:
                    print(f"{file.name}: not printable, {failure.reason}")
                    continue
            yield file, name, pages


def crop_to_pages(batch: Path, cleans: list[Path], cropped: Path) -> set[int]:
    """Writes the batch with each sheet cropped to its page. Returns the places of those that cannot be compared."""
    rearranged = set()
    with pymupdf.open(batch) as sheets:
        originals = (page for clean in cleans for page in pymupdf.open(clean).pages())
        for index, page in enumerate(originals, COVER_PAGES):
            (sheet,) = lay_out((page.rect.width, page.rect.height), Paper.LETTER, scan_dpi(page))
            if len(sheet.placements) > 1 or printed_notes(page):
                rearranged.add(index + 1)
            elif (place := pymupdf.Rect(sheet.placements[0].place) & sheets[index].rect) != sheets[index].rect:
                sheets[index].set_cropbox(place)
        sheets.save(cropped)
    return rearranged


def is_negative(file: Path, number: int) -> bool:
    page = (by_mupdf(file, number) if is_pdf(file) else by_pillow(file, number)).convert("L")
    return polarity_of(ImageOps.contain(page, (SIDE, SIDE))) is Polarity.NEGATIVE


def is_pdf(file: Path) -> bool:
    return b"%PDF" in file.read_bytes()[:1024]


def by_mupdf(pdf: Path, number: int, size: tuple[int, int] | None = None) -> Image.Image:
    with pymupdf.open(pdf) as document:
        page = document[number - 1]
        width, height = page.rect.width, page.rect.height
        across, down = (size[0] / width, size[1] / height) if size else (SIDE / max(width, height),) * 2
        return _picture(page, across, down)


def as_in_a_tiff(pdf: Path, number: int) -> Image.Image:
    with pymupdf.open(pdf) as document:
        return _picture(document[number - 1], DPI / 72, DPI / 72)


def _picture(page: pymupdf.Page, across: float, down: float) -> Image.Image:
    pixmap = page.get_pixmap(matrix=pymupdf.Matrix(across, down))
    return Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)


def by_poppler(pdf: Path, number: int) -> Image.Image:
    command = ["pdftoppm", "-cropbox", "-scale-to", str(SIDE), "-f", str(number), "-l", str(number), str(pdf.resolve())]
    return Image.open(io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout))


def by_pillow(file: Path, number: int) -> Image.Image:
    with Image.open(file) as image:
        image.seek(number - 1)
        image.load()
        upright = ImageOps.exif_transpose(image).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)


def share_differing(first: Image.Image, second: Image.Image, slack: int = 0) -> float:
    """With `slack`, a pixel may have moved by so many."""
    if first.size != second.size:
        return 1
    one, other = (np.asarray(image.convert("RGB"), np.int16) for image in (first, second))
    near = np.ones((2 * slack + 1,) * 2, np.uint8)
    off = np.maximum(one - cv2.dilate(other, near), cv2.erode(other, near) - one)
    return float((off.max(axis=2) > TOLERANCE).mean())


def differences(file: Path, number: int, batch: Path, place: int) -> dict[str, float]:
    """An image is compared at its own pixels."""
    if is_pdf(file):
        return {
            "MuPDF": share_differing(by_mupdf(file, number), by_mupdf(batch, place)),
            # It rounds a scaled picture's edges to whole pixels, one way or the other.
            "poppler": share_differing(by_poppler(file, number), by_poppler(batch, place), slack=1),
        }
    original = by_pillow(file, number)
    return {"Pillow": share_differing(original, by_mupdf(batch, place, original.size))}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fidelity", description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if not shutil.which("pdftoppm"):
        raise SystemExit("pdftoppm is missing: install poppler-utils.")
    pages, frames = [], []
    with tempfile.TemporaryDirectory(prefix="bench-fidelity-") as name:
        if not (files := list(clean_copies(folder, scratch := Path(name)))):
            raise SystemExit(f"{folder} holds no printable file.")
        build(scratch, {AWB: {clean: count for _, clean, count in files}}, Tones.COLOUR, scratch)
        order = ((file, number) for file, _, count in files for number in range(1, count + 1))
        batch, cropped = scratch / "batch.pdf", scratch / "cropped.pdf"
        rearranged = crop_to_pages(batch, [scratch / clean for _, clean, _ in files], cropped)
        for place, (file, number) in enumerate(order, 1 + COVER_PAGES):
            frames.append(share_differing(as_in_a_tiff(batch, place), by_pillow(scratch / "batch.tiff", place)))
            if place in rearranged or is_negative(file, number):
                print(f"{file.name}, page {number}: passed over")
                continue
            shares = differences(file, number, cropped, place)
            pages.append(shares.values())
            print(f"{file.name}, page {number}:", ", ".join(f"{by} {share:.3%}" for by, share in shares.items()))
    same = sum(max(shares) == 0 for shares in pages)
    nearly = sum(min(shares) == 0 < max(shares) <= MOST_BY_ONE_RENDERER for shares in pages)
    figure = f"of {len(pages)} pages in {len(files)} files, {same} are the same to every renderer and {nearly} to one"
    in_tiff = f"{frames.count(0)} of the {len(frames)} TIFF pages at {DPI} dpi are the same as the PDF's"
    conclude({figure: same + nearly == len(pages), in_tiff: not any(frames)})


if __name__ == "__main__":
    main()
