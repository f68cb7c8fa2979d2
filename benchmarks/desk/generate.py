"""Writes a day: OUT/in/, OUT/answers.jsonl and OUT/awbs.csv. It carries on from what OUT already has."""

import csv
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import accumulate
from pathlib import Path
from random import Random

import cv2

from benchmarks.awbs import numbers
from benchmarks.desk import arrivals
from benchmarks.desk.answers import ANSWERS, INPUTS, LIST, Arrival, append, resume
from benchmarks.paper import trade
from benchmarks.paper.fonts import require_fonts
from benchmarks.paper.languages import any_language

# More than an arrival's mean, so that a round seldom draws arrivals that the day has no room for.
PAGES_AN_ARRIVAL = 12


def generate(out: Path, seed: int, pages: int, workers: int | None) -> list[Arrival]:
    """The day's first arrivals, until they have that many pages."""
    out.mkdir(parents=True, exist_ok=True)
    day = resume(out / ANSWERS, Arrival)
    if day and day[0].seed != seed:
        raise SystemExit(f"{out} was drawn from seed {day[0].seed}: remove it, or choose another OUT")
    with ProcessPoolExecutor(workers, initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        while (missing := pages - sum(arrival.pages for arrival in day)) > 0:
            require_fonts()
            indexes = range(len(day), min(arrivals.MOST_ARRIVALS, len(day) + 1 + missing // PAGES_AN_ARRIVAL))
            if not indexes:
                raise SystemExit(f"One list has numbers for only {pages - missing} pages: draw more from another seed")
            (out / LIST).unlink(missing_ok=True)
            for arrival, data in pool.map(partial(arrivals.draw, seed), indexes):
                path = out / INPUTS / arrival.path
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
                append(out / ANSWERS, arrival)
                day.append(arrival)
    if not (out / LIST).exists():
        write_list(out / LIST, seed, {awb: row for arrival in day for awb, row in arrival.rows.items()})
    totals = accumulate((arrival.pages for arrival in day), initial=0)
    return [arrival for arrival, before in zip(day, totals, strict=False) if before < pages]


def write_list(path: Path, seed: int, rows: dict[str, list[str]]) -> None:
    """Numbers without a row get other firms, and some of them a reference."""
    rng, taken = Random(f"rows {seed}"), {row[2] for row in rows.values()}
    shippers = [trade.exporter(rng, any_language(rng)).name.upper() for _ in range(4000)]
    consignees = [trade.importer(rng).name.upper() for _ in range(4000)]
    unfinished = path.with_suffix(".part")
    with unfinished.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["AWB", "Shipper", "Consignee", "Shipper reference"])
        for awb in sorted({*numbers(seed).listed, *rows}):
            invoice = rng.choice(trade.INVOICE_FORMS).format(rng.randrange(10**3, 10**6))
            reference = rng.choice(["", "", invoice, trade.order_number(rng)])
            other = [rng.choice(shippers), rng.choice(consignees), "" if reference in taken else reference]
            writer.writerow([awb, *rows.get(awb, other)])
    unfinished.replace(path)
