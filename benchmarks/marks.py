"""How often blank pages, corrected numbers and our own covers are missed or wrongly seen, and what looking costs."""

import argparse
import io
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import cycle, islice
from random import Random

import pymupdf

from awbflow.documents.marks.blank import is_blank
from awbflow.domain.formats import named
from awbflow.domain.limits import Limits
from awbflow.domain.policy import Rules
from awbflow_match.evidence import Evidence
from awbflow_match.extract.observe import observe
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules.recommend import ReadMore, recommend
from awbflow_ocr import fast_jobs
from awbflow_ocr.deep_reader import DeepReader, Request
from awbflow_ocr.digit_runs import promising_runs
from awbflow_ocr.fast_reader import FastReader
from awbflow_ocr.view import whole_page
from awbflow_render.renderer import Renderer
from benchmarks import marked_pages
from benchmarks.devices import files
from benchmarks.devices.catalogue import DIGITAL, SCANNERS, Device
from benchmarks.paper import pen
from benchmarks.paper.fonts import require_fonts
from benchmarks.paper.sheet import Sheet

_OFFICE = SCANNERS[:6]
_IN_TONES = _OFFICE[:2]
_TURNS = 0, 0, 90, 180


class Product:
    def __init__(self) -> None:
        self._renderer, self._fast = Renderer(Limits()), FastReader(Limits())
        self._deep = DeepReader(Limits(), self._fast.sandbox)

    def read(self, data: bytes, listed: str | None = None) -> tuple[Evidence, bool]:
        """Reads as deeply as deciding asks, if a number is `listed`. Also says whether it is then filed."""
        clean = io.BytesIO()
        readings = [text := self._renderer.render(io.BytesIO(data), clean)]
        if text.pages[0].needs_ocr:
            readings.append(self._fast.read(clean, [1], text=text))
        while True:
            evidence = observe("page.pdf", readings, Rules())
            if not listed:
                return evidence, False
            if not isinstance(step := recommend(evidence, ListSnapshot({listed})), ReadMore):
                return evidence, bool(step.filings)
            readings.append(self._deep.read(clean, Request(step.loose_ends, step.pages), 60))

    def close(self) -> None:
        self._renderer.close()
        self._fast.close()


def _trials(seed: int, name: str, count: int, devices: tuple[Device, ...]) -> Iterator[tuple[Random, Device]]:
    return ((Random(f"marks {seed} {name} {at}"), device) for at, device in enumerate(islice(cycle(devices), count)))


def _scanned_back(sheet: Sheet, device: Device, rng: Random) -> bytes:
    assert device.scan
    scan = device.scan(sheet, rng, 0)
    if device.name.startswith("fax"):
        scan.pixels[: scan.dpi[1] // 4] = 255  # with a header line it would not be blank
    return files.pdf([scan])


def blanks(product: Product, seed: int, count: int) -> None:
    print("Backs of sheets taken for blank")
    for name, writing in {"nothing": None, **marked_pages.WRITING, **marked_pages.PALE_WRITING}.items():
        devices = _IN_TONES if name in marked_pages.PALE_WRITING else _OFFICE
        trials = _trials(seed, name, count if writing else 4 * count, devices)
        backs = (_scanned_back(marked_pages.back(rng, writing), device, rng) for rng, device in trials)
        found = [product.read(back)[0].pages[0].is_blank for back in backs]
        print(f"  {name:<20} {sum(found):>4} of {len(found)}")


def corrections(product: Product, seed: int, count: int) -> None:
    print(f"{'Numbers':<22} pages  seen as corrected  filed")
    for name, mark in {**pen.CORRECTIONS, **marked_pages.HARMLESS}.items():
        tally: Counter[str] = Counter()
        for rng, device in _trials(seed, name, 8 * count if name == "as printed" else count, (DIGITAL, *SCANNERS[:7])):
            sheet, awb = marked_pages.numbered(rng, device, mark)
            evidence, is_filed = product.read(device.write([sheet], rng, rng.choice(_TURNS)), awb)
            is_seen = any(seen.is_corrected and seen.value == awb for seen in evidence.observations)
            tally.update(pages=1, corrected=is_seen, filed=is_filed)
        print(f"  {name:<20} {tally['pages']:>5} {tally['corrected']:>18} {tally['filed']:>6}")


def covers(product: Product, seed: int, count: int) -> None:
    print(f"{'Rescanned covers':<22} pages  right AWB  wrong AWB  right count  wrong count  taken for bare")
    for name, writing in {"as printed": None, **marked_pages.WRITING}.items():
        tally: Counter[str] = Counter()
        for rng, device in _trials(seed, f"cover {name}", count if writing else 4 * count, _OFFICE):
            sheet, said = marked_pages.cover(rng, writing)
            tally["pages"] += 1
            if cover := product.read(device.write([sheet], rng, rng.choice(_TURNS)))[0].pages[0].cover:
                tally["right AWB" if cover.awb == said.awb else "wrong AWB"] += 1
                tally["right count" if cover.pages == said.pages else "wrong count"] += cover.pages is not None
                tally["taken for bare"] += not cover.is_written_on
        columns = "right AWB", "wrong AWB", "right count", "wrong count", "taken for bare"
        print(f"  {name:<20} {tally['pages']:>5}", *(f"{tally[one]:>{len(one) + 1}}" for one in columns))


def cost(seed: int, count: int) -> None:
    """Times the steps in this process, since the sandbox's clock is not ours to read."""
    looking = reading = 0.0
    formats = named(Rules().formats)
    for rng, device in _trials(seed, "cost", 2 * count, _OFFICE):
        assert device.scan
        sheet, _ = marked_pages.numbered(rng, device, marked_pages.HARMLESS["as printed"])
        document = pymupdf.open(stream=files.pdf([device.scan(sheet, rng, 0)]))
        started = time.process_time()
        view = whole_page(document, 1, Limits().page_pixels)
        spotted = fast_jobs.spot(view, fast_jobs.finder.find(view.sheet).lines)
        runs = [run for seen in spotted for run in promising_runs(seen, formats)]
        reading += (read := time.process_time()) - started
        is_blank(view.sheet, view.raster.scale)
        fast_jobs.corrected_runs(view, spotted, runs, formats, set())
        looking += time.process_time() - read
    each = 1000 / (2 * count)
    print(
        f"Looking costs {looking * each:.1f} ms a scanned page. Finding and spotting its lines: {reading * each:.0f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.marks", description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--each", type=int, default=48, help="pages of each kind (default: 48)")
    parser.add_argument("--only", choices=["blanks", "corrections", "covers", "cost"])
    args = parser.parse_args()
    if args.each < 1:
        parser.error("--each must be at least 1")
    require_fonts()
    with closing(Product()) as product:
        for measure in (blanks, corrections, covers):
            if args.only in (None, measure.__name__):
                measure(product, args.seed, args.each)
    if args.only in (None, "cost"):
        cost(args.seed, args.each)


if __name__ == "__main__":
    main()
