"""Dedup's work inside the sandbox."""

import hashlib

from awbflow.pages.pdf import open_pdf
from awbflow.pages.raster import rasterise
from awbflow.sandbox.job import Job, mapped


def canonical_hashes(job: Job) -> list[str]:
    hashes = []
    with mapped(job.source) as data, open_pdf(data) as clean:
        for number in range(1, clean.page_count + 1):
            job.step()
            hashes.append(hashlib.sha256(rasterise(clean, number, 200, job.limits.page_pixels).pixels).hexdigest())
    return hashes
