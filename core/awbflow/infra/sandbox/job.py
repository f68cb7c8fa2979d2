"""What a job function is given inside the sandbox."""

import mmap
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO

from awbflow.domain.limits import Limits

# MuPDF, OpenCV and onnxruntime have no MemoryError. This is how they say it.
OUT_OF_MEMORY = re.compile(r"(?i)alloc\b.{0,60} failed|bad[_ ]alloc|failed to allocate|(out of|insufficient) memory")


@dataclass(frozen=True, slots=True)
class Job:
    source: BinaryIO
    output: BinaryIO
    limits: Limits
    step: Callable[[], None]
    """Call before work on each page: it restarts the clock."""


@contextmanager
def mapped(file: BinaryIO) -> Iterator[mmap.mmap]:
    """The bytes of a job's source or output, which the system pages in as they are needed."""
    size = file.seek(0, os.SEEK_END)
    file.flush()
    with mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ) as data:
        yield data
