"""One arrival and its answers, drawn from a seed and an index alone."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from random import Random

import numpy as np

from benchmarks.awbs import numbers
from benchmarks.desk import files, wrappings
from benchmarks.desk.answers import Arrival, File, Page
from benchmarks.desk.draft import Draft
from benchmarks.desk.papers import Paper, sure_papers
from benchmarks.desk.wrappings import Wrapped
from benchmarks.devices.catalogue import DEVICES, DIGITAL, PACKERS, Device
from benchmarks.paper import handwriting, raster, trade, vector, words
from benchmarks.paper.sheet import Box, Picture, Sheet

# Each arrival has this many consecutive and unrelated listed numbers to itself.
MOST_ARRIVALS, RUN, UNRELATED = 3500, 6, 14
DEVICE_WEIGHTS = {
    DIGITAL.name: 52, "flatbed-grey": 12, "flatbed-colour": 4, "copier": 15, "photocopy": 4, "fax-standard": 3,
    "fax-fine": 6, "phone": 4,
}  # fmt: skip
DUPLEX = ("flatbed-grey", "flatbed-colour", "copier")
DEVICES_BY_NAME = {device.name: device for device in DEVICES}


def draw(seed: int, index: int) -> tuple[Arrival, bytes]:
    rng = Random(f"arrival {seed} {index}")
    name = _slices(seed)[index]
    device = any_device(rng, name)
    draft = new_draft(seed, index, rng, device)
    if name in files.SLICES:
        wrapped = Wrapped({rng.choice(["scan-{}", "SKM_C458_{}", "doc{}"]): files.SLICES[name][1](draft)})
    else:
        wrapped = wrappings.SLICES[name][1](draft)
    sure = sure_papers([paper for papers in wrapped.files.values() for paper in papers])
    duplex = device.name in DUPLEX and rng.random() < 0.2

    written, answers = {}, []
    for stem, papers in wrapped.files.items():
        sheets, pages = zip(*sides(rng, papers, sure, duplex, wrapped.note), strict=True)
        # A phone's app binds several photographs into a PDF.
        suffix = "pdf" if device.one_page and len(sheets) > 1 else device.suffix
        path = f"{stem.replace('{}', f'{index:04}')}.{suffix}"
        written[path] = write(rng, replace(device, suffix=suffix), list(sheets))
        answers.append(File(path if wrapped.container else None, list(pages)))
    if wrapped.container is None:
        data = written[path]
    elif wrapped.container == "zip":
        path, data = f"{wrapped.name.format(index)}.zip", wrappings.zipped(written)
    else:
        path, data = f"{wrapped.name.format(index)}.eml", wrapped.container.pack(written)
    return Arrival(seed, index, path, name, device.name + " duplex" * duplex, answers, draft.rows), data


def new_draft(seed: int, index: int, rng: Random, device: Device) -> Draft:
    run = numbers(seed).listed[index * RUN :][:RUN]
    unrelated = _unrelated(seed)[index * UNRELATED :][:UNRELATED]
    broker = replace(trade.importer(Random(f"broker {seed}")), trade="Customs Brokers")
    return Draft(index, rng, device.limits, broker, iter(unrelated), iter(run), numbers(seed).unlisted)


def sides(
    rng: Random, papers: list[Paper], sure: set[Paper], duplex: bool = False, note: str = ""
) -> Iterator[tuple[Sheet, Page]]:
    """Each side that is scanned, with its answer."""
    for paper in papers:
        for place, form in enumerate(paper.forms, 1):
            said = "; ".join(filter(None, [f"page {place} of {len(paper.forms)}", *form.notes, note]))
            page = Page(paper.awb, paper in sure, False, paper.kind, paper.shipment.language.code, said)
            yield form.sheet, page
            if duplex:
                back, pencilled = _back(rng, form.sheet), rng.random() < 0.12
                if pencilled:
                    handwriting.pencil(back, rng)
                kind = "pencilled back" if pencilled else "blank back"
                yield back, Page(page.awb, page.sure, not pencilled, kind, page.language)


def write(rng: Random, device: Device, sheets: list[Sheet]) -> bytes:
    """A whole file may go in upside down, and a single sheet any way round."""
    if device.scan is None:
        return vector.pdf(sheets)
    sent = f"{words.date(rng)} 09:{rng.randrange(60):02}  {words.phone(rng)}  {words.firm(rng)}"
    for page, sheet in enumerate(sheets, 1):
        sheet.fax_header = f"{sent}   P.{page:03}/{len(sheets):03}"
    usual = rng.choices([0, 180], [9, 1])[0]
    turns = rng.choices([usual, 90, 180, 270], [91, 3, 3, 3], k=len(sheets))
    return PACKERS[device.suffix]([device.scan(sheet, rng, turn) for sheet, turn in zip(sheets, turns, strict=True)])


@cache
def _slices(seed: int) -> list[str]:
    """Each arrival's slice. They are spread evenly, so that a short day has its share of each."""
    rng, slices = Random(f"slices {seed}"), {**files.SLICES, **wrappings.SLICES}
    turns = [((turn + rng.random()) / slices[name][0], name) for name in slices for turn in range(MOST_ARRIVALS)]
    return [name for _, name in sorted(turns)]


@cache
def _unrelated(seed: int) -> list[str]:
    rest = numbers(seed).listed[MOST_ARRIVALS * RUN :]
    return Random(f"unrelated {seed}").sample(rest, len(rest))


def any_device(rng: Random, slice_name: str) -> Device:
    if slice_name == "fax-cover":
        return DEVICES_BY_NAME[rng.choice(["fax-standard", "fax-fine"])]
    # Most marks are made by hand, and so are scanned.
    weights = DEVICE_WEIGHTS | ({DIGITAL.name: 12} if slice_name == "struck" else {})
    return DEVICES_BY_NAME[rng.choices(list(weights), list(weights.values()))[0]]


def _back(rng: Random, front: Sheet) -> Sheet:
    """On thin paper the front shows through."""
    back = Sheet(front.width, front.height)
    if rng.random() < 0.4:
        whole = Box(0, 0, front.width, front.height, rng.uniform(0.02, 0.06))
        back.add(Picture(whole, np.ascontiguousarray(raster.ink(front, 60)[:, ::-1])))
    return back
